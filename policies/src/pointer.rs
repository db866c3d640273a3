//! JSON Pointers, by which findings name fields.

use seaworthy_document::pointer::tokens;

/// One key as a pointer segment.
pub(crate) fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// A pointer as people write a field: `/spec/containers/0/image` is `spec.containers[0].image`.
pub fn dotted(pointer: &str) -> String {
    let mut path = String::with_capacity(pointer.len() + 2);
    for segment in tokens(pointer) {
        if !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_digit()) {
            path.extend(["[", &segment, "]"]);
        } else {
            path.extend([if path.is_empty() { "" } else { "." }, &segment]);
        }
    }
    path
}
