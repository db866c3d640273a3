//! The settings that name a severity.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::Severity;

/// A rule's setting: a severity, or off.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level(Option<Severity>);

impl Level {
    pub(super) fn severity(self) -> Option<Severity> {
        self.0
    }
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            // YAML 1.1 reads an unquoted `off` as false.
            Value::Bool(false) => Ok(Self(None)),
            value if value == "off" => Ok(Self(None)),
            value => {
                Severity::deserialize(&value).map(|severity| Self(Some(severity))).map_err(|_| {
                    de::Error::custom(format_args!(
                        "expected error, warning, note or off, found {value}"
                    ))
                })
            }
        }
    }
}

impl schemars::JsonSchema for Level {
    fn schema_name() -> Cow<'static, str> {
        "Level".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"enum": ["error", "warning", "note", "off", false]})
    }
}

/// The lowest severity that fails a run of the linter.
#[derive(Clone, Copy, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FailOn {
    Note,
    #[default]
    Warning,
    Error,
    Never,
}

impl FailOn {
    pub(crate) fn severity(self) -> Option<Severity> {
        match self {
            Self::Note => Some(Severity::Note),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
            Self::Never => None,
        }
    }
}
