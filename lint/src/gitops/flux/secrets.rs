//! Keeps what a readable Secret holds out of renders, since findings and errors quote those.

use seaworthy_policies::Quantity;
use serde_json::Value;

/// The rules take this for a value that they cannot know.
pub(super) const PLACEHOLDER: &str = "${UNKNOWN}";

/// Whether a value is a count, a size or a flag. Those are what verdicts rest on, and a longer number
/// could be a password.
pub(super) fn is_setting(text: &str) -> bool {
    let amount = text.strip_suffix('%').unwrap_or(text);
    let digits = amount.chars().filter(char::is_ascii_digit).count();
    matches!(text, "true" | "false") || (digits <= 4 && amount.parse::<Quantity>().is_ok())
}

/// Replaces each of a chart's values whose key, or a key above it, sounds confidential. The rest must
/// stay, since templates branch on them.
pub(super) fn hide_credentials(values: &mut Value, is_confidential: bool) {
    const WORDS: [&str; 10] =
        ["pass", "secret", "token", "key", "cred", "auth", "cert", "dsn", "url", "uri"];
    match values {
        Value::Object(map) => {
            for (key, value) in map {
                let key = key.to_lowercase();
                // `securityContext` has one of the words in it by chance.
                let sounds_so =
                    WORDS.iter().any(|word| key.contains(word)) && !key.contains("security");
                let is_scheduling =
                    ["topologykey", "tolerations", "affinity"].contains(&key.as_str());
                if !is_scheduling {
                    hide_credentials(value, is_confidential || sounds_so);
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                hide_credentials(item, is_confidential);
            }
        }
        Value::String(text) if is_confidential && !text.is_empty() && !is_setting(text) => {
            *text = PLACEHOLDER.to_owned();
        }
        _ => {}
    }
}
