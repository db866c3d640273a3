//! Edits to a decoded object. They pass over a value of the wrong type, such as a placeholder.

use serde_json::Value;

/// Calls `edit` on each value at a path of keys with slashes between them. `*` is each item of a
/// list, or each value of a map.
pub(super) fn each(value: &mut Value, path: &str, edit: &mut dyn FnMut(&mut Value)) {
    let (key, rest) = path.split_once('/').unwrap_or((path, ""));
    match (key, value) {
        ("", value) => edit(value),
        ("*", Value::Array(items)) => items.iter_mut().for_each(|item| each(item, rest, edit)),
        ("*", Value::Object(fields)) => fields.values_mut().for_each(|it| each(it, rest, edit)),
        (key, Value::Object(fields)) => {
            fields.get_mut(key).into_iter().for_each(|it| each(it, rest, edit))
        }
        _ => {}
    }
}

/// Sets a field that is absent or empty, wherever its parent is there.
pub(super) fn fill(value: &mut Value, path: &str, default: impl Into<Value>) {
    let ((parent, key), default) = (path.rsplit_once('/').unwrap_or(("", path)), default.into());
    each(value, parent, &mut |holder| fill_key(holder, key, default.clone()));
}

/// The same for one key, which may hold a slash.
fn fill_key(holder: &mut Value, key: &str, default: impl Into<Value>) {
    if let Value::Object(fields) = holder
        && fields.get(key).is_none_or(|it| it.is_null() || it == "")
    {
        fields.insert(key.to_owned(), default.into());
    }
}

/// Each default is a path and its JSON.
pub(super) fn fill_all(value: &mut Value, defaults: &[(&str, &str)]) {
    for (path, text) in defaults {
        fill(value, path, serde_json::from_str::<Value>(text).expect("each default is JSON"));
    }
}

pub(super) fn set(value: &mut Value, path: &str, new: impl Into<Value>) {
    remove(value, path);
    fill(value, path, new);
}

pub(super) fn remove(value: &mut Value, path: &str) {
    let (parent, key) = path.rsplit_once('/').unwrap_or(("", path));
    each(value, parent, &mut |holder| drop(holder.as_object_mut().and_then(|it| it.remove(key))));
}

/// Adds to a list, which need not be there yet.
pub(super) fn push(value: &mut Value, path: &str, item: Value) {
    fill(value, path, Value::Array(Vec::new()));
    each(value, path, &mut |list| {
        list.as_array_mut().into_iter().for_each(|it| it.push(item.clone()))
    });
}

/// Adds the keys of `source` that the map at the path lacks. The map need not be there yet.
pub(super) fn merge(value: &mut Value, path: &str, source: &Value) {
    for (key, item) in source.as_object().into_iter().flatten() {
        fill(value, path, Value::Object(serde_json::Map::new()));
        each(value, path, &mut |holder| fill_key(holder, key, item.clone()));
    }
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
