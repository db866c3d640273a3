//! Values from documents, and values that are not known.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use cel::Value;
use cel::objects::{Key, Map, Opaque, OptionalValue};
use serde_json::Value as Json;

use super::{Failure, Outcome};
use crate::behavior::apiserver::schema::values::{is_unknown, quoted};

pub(crate) const PLACEHOLDER: &str = "a placeholder";
pub(crate) const ENCRYPTED: &str = "an encrypted value";

/// Stands in a list or map for what only a server, or another tool, can know.
#[derive(Debug, Eq, PartialEq)]
pub(super) struct Unknown {
    pub(super) what: Arc<str>,
    /// The field is sure to be there.
    pub(super) is_set: bool,
}

impl Opaque for Unknown {
    fn runtime_type_name(&self) -> &str {
        "unknown"
    }
}

pub(crate) fn unknown(what: impl Into<Arc<str>>, is_set: bool) -> Value {
    Value::Opaque(Arc::new(Unknown { what: what.into(), is_set }))
}

pub(crate) fn optional(value: Option<Value>) -> Value {
    Value::Opaque(Arc::new(value.map_or_else(OptionalValue::none, OptionalValue::of)))
}

pub(crate) fn map_of<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let entries: HashMap<_, _> =
        entries.into_iter().map(|(key, it)| (Key::from(key), it)).collect();
    Value::Map(Map { map: Arc::new(entries) })
}

pub(crate) fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| Value::Float(number.as_f64().unwrap_or(0.0)), Value::Int)
        }
        Json::String(text) if text.starts_with("ENC[") => unknown(ENCRYPTED, true),
        Json::String(text) if is_filled_in_later(text) => unknown(PLACEHOLDER, true),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(from_json).collect::<Vec<_>>().into(),
        Json::Object(fields) => {
            map_of(fields.iter().map(|(key, it)| (key.as_str(), from_json(it))))
        }
    }
}

/// Fewer strings than [`is_unknown`] takes: a script, a regular expression or a `$(NAME)` for the
/// kubelet reaches the server as it is written.
pub(crate) fn is_filled_in_later(text: &str) -> bool {
    let is_variable =
        |rest: &str| rest.starts_with(|it: char| it == '{' || it.is_ascii_uppercase());
    let has_variable = || text.split('$').skip(1).any(is_variable);
    is_unknown(text) && !text.contains('\n') && (!text.contains('$') || has_variable())
}

/// Sets a field. If a mapping above it is absent, that stands in for it.
pub(crate) fn put(holder: &mut Value, tokens: &[Cow<'_, str>], value: Value) {
    let Some((token, rest)) = tokens.split_first() else {
        *holder = value;
        return;
    };
    match holder {
        Value::Map(map) => match Arc::make_mut(&mut map.map).entry((&**token).into()) {
            Entry::Occupied(entry) => put(entry.into_mut(), rest, value),
            Entry::Vacant(entry) => drop(entry.insert(value)),
        },
        Value::List(items) => {
            let items = Arc::make_mut(items);
            if let Some(item) = token.parse().ok().and_then(|at: usize| items.get_mut(at)) {
                put(item, rest, value);
            }
        }
        _ => {}
    }
}

pub(super) fn downcast<T: 'static>(value: &Value) -> Option<&T> {
    if let Value::Opaque(opaque) = value { opaque.downcast_ref() } else { None }
}

/// The value, unless it stands for an unknown one.
pub(super) fn known(value: &Value) -> Outcome<&Value> {
    match downcast::<Unknown>(value) {
        Some(unknown) => Err(Failure::Unknown(unknown.what.clone())),
        None => Ok(value),
    }
}

/// The keys of a map, in an order that is the same in every run.
pub(super) fn sorted_keys(map: &Map) -> Outcome<Vec<&Key>> {
    for value in map.map.values() {
        if downcast::<Unknown>(value).is_some_and(|unknown| !unknown.is_set) {
            known(value)?;
        }
    }
    let mut keys: Vec<_> = map.map.keys().collect();
    keys.sort();
    Ok(keys)
}

pub(super) fn error<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Failure::Error(message.into()))
}

pub(super) fn no_such_overload<T>() -> Outcome<T> {
    error("no such overload")
}

pub(super) fn no_such_key<T>(key: &Key) -> Outcome<T> {
    error(format!("no such key: {}", quoted(&key.to_string()).trim_matches('"')))
}
