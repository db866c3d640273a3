//! Values that SOPS has encrypted. It leaves keys readable, and nothing is ever decrypted here.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{NoExpand, Regex};

const MARK: &str = "ENC[AES256_GCM,";
/// The rules take this for a value that they cannot know.
const PLACEHOLDER: &str = "${ENCRYPTED}";

/// Whether a value is encrypted, or is a file with encrypted values in it.
pub(super) fn is_encrypted(text: &str) -> bool {
    text.contains(MARK) || text.contains(PLACEHOLDER)
}

/// Puts a placeholder for each encrypted value, which may stand where a number belongs.
pub(super) fn with_placeholders(text: &str) -> Cow<'_, str> {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"ENC\[AES256_GCM,[^\]\s]*\]").expect("the pattern is valid"));
    if text.contains(MARK) { VALUE.replace_all(text, NoExpand(PLACEHOLDER)) } else { text.into() }
}
