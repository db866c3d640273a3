//! Flattens a List into its items.

use super::{Located, Span};
use crate::builder::Builder;
use crate::tree::{Content, Slot, TextRange};
use crate::{Document, Node, Value};

/// A List's own type, from which its items may inherit theirs.
#[derive(Default)]
pub(super) struct ListType {
    pub(super) api_version: String,
    pub(super) kind: String,
}

impl ListType {
    /// To kubectl, any object with `items` is a List, whatever its kind.
    pub(super) fn of(object: Node) -> Option<Self> {
        if !matches!(object.get("items")?.value(), Value::Seq | Value::Null) {
            return None;
        }
        let field = |name| object.get(name).and_then(Node::as_str).map(str::to_owned);
        let kind = field("kind").filter(|kind| !kind.is_empty())?;
        Some(Self { kind, api_version: field("apiVersion").unwrap_or_default() })
    }

    /// Adds `apiVersion` and `kind` to an item that has neither. The API server leaves them out of
    /// the items of a typed list such as `DeploymentList`.
    pub(super) fn fill_in_type(&self, item: &mut Located) {
        let root = item.document.root();
        let kind = self.kind.strip_suffix("List").unwrap_or(&self.kind);
        let is_untyped = root.get("kind").is_none() && root.get("apiVersion").is_none();
        if kind.is_empty() || !is_untyped || root.value() != Value::Map {
            return;
        }
        let mut builder = Builder::default();
        builder.slots = std::mem::take(&mut item.document.slots);
        builder.text = std::mem::take(&mut item.document.text);
        for (key, value) in [("apiVersion", self.api_version.as_str()), ("kind", kind)] {
            let (key, value) = (builder.store(key), builder.store(value));
            builder.push(key, Content::Str(value));
            if let Some(whole) = item.spans.first() {
                item.spans.push(Span { shared: true, ..whole.clone() });
            }
        }
        builder.close(0);
        item.document = builder.finish();
    }
}

/// Copies one value of a document into a document of its own.
pub(super) fn extract(list: &Located, item: Node) -> Located {
    let Document { slots, text } = &list.document;
    let range = item.index..item.index + slots[item.index].size();
    let mut builder = Builder::with_capacity(range.len(), 0);
    for &Slot { key, content } in &slots[range.clone()] {
        let key = if key == TextRange::REPLACED { key } else { builder.store(key.of(text)) };
        let content = match content {
            Content::Str(string) => Content::Str(builder.store(string.of(text))),
            other => other,
        };
        builder.push(key, content);
    }
    Located {
        document: builder.finish(),
        spans: list.spans.get(range).unwrap_or_default().to_vec(),
    }
}
