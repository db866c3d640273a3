//! Reads the fields of a controller's objects, where an absent field is an empty one.

use serde_json::{Map, Value};

pub(super) fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// `None` for an empty string too.
pub(super) fn some_text<'a>(value: &'a Value, pointer: &str) -> Option<&'a str> {
    Some(text(value, pointer)).filter(|text| !text.is_empty())
}

/// A string as it is, and a number or a flag as it would be written.
pub(super) fn scalar(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub(super) fn flag(value: &Value, pointer: &str) -> bool {
    value.pointer(pointer).and_then(Value::as_bool).unwrap_or_default()
}

pub(super) fn items<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    value.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub(super) fn entries<'a>(
    value: &'a Value,
    pointer: &str,
) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    value.pointer(pointer).and_then(Value::as_object).into_iter().flatten()
}

/// The list under `key` in a kustomization, which is made if it is not there.
pub(super) fn list_mut<'a>(fields: &'a mut Map<String, Value>, key: &str) -> &'a mut Vec<Value> {
    let field = fields.entry(key).or_insert(Value::Null);
    if !field.is_array() {
        *field = Value::Array(Vec::new());
    }
    field.as_array_mut().expect("it was just made a list")
}

/// Adds to a list of a kustomization, and leaves it unwritten if there is nothing to add.
pub(super) fn append(fields: &mut Map<String, Value>, key: &str, more: &[Value]) {
    if !more.is_empty() {
        list_mut(fields, key).extend_from_slice(more);
    }
}

/// Lays `entry` over the item of a kustomization's list that has its `name`, or else appends it.
pub(super) fn merge_by_name(fields: &mut Map<String, Value>, key: &str, entry: &Value) {
    let list = list_mut(fields, key);
    let Some(Value::Object(known)) = list.iter_mut().find(|it| it["name"] == entry["name"]) else {
        list.push(entry.clone());
        return;
    };
    // An image has a tag or a digest, so setting either drops the other.
    if entry.get("newTag").is_some() || entry.get("digest").is_some() {
        known.retain(|key, _| key != "newTag" && key != "digest");
    }
    known.extend(entries(entry, "").map(|(key, value)| (key.clone(), value.clone())));
}
