//! Plumbing that Seaworthy's own crates share.
//!
//! **Unstable.** Nothing here is part of the public API, and any release may change or remove it.

use crate::builder::Builder;
use crate::tree::{Content, TextRange};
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

/// A copy of a JSON Schema, or of an object that holds some, without their descriptions.
pub fn without_descriptions(root: Node<'_>) -> Document {
    let mut builder = Builder::with_capacity(root.document.slots.len(), 0);
    copy(root, TextRange::EMPTY, false, &mut builder);
    builder.finish()
}

/// `is_data` is set inside a default or an enum, where `description` is a key like any other.
fn copy(node: Node<'_>, key: TextRange, is_data: bool, builder: &mut Builder) {
    let content = match node.value() {
        Value::Str(text) => Content::Str(builder.store(text)),
        _ => node.document.slots[node.index].content,
    };
    let at = builder.push(key, content);
    for item in node.items() {
        copy(item, TextRange::EMPTY, is_data, builder);
    }
    for (name, value) in node.entries() {
        if is_data || name != "description" || value.as_str().is_none() {
            let key = builder.store(name);
            copy(value, key, is_data || matches!(name, "default" | "enum"), builder);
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
