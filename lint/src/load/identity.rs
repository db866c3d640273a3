//! Mistakes in `apiVersion` and `kind`, which would otherwise let an object pass unchecked.

use seaworthy_document::Node;
use seaworthy_policies::unstable::{KINDS, api_group};
use seaworthy_policies::{Kind, Object};

use crate::text::is_near;

/// The complaint about an evident manifest that has only one of the two keys.
pub(super) fn missing(root: Node<'_>) -> Option<String> {
    let has = |key| root.get(key).and_then(Node::as_str).is_some_and(|text| !text.is_empty());
    if root.at("/metadata/name").is_none() || has("apiVersion") == has("kind") {
        return None;
    }
    Some(format!("this object has no {}", if has("kind") { "apiVersion" } else { "kind" }))
}

/// The complaint about a checked kind that is misspelt or put in the wrong built-in group.
pub(super) fn mistaken(object: &Object) -> Option<String> {
    let (api_version, kind) = (object.id().api_version(), object.id().kind());
    let mut checked = KINDS.iter().filter(|known| known.spell_checked);
    // No custom kind can live in these groups, so a near miss there is a mistake.
    let is_built_in_group = checked.clone().any(|known| known.group == api_group(api_version));
    if object.kind() != Kind::Other || !is_built_in_group {
        return None;
    }
    let meant = checked.find(|known| is_near(known.name, kind))?;
    let (name, version) = (meant.name, meant.api_version());
    Some(format!("{api_version} has no kind {kind:?}; did you mean {name} in {version}?"))
}
