//! Hides from libyaml two things that it refuses and kubectl accepts.
//!
//! They are `\'` between double quotes, and a word that ends in a colon between brackets (`[a:]`).
//! Only the parser knows which quotes and brackets are open. So each candidate is replaced by a
//! private-use character, which is ordinary everywhere, and is put back in the parsed scalar.

use std::borrow::Cow;

const BACKSLASH: &str = "\u{10FFFD}";
const COLON: &str = "\u{10FFFC}";

pub(super) struct Masked<'a> {
    pub(super) text: Cow<'a, str>,
    /// Where the masks stand in the masked text.
    masks: Vec<usize>,
}

impl<'a> Masked<'a> {
    pub(super) fn apostrophes(text: &'a str) -> Self {
        let backslashes = memchr::memchr_iter(b'\\', text.as_bytes());
        Self::new(text, backslashes.filter(|&at| escapes_apostrophe(text, at)))
    }

    pub(super) fn apostrophes_and_colons(text: &'a str) -> Self {
        let both = memchr::memchr2_iter(b'\\', b':', text.as_bytes());
        Self::new(text, both.filter(|&at| escapes_apostrophe(text, at) || ends_word(text, at)))
    }

    fn new(text: &'a str, hidden: impl Iterator<Item = usize>) -> Self {
        let mut hidden = hidden.peekable();
        if hidden.peek().is_none() || text.contains(BACKSLASH) || text.contains(COLON) {
            return Self { text: text.into(), masks: Vec::new() };
        }
        let (mut masked, mut masks, mut copied) = (String::new(), Vec::new(), 0);
        for at in hidden {
            masked.push_str(&text[copied..at]);
            masks.push(masked.len());
            masked.push_str(if text[at..].starts_with(':') { COLON } else { BACKSLASH });
            copied = at + 1;
        }
        masked.push_str(&text[copied..]);
        Self { text: masked.into(), masks }
    }

    pub(super) fn unmask(&self, scalar: &mut String, is_double_quoted: bool) {
        if !self.masks.is_empty() && !scalar.is_ascii() {
            let backslash = if is_double_quoted { "" } else { "\\" };
            *scalar = scalar.replace(BACKSLASH, backslash).replace(COLON, ":");
        }
    }

    pub(super) fn original_offset(&self, offset: usize) -> usize {
        offset - self.masks.partition_point(|&mask| mask < offset) * (BACKSLASH.len() - 1)
    }
}

fn escapes_apostrophe(text: &str, at: usize) -> bool {
    text[at..].starts_with("\\'")
        && text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0
}

fn ends_word(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    matches!(after.as_bytes(), [b':', b',' | b']' | b'}', ..])
        && !before.ends_with(['"', '\'', ' ', ']', '}', '\\'])
}
