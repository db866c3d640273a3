//! Which fields of a stored object a client has set.

use serde::Deserialize;
use serde_json::Value;

/// An object's `metadata.managedFields`. The API server records them before it calls a mutating
/// webhook, so a field that a fix added has no manager.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ManagedFields {
    managed_fields: Vec<Manager>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manager {
    fields_v1: Value,
}

impl ManagedFields {
    pub(super) fn of(object_json: &str) -> Self {
        #[derive(Deserialize)]
        struct Stored {
            metadata: ManagedFields,
        }
        serde_json::from_str(object_json).map(|Stored { metadata }| metadata).unwrap_or_default()
    }

    /// Whether any client manages the field at this JSON Pointer into `object`, the stored object.
    pub(super) fn has(&self, object: &Value, pointer: &str) -> bool {
        self.managed_fields
            .iter()
            .any(|manager| find(&manager.fields_v1, object, pointer).is_some())
    }
}

/// In a set of fields, `f:NAME` stands for a key of a map, and `k:{"name":"app"}` for the item of a
/// list that has these values.
fn find<'a>(mut fields: &'a Value, mut value: &Value, pointer: &str) -> Option<&'a Value> {
    for token in seaworthy_document::pointer::tokens(pointer) {
        if let Value::Array(items) = value {
            value = items.get(token.parse::<usize>().ok()?)?;
            (_, fields) = fields.as_object()?.iter().find(|(key, _)| names_item(key, value))?;
        } else {
            value = value.get(&*token)?;
            fields = fields.get(format!("f:{token}"))?;
        }
    }
    Some(fields)
}

fn names_item(key: &str, item: &Value) -> bool {
    let values = key.strip_prefix("k:").and_then(|json| serde_json::from_str(json).ok());
    matches!(values, Some(Value::Object(values)) if values.iter().all(|(key, it)| item[key] == *it))
}
