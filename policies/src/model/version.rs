//! The Kubernetes release that objects are judged against.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use seaworthy_document::unstable::AS_WRITTEN;
use serde::{Deserialize, Deserializer, de};

const EXPECTED: &str = "a version such as 1.34";

/// A Kubernetes 1.x minor release.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct KubeVersion(u16);

#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{0:?} is not a Kubernetes version: write it like 1.34")]
pub struct KubeVersionError(String);

impl KubeVersion {
    /// Version 1.`minor`.
    pub const fn minor(minor: u16) -> Self {
        Self(minor)
    }

    /// The minor number: 34 for 1.34.
    pub(crate) const fn number(self) -> u16 {
        self.0
    }
}

/// The default never changes, so that upgrading Seaworthy never changes a verdict on files.
impl Default for KubeVersion {
    fn default() -> Self {
        Self(34)
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "1.{}", self.0)
    }
}

/// Reads `1.34`, and a server's `v1.34.3-gke.100` or `1.34+`.
impl FromStr for KubeVersion {
    type Err = KubeVersionError;

    fn from_str(text: &str) -> Result<Self, KubeVersionError> {
        let minor = text.trim().trim_start_matches('v').strip_prefix("1.");
        let minor = minor.and_then(|rest| rest.split(['.', '+', '-']).next()?.parse().ok());
        minor.map(Self).ok_or_else(|| KubeVersionError(text.to_owned()))
    }
}

impl<'de> Deserialize<'de> for KubeVersion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = deserializer.deserialize_newtype_struct(AS_WRITTEN, WrittenText)?;
        let version: Self = text.parse().map_err(de::Error::custom)?;
        // Helm turns an unquoted 1.30 in its values into 1.3 before it writes the webhook's config,
        // and so does any tool that goes through JSON. Nobody means a release before 1.10.
        let has_lost_its_zero = version.0 < 10 && text == version.to_string();
        Ok(if has_lost_its_zero { Self(version.0 * 10) } else { version })
    }
}

/// Takes a version as it is written, since as a number 1.30 is 1.3.
struct WrittenText;

impl<'de> de::Visitor<'de> for WrittenText {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(EXPECTED)
    }

    fn visit_str<E>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }

    /// This format does not keep the written text.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, value: D) -> Result<String, D::Error> {
        super::scalar_text(value, EXPECTED)
    }
}

impl schemars::JsonSchema for KubeVersion {
    fn schema_name() -> Cow<'static, str> {
        "KubeVersion".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["string", "number"]})
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use seaworthy_document::yaml::read_typed;

    use super::KubeVersion;

    #[test]
    fn reads_what_people_and_servers_write() {
        for text in ["1.30", "v1.30.3-gke.100", "1.30+"] {
            assert_eq!(text.parse(), Ok(KubeVersion(30)));
        }
        assert_eq!(serde_json::from_str::<KubeVersion>("1.30").unwrap(), KubeVersion(30));
        assert!("2.0".parse::<KubeVersion>().is_err());
    }

    #[test]
    fn a_config_gives_the_version_as_it_is_written() {
        for (written, minor) in [("1.30", 30), ("'1.30'", 30), ("1.100", 100), ("1.3", 30)] {
            let text = format!("version: {written}");
            let read: BTreeMap<String, KubeVersion> = read_typed(text.as_bytes()).unwrap();
            assert_eq!(read["version"], KubeVersion(minor), "{written}");
        }
    }
}
