//! JSON Pointers, by which findings and fixes name fields.
//!
//! Inside the crate a pointer is one of `jsonptr`'s types, so it is always well formed. It becomes
//! a `String` only in the public fields.

pub(crate) use json_patch::jsonptr::{Pointer, PointerBuf, Token};
use seaworthy_document::pointer::tokens;

/// A pointer made of keys and indexes, each of which is escaped: `pointer!["env", 3, "value"]`.
macro_rules! pointer {
    ($($token:expr),+) => {
        $crate::pointer::PointerBuf::from_tokens([$($crate::pointer::Token::from($token)),+])
    };
}
pub(crate) use pointer;

/// A typed pointer or a string literal. A `String` is left out on purpose, so that text from a
/// manifest has to go through [`pointer!`] and cannot make a malformed pointer.
pub(crate) trait AsPointer {
    fn as_pointer(&self) -> &Pointer;
}

/// A malformed literal is a bug in the rule, and panics in the first test that reaches it.
impl AsPointer for &'static str {
    fn as_pointer(&self) -> &Pointer {
        Pointer::from_static(self)
    }
}

impl AsPointer for &Pointer {
    fn as_pointer(&self) -> &Pointer {
        self
    }
}

impl AsPointer for PointerBuf {
    fn as_pointer(&self) -> &Pointer {
        self
    }
}

impl AsPointer for &PointerBuf {
    fn as_pointer(&self) -> &Pointer {
        self
    }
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
