//! Looks up the fields of a kustomization as Kustomize does, which takes `Resources` for `resources`.

use seaworthy_document::Node;

/// The value under each spelling of `name`.
pub(super) fn fields<'a>(node: Node<'a>, name: &'a str) -> impl Iterator<Item = Node<'a>> {
    node.entries().filter(move |(key, _)| is_same_key(key, name)).map(|(_, value)| value)
}

/// The items of the lists under these names.
pub(super) fn items<'a>(node: Node<'a>, names: &'a [&str]) -> impl Iterator<Item = Node<'a>> {
    names.iter().flat_map(move |name| fields(node, name)).flat_map(Node::items)
}

/// Go's JSON decoder folds case by Unicode, in which the long s and the Kelvin sign are `s` and `k`.
pub(super) fn is_same_key(written: &str, name: &str) -> bool {
    let fold = |character: char| match character {
        '\u{17f}' => 's',
        '\u{212a}' => 'k',
        other => other.to_ascii_lowercase(),
    };
    written.chars().map(fold).eq(name.chars().map(fold))
}
