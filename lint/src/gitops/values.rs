//! Helm values as the controllers put them together.

use std::path::Path;

use serde_json::{Map, Value};

use crate::files::{Files, Names, SourceFile};
use crate::load::{ValuesLayer, ValuesWritten};

/// Helm refuses a larger index in `--set`.
const MAX_INDEX: usize = 65_536;
const MAX_NESTING: usize = 30;

/// Sets a path such as `a.b[0].c\.d`, as `helm --set` does. `None` if the path is malformed.
pub(super) fn set_path(root: &mut Value, path: &str, value: Value) -> Option<()> {
    let protected = path.replace("\\.", "\0");
    if protected.matches(['.', '[']).count() > MAX_NESTING {
        return None;
    }
    let mut place = root;
    for step in protected.split('.') {
        let mut parts = step.split('[');
        if !place.is_object() {
            *place = Value::Object(Map::new());
        }
        let key = parts.next()?.replace('\0', ".");
        place = place.as_object_mut()?.entry(key).or_insert(Value::Null);
        for index in parts {
            let index: usize = index.strip_suffix(']')?.parse().ok().filter(|n| *n <= MAX_INDEX)?;
            if !place.is_array() {
                *place = Value::Array(Vec::new());
            }
            let list = place.as_array_mut()?;
            list.resize(list.len().max(index + 1), Value::Null);
            place = &mut list[index];
        }
    }
    *place = value;
    Some(())
}

/// The value that `helm --set` makes of a text: a whole number, a flag, null, a `{a,b}` list or a string.
pub(super) fn typed(text: &str) -> Value {
    if let Some(list) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        return list.split(',').map(typed_scalar).collect();
    }
    typed_scalar(text)
}

fn typed_scalar(text: &str) -> Value {
    match (text.to_lowercase().as_str(), text.parse::<i64>()) {
        ("true", _) => true.into(),
        ("false", _) => false.into(),
        ("null", _) => Value::Null,
        (_, Ok(number)) if text == "0" || !text.starts_with('0') => number.into(),
        _ => text.into(),
    }
}

/// `None` if the file cannot be read, which Helm then reports.
pub(super) fn file_layer(files: &Files, names: &Names, path: &Path) -> Option<ValuesLayer> {
    let values = files.open(path, names.of(path)).ok()?;
    Some(ValuesLayer { values, written: ValuesWritten::File })
}

pub(super) fn layer(text: String, written: ValuesWritten) -> Option<ValuesLayer> {
    Some(ValuesLayer { values: SourceFile::decode(text.into(), "".into(), None).ok()?, written })
}
