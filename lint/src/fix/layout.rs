//! How one object is written: where its values are, and how it is formatted.

use json_patch::jsonptr::Pointer;
use seaworthy_document::yaml::{Located, Span, Style};
use seaworthy_document::{Node, Value};

use super::render::Formatting;
use super::text::DraftText;

pub(super) struct Layout<'a> {
    pub(super) text: DraftText<'a>,
    located: &'a Located,
}

/// A node, and whether its parent is shaped by indentation.
#[derive(Clone, Copy)]
pub(super) struct NodeInParent<'a> {
    pub(super) node: Node<'a>,
    pub(super) in_block: bool,
}

impl<'a> Layout<'a> {
    pub(super) fn new(text: DraftText<'a>, located: &'a Located) -> Self {
        Self { text, located }
    }

    pub(super) fn node_at(&self, path: &Pointer) -> Option<NodeInParent<'a>> {
        let root = self.located.document().root();
        let parent = path.parent().and_then(|parent| root.at(parent.as_str()));
        let in_block = parent.is_some_and(|parent| self.span(parent).style == Style::Block);
        Some(NodeInParent { node: root.at(path.as_str())?, in_block })
    }

    /// A node's span, counted from the start of the part.
    pub(super) fn span(&self, node: Node) -> Span {
        let (mut span, start) = (self.located.span(node), self.text.start);
        span.key = span.key.map(|key| key.start - start..key.end - start);
        span.value = span.value.start - start..span.value.end - start;
        span
    }

    /// The children that are written inside this container, and not merged into it.
    pub(super) fn written_children(&self, parent: Node<'a>) -> impl Iterator<Item = Span> {
        let inside = self.span(parent).value;
        let spans = children(parent).map(|child| self.span(child));
        spans.filter(move |span| (inside.start..=inside.end).contains(&start_of(span)))
    }

    /// Where a value starts, after any anchor and tag.
    pub(super) fn content_start(&self, span: &Span) -> usize {
        let mut at = span.value.start;
        while at < span.value.end && self.text.from(at).starts_with(['&', '!']) {
            let property = self.text.from(at).split_ascii_whitespace().next().unwrap_or_default();
            at = self.text.next_token(at + property.len());
        }
        at.min(span.value.end)
    }

    /// Just after the colon of an entry.
    pub(super) fn after_colon(&self, span: &Span) -> Option<usize> {
        let colon = self.text.next_token(span.key.as_ref()?.end);
        self.text.from(colon).starts_with(':').then_some(colon + 1)
    }

    /// The column of a block's keys or dashes.
    pub(super) fn block_column(&self, block: Node<'a>) -> usize {
        let first_key = self.written_children(block).find_map(|child| child.key);
        self.text.column(
            first_key.map_or_else(|| self.content_start(&self.span(block)), |key| key.start),
        )
    }

    pub(super) fn formatting(&self) -> Formatting {
        let root = self.located.document().root();
        let first = self.written_children(root).next();
        let first_key = first.as_ref().and_then(|first| first.key.clone()).unwrap_or_default();
        let is_json = self.span(root).style == Style::Flow
            && self.text.get(first_key.clone()).starts_with('"');
        Formatting {
            is_json,
            is_compact: is_json
                && first.is_some_and(|first| first.value.start == first_key.end + 1),
            map_step: self.first_step(root, Value::Map).unwrap_or(2),
            list_step: self.first_step(root, Value::Seq).unwrap_or(0),
        }
    }

    /// How far the first block of this kind is indented under its key.
    fn first_step(&self, parent: Node<'a>, kind: Value) -> Option<usize> {
        children(parent).find_map(|child| {
            let span = self.span(child);
            match span.key {
                _ if span.style != Style::Block => None,
                Some(key) if child.value() == kind => {
                    self.block_column(child).checked_sub(self.text.column(key.start))
                }
                _ => self.first_step(child, kind),
            }
        })
    }
}

pub(super) fn children(parent: Node) -> impl Iterator<Item = Node> {
    parent.items().chain(parent.entries().map(|(_, value)| value))
}

/// Where an entry or an item starts.
pub(super) fn start_of(span: &Span) -> usize {
    span.key.as_ref().unwrap_or(&span.value).start
}
