//! Reads fields that the model does not keep.

use seaworthy_document::unstable::text_at;
use seaworthy_document::{Node, Value};

pub(super) fn items_at<'a>(
    node: Node<'a>,
    pointer: &str,
) -> impl Iterator<Item = Node<'a>> + use<'a> {
    node.at(pointer).into_iter().flat_map(Node::items)
}

pub(super) fn number_at(node: Node<'_>, pointer: &str) -> Option<usize> {
    node.at(pointer)?.to_json().as_u64()?.try_into().ok()
}

pub(super) fn is_true(node: Node<'_>, pointer: &str) -> bool {
    node.at(pointer).is_some_and(|it| it.value() == Value::Bool(true))
}

/// An object's condition of this type, if it has this status.
pub(super) fn condition<'a>(root: Node<'a>, kind: &str, status: &str) -> Option<Node<'a>> {
    let mut all = items_at(root, "/status/conditions");
    all.find(|it| text_at(*it, "/type") == kind && text_at(*it, "/status") == status)
}
