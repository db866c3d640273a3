//! JSON Pointers, by which findings name fields.

/// One key as a pointer segment.
pub(crate) fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// A pointer as people write a field: `/spec/containers/0/image` is `spec.containers[0].image`.
pub fn dotted(pointer: &str) -> String {
    let mut path = String::new();
    for segment in pointer.split('/').skip(1) {
        if !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_digit()) {
            path.extend(["[", segment, "]"]);
        } else {
            path.extend([
                if path.is_empty() { "" } else { "." },
                &segment.replace("~1", "/").replace("~0", "~"),
            ]);
        }
    }
    path
}
