//! Drops unknown fields and nulls from a custom resource, and fills in its defaults.

use seaworthy_document::{Node, Value};
use serde_json::{Map, Value as Json};

use super::definition::Definition;
use super::schema::Schema;
use crate::KubeVersion;
use crate::behavior::apiserver::schema::suggest::refuse_unknown;
use crate::behavior::apiserver::schema::values::{
    Expected, holds_unknown, is_sops_metadata, is_unknown,
};
use crate::behavior::apiserver::schema::{check_metadata, decode_metadata};
use crate::model::FieldErrors;

/// Each unknown field is added to `errors`. `None` if the CRD does not serve the version.
pub(super) fn decode(
    root: Node<'_>,
    definition: &Definition,
    version: KubeVersion,
    errors: &mut FieldErrors<'_>,
) -> Option<Json> {
    let schema = definition.schema.as_ref()?;
    let mut walk =
        Walk { errors, version, levels: Vec::new(), drops_status: definition.drops_status };
    let mut value = walk.value(root, schema, false);
    fill_defaults(&mut value, schema);
    if definition.drops_status {
        value.as_object_mut()?.remove("status");
    }
    Some(value)
}

struct Walk<'a, 's, 'e, 'r> {
    errors: &'e mut FieldErrors<'r>,
    version: KubeVersion,
    levels: Vec<(Node<'a>, &'s Schema)>,
    drops_status: bool,
}

impl<'a, 's> Walk<'a, 's, '_, '_> {
    /// `is_preserved` says that the list which holds the value keeps unknown fields.
    fn value(&mut self, node: Node<'a>, schema: &'s Schema, is_preserved: bool) -> Json {
        let is_preserved = is_preserved || schema.preserves_unknown;
        let is_mapping = schema.expected.is_none_or(|it| it == Expected::Mapping);
        match (node.value(), &schema.items) {
            (Value::Map, _) if is_mapping && !holds_unknown(node) => {
                self.mapping(node, schema, is_preserved)
            }
            (Value::Seq, Some(item)) => {
                node.items().map(|it| self.value(it, item, is_preserved)).collect()
            }
            _ => node.to_json(),
        }
    }

    fn mapping(&mut self, node: Node<'a>, schema: &'s Schema, is_preserved: bool) -> Json {
        let (is_root, mut fields) = (self.levels.is_empty(), Map::new());
        let is_resource = is_root || schema.is_resource;
        self.levels.push((node, schema));
        for (key, value) in node.entries() {
            let decoded = match (key, schema.of_key(key)) {
                ("apiVersion" | "kind", _) if is_resource => value.to_json(),
                ("metadata", _) if is_resource => {
                    check_metadata(value, self.errors);
                    decode_metadata(Some(value), self.version)
                }
                ("status", Some(_)) if is_root && self.drops_status => continue,
                (_, Some(inner)) if value.value() == Value::Null && !inner.is_nullable => continue,
                (_, Some(inner)) => self.value(value, inner, false),
                (_, None) if is_root && is_sops_metadata(key, value) => continue,
                (_, None) if is_preserved || is_unknown(key) => value.to_json(),
                (_, None) => {
                    let message = "is not in the CRD's schema: kubectl and server-side apply refuse the \
                                   object, and other tools drop the field";
                    refuse_unknown(&self.levels, (key, value), message, self.errors);
                    continue;
                }
            };
            fields.insert(key.to_owned(), decoded);
        }
        self.levels.pop();
        fields.into()
    }
}

/// A default is filled in only where its parent is there, and then gets defaults of its own.
fn fill_defaults(value: &mut Json, schema: &Schema) {
    match (value, &schema.items) {
        (Json::Object(fields), _) => {
            for (key, inner) in &schema.properties {
                if let Some(default) = inner.default.as_deref() {
                    fields.entry(key).or_insert_with(|| default.clone());
                }
            }
            for (key, field) in fields {
                schema.of_key(key).into_iter().for_each(|inner| fill_defaults(field, inner));
            }
        }
        (Json::Array(items), Some(inner)) => {
            items.iter_mut().for_each(|it| fill_defaults(it, inner))
        }
        _ => {}
    }
}
