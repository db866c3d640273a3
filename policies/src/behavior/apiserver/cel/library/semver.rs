//! Semantic versions.

use cel::Value;
use cel::objects::Opaque;
use semver::{BuildMetadata, Version};

use super::{compare_as, opaque};
use crate::behavior::apiserver::cel::Outcome;
use crate::behavior::apiserver::cel::value::{downcast, error};

#[derive(Debug, Eq, PartialEq)]
struct Semver(Version);

impl Opaque for Semver {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.Semver"
    }
}

pub(super) fn call(name: &str, arguments: &[Value]) -> Option<Outcome> {
    if let ("semver" | "isSemver", [Value::String(text), rest @ ..]) = (name, arguments) {
        let text = if rest == [Value::Bool(true)] { normalized(text) } else { text.to_string() };
        return Some(match (name, Version::parse(&text)) {
            ("isSemver", parsed) => Ok(parsed.is_ok().into()),
            // The build has no part in a comparison.
            (_, Ok(version)) => {
                Ok(opaque(Semver(Version { build: BuildMetadata::EMPTY, ..version })))
            }
            (_, Err(_)) => error("it is no semantic version"),
        });
    }
    let Semver(own) = downcast(arguments.first()?)?;
    Some(Ok(match (name, &arguments[1..]) {
        ("major", []) => Value::Int(own.major as i64),
        ("minor", []) => Value::Int(own.minor as i64),
        ("patch", []) => Value::Int(own.patch as i64),
        (name, [other]) => compare_as(name, own.cmp(&downcast::<Semver>(other)?.0))?,
        _ => return None,
    }))
}

/// `v1.02` is `1.2.0`.
fn normalized(text: &str) -> String {
    let mut parts = Vec::new();
    for part in text.strip_prefix('v').unwrap_or(text).splitn(3, '.') {
        let rest = part.trim_start_matches('0');
        let needs_zero =
            rest.len() < part.len() && !rest.starts_with(|it: char| it.is_ascii_digit());
        parts.push(format!("{}{rest}", if needs_zero { "0" } else { "" }));
    }
    parts.resize(3, "0".to_owned());
    parts.join(".")
}
