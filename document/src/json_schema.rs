//! Tells the descriptions in a JSON Schema from fields that only have that name.

use crate::builder::Builder;
use crate::tree::{Content, TextRange};
use crate::{Document, Node, Value};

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
