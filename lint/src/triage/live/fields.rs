//! Reads fields that the model does not keep.

use seaworthy_document::Node;

/// The string at a JSON Pointer, or an empty one if there is none.
pub(super) fn text_at<'a>(node: Node<'a>, pointer: &str) -> &'a str {
    node.at(pointer).and_then(Node::as_str).unwrap_or_default()
}

pub(super) fn items_at<'a>(
    node: Node<'a>,
    pointer: &str,
) -> impl Iterator<Item = Node<'a>> + use<'a> {
    node.at(pointer).into_iter().flat_map(Node::items)
}
