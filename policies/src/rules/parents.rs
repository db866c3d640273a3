//! Edits that create the parents of a field, where the manifest leaves them out.

use serde_json::{Map, Value, json};

use crate::fix::Edit;
use crate::model::Workload;
use crate::pointer::{AsPointer, Pointer};

/// Sets one key. If a parent is absent, the edit adds that parent with the value nested in it.
pub(super) fn set(workload: &Workload, field: impl AsPointer, value: impl Into<Value>) -> Edit {
    let field = field.as_pointer();
    match field.parent().and_then(|parent| workload.absent_mappings(parent).into_iter().next()) {
        Some(absent) => add_nested(&absent, field, value.into()),
        None => Edit::add(field, value),
    }
}

/// Sets several keys of one mapping, and keeps its other keys.
pub(super) fn set_all(
    workload: &Workload,
    mapping: &Pointer,
    entries: Map<String, Value>,
) -> Vec<Edit> {
    if let Some(absent) = workload.absent_mappings(mapping).first() {
        return vec![add_nested(absent, mapping, entries.into())];
    }
    let add = |(key, value): (String, Value)| Edit::add(mapping.with_trailing_token(key), value);
    entries.into_iter().map(add).collect()
}

/// Moves a value, after adding each absent parent of its new place as an empty mapping.
pub(super) fn rename(workload: &Workload, from: &Pointer, to: &Pointer) -> Vec<Edit> {
    let absent = to.parent().map(|parent| workload.absent_mappings(parent)).unwrap_or_default();
    let created = absent.into_iter().map(|mapping| Edit::add(mapping, json!({})));
    created.chain([Edit::rename(from, to)]).collect()
}

/// Adds the mapping at `absent`, holding `value` at `field`.
fn add_nested(absent: &Pointer, mut field: &Pointer, mut value: Value) -> Edit {
    while field != absent
        && let Some((parent, key)) = field.split_back()
    {
        value = json!({key.decoded(): value});
        field = parent;
    }
    Edit::add(absent, value)
}
