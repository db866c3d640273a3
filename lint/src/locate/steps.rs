//! Follows a rendered object's field into a base or patch, where list items stand at other indexes.

use seaworthy_document::{Node, Value, pointer};

/// The keys by which a strategic merge patch names a list's items.
const MERGE_KEYS: [&str; 5] = ["name", "topologyKey", "containerPort", "port", "mountPath"];

/// One step of a JSON Pointer, and the rendered node that it leads to.
#[derive(Debug)]
pub(super) struct Step<'a> {
    pub(super) token: String,
    pub(super) rendered: Node<'a>,
}

/// The steps of `path`, as far as they exist under `root`.
pub(super) fn steps<'a>(root: Node<'a>, path: &str) -> Vec<Step<'a>> {
    let follow = |node: &mut Node<'a>, token: std::borrow::Cow<'_, str>| {
        *node = match node.value() {
            Value::Seq => node.items().nth(token.parse().ok()?)?,
            _ => node.get(&token)?,
        };
        Some(Step { token: token.into_owned(), rendered: *node })
    };
    pointer::tokens(path).scan(root, follow).collect()
}

/// The node under `root` that stands for the rendered one.
pub(super) fn follow<'a>(root: Node<'a>, steps: &[Step<'_>]) -> Option<Node<'a>> {
    steps.iter().try_fold(root, |node, step| {
        if node.value() != Value::Seq {
            return node.get(&step.token);
        }
        let at_index = step.token.parse().ok().and_then(|index| node.items().nth(index));
        at_index.into_iter().chain(node.items()).find(|item| is_same_item(*item, step.rendered))
    })
}

pub(super) fn is_same_item(written: Node<'_>, rendered: Node<'_>) -> bool {
    match MERGE_KEYS.iter().find_map(|key| Some((key, rendered.get(key)?))) {
        Some((key, name)) => written.get(key).is_some_and(|found| found.value() == name.value()),
        None => written.value() == rendered.value(),
    }
}
