//! Values as Go templates see them.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::Value;
use serde_json::Value as Json;

use super::limits::{self, MAX_VALUE_DEPTH};
use super::unsupported;
use crate::report::NotChecked;

/// What a value counts for against the limits, apart from its text.
pub(super) const BYTES_PER_VALUE: usize = 16;

pub(super) type Dictionary = BTreeMap<Arc<str>, Value>;

/// Go reads every number in JSON as a float.
pub(super) fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(value) => Value::Bool(*value),
        Json::Number(number) => Value::Float(number.as_f64().unwrap_or_default()),
        Json::String(value) => string(value),
        Json::Array(items) => Value::List(items.iter().map(from_json).collect()),
        Json::Object(map) => from_json_map(map),
    }
}

pub(super) fn from_json_map(map: &serde_json::Map<String, Json>) -> Value {
    dictionary(map.iter().map(|(key, value)| (key.as_str().into(), from_json(value))))
}

pub(super) fn to_json(value: &Value) -> Json {
    match value {
        Value::Bool(value) => (*value).into(),
        Value::Int(number) => (*number).into(),
        Value::Uint(number) => (*number).into(),
        Value::Float(number) if *number as i64 as f64 == *number => (*number as i64).into(),
        Value::Float(number) => (*number).into(),
        Value::String(text) => (**text).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(map) => map.iter().map(|(key, value)| (&**key, to_json(value))).collect(),
        Value::Nil | Value::Function(_) => Json::Null,
    }
}

/// What Go's `%v` prints, which has an exponent for a float of a million or more.
pub(super) fn to_text(value: &Value) -> String {
    if let Value::Float(number) = value
        && let Some((digits, exponent)) = format!("{number:e}").split_once('e')
        && let Ok(exponent) = exponent.parse::<i32>()
        && !(-4..6).contains(&exponent)
    {
        return format!("{digits}e{exponent:+03}");
    }
    value.to_string()
}

pub(super) fn string(text: impl AsRef<str>) -> Value {
    Value::String(text.as_ref().into())
}

pub(super) fn dictionary(entries: impl IntoIterator<Item = (Arc<str>, Value)>) -> Value {
    Value::Map(Arc::new(entries.into_iter().collect()))
}

/// The size of `values`, if it is within the limits. It stops as soon as it is not, because a
/// list that holds another twice over is small in memory and can be endless to walk.
pub(super) fn measure(values: &[Value]) -> Result<usize, NotChecked> {
    let mut total = 0;
    for value in values {
        add_size(value, 0, &mut total)?;
    }
    Ok(total)
}

fn add_size(value: &Value, depth: usize, total: &mut usize) -> Result<(), NotChecked> {
    if depth > MAX_VALUE_DEPTH {
        return Err(unsupported(format!("a value passes the limit of {MAX_VALUE_DEPTH} levels")));
    }
    *total += BYTES_PER_VALUE + value.as_str().map_or(0, str::len);
    limits::check_size(*total)?;
    match value {
        Value::List(items) => items.iter().try_for_each(|item| add_size(item, depth + 1, total)),
        Value::Map(map) => map.iter().try_for_each(|(key, value)| {
            *total += key.len();
            add_size(value, depth + 1, total)
        }),
        _ => Ok(()),
    }
}
