//! Plumbing that Seaworthy's own crates share.
//!
//! **Unstable.** Nothing here is part of the public API, and any release may change or remove it.

use crate::builder::Builder;
use crate::tree::{Content, TextRange};
#[cfg(feature = "yaml")]
use crate::yaml::{Error, Place, Source};
use crate::{Document, Node, Value};

/// Pass this name to `deserialize_newtype_struct` to ask for a scalar's text as it is written.
///
/// `yaml::read_typed` answers with `visit_string`, so that an unquoted `1.30` keeps its zero. Any
/// other format calls `visit_newtype_struct`, where the visitor can read the value as it comes.
pub const AS_WRITTEN: &str = "$seaworthy::AsWritten";

/// The string at a JSON Pointer, or the empty one.
pub fn text_at<'a>(node: Node<'a>, pointer: &str) -> &'a str {
    node.at(pointer).and_then(Node::as_str).unwrap_or_default()
}

/// As [`Source::parse`], but a description in a CRD's `spec` may have lost its text.
#[cfg(feature = "yaml")]
pub fn parse_for_checks(source: &Source, part: u32) -> Vec<(Place, Result<Document, Error>)> {
    match source.parse_definition(part) {
        Some(definition) => vec![(Place { part, item: 0 }, Ok(definition))],
        None => source.parse(part),
    }
}

/// A copy of a JSON Schema, or of an object that holds some, without their descriptions.
pub fn without_descriptions(root: Node<'_>) -> Document {
    let mut builder = Builder::with_capacity(root.document.slots.len(), root.document.text.len());
    copy(root, TextRange::EMPTY, Within::Schema, &mut builder);
    builder.finish()
}

/// What the keys of a map in a JSON Schema are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Within {
    Schema,
    /// The names of a schema's properties.
    Properties,
    /// A default or an enum, where `description` is a key like any other.
    Data,
}

impl Within {
    pub(crate) fn under(self, key: &str) -> Self {
        match (self, key) {
            (Self::Data, _) | (Self::Schema, "default" | "enum") => Self::Data,
            (Self::Schema, "properties") => Self::Properties,
            _ => Self::Schema,
        }
    }
}

fn copy(node: Node<'_>, key: TextRange, within: Within, builder: &mut Builder) {
    let content = match node.value() {
        Value::Str(text) => Content::Str(builder.store(text)),
        _ => node.document.slots[node.index].content,
    };
    let at = builder.push(key, content);
    for item in node.items() {
        copy(item, TextRange::EMPTY, within, builder);
    }
    for (name, value) in node.entries() {
        if within == Within::Data || name != "description" || value.as_str().is_none() {
            let key = builder.store(name);
            copy(value, key, within.under(name), builder);
        }
    }
    // The keys are distinct already, so the builder need not look for repeated ones.
    let count = (builder.slots.len() - at - 1) as u32;
    if let Content::Seq { descendants } | Content::Map { descendants } =
        &mut builder.slots[at].content
    {
        *descendants = count;
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Document, without_descriptions};

    #[test]
    fn only_the_descriptions_of_schemas_are_dropped() {
        let property =
            json!({"type": "object", "default": {"description": "kept"}, "enum": [1.5, null]});
        let bare = json!({"properties": {"description": property}});
        let mut described = bare.clone();
        described["description"] = json!("a schema");
        described["properties"]["description"]["description"] = json!("a property");
        assert_eq!(
            without_descriptions(Document::from_json(&described).root()).root().to_json(),
            bare
        );
    }
}
