//! Custom resources, judged by their definitions.

use seaworthy_document::Node;

use crate::scope::Scope;

/// The subject, a custom resource, pruned and defaulted by its definition. `None` with no
/// definition in view.
pub(crate) fn with_defaults(_scope: &Scope<'_>, _root: Node<'_>) -> Option<serde_json::Value> {
    None
}
