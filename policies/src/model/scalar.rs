//! Values in the config and the profiles file that people write with or without quotes.

use serde::{Deserialize, Deserializer, de};

/// A string or a number, as text.
pub(crate) fn scalar_text<'de, D: Deserializer<'de>>(
    deserializer: D,
    expected: &str,
) -> Result<String, D::Error> {
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => Ok(text),
        serde_json::Value::Number(number) => Ok(number.to_string()),
        other => Err(de::Error::custom(format_args!("expected {expected}, found {other}"))),
    }
}

/// Reads a file's `version`, and refuses one from a later release, which could be misread.
pub(crate) fn version_one<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    match scalar_text(deserializer, "version 1")?.as_str() {
        "1" | "1.0" => Ok(()),
        other => {
            Err(de::Error::custom(format_args!("this release reads version 1, not {other:?}")))
        }
    }
}
