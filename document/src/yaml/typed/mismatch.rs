//! How a value differs from the type that was asked for, in a user's words.

use std::fmt;

use serde::de::{self, Expected, Unexpected};

use crate::yaml::error::ErrorAt;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct Mismatch {
    message: String,
    offset: Option<usize>,
}

impl Mismatch {
    /// Gives the error a position and a path, unless a nested value has given it a more exact one.
    pub(super) fn place(mut self, offset: usize, pointer: impl FnOnce() -> String) -> Self {
        if self.offset.is_none() {
            self.offset = Some(offset);
            if let Some(path) = pointer().strip_prefix('/') {
                self.message = format!("{}: {}", path.replace('/', "."), self.message);
            }
        }
        self
    }

    pub(super) fn into_error(self) -> ErrorAt {
        ErrorAt::new(self.offset.unwrap_or(0), self.message)
    }

    fn unknown(what: &str, word: &str, known: &[&str]) -> Self {
        let lowercase = word.to_lowercase();
        let likeness =
            |name: &str| strsim::normalized_damerau_levenshtein(&lowercase, &name.to_lowercase());
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let hint = match nearest {
            Some(name) if likeness(name) >= 0.5 => format!("; did you mean `{name}`?"),
            Some(_) => format!("; expected one of `{}`", known.join("`, `")),
            None => String::new(),
        };
        de::Error::custom(format_args!("unknown {what} `{word}`{hint}"))
    }
}

impl de::Error for Mismatch {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { message: message.to_string(), offset: None }
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Unit => "nothing".to_owned(),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Map => "a map".to_owned(),
            other => other.to_string(),
        };
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "u8" => "a whole number from 0 to 255",
            "u16" => "a whole number from 0 to 65535",
            "u32" => "a whole number from 0 to 4294967295",
            "u64" | "usize" => "a whole number, 0 or more",
            "i32" | "i64" => "a whole number",
            "f32" | "f64" => "a number",
            "a boolean" => "true or false",
            "a sequence" => "a list",
            name if name.starts_with("struct ") => "a map",
            other => other,
        };
        Self::custom(format_args!("expected {expected}, found {found}"))
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("key", key, known)
    }

    fn unknown_variant(value: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("value", value, known)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format_args!("the key `{key}` is missing"))
    }
}
