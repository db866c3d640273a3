//! Custom kinds that run pods.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use crate::pointer::{PointerBuf, Token, pointer};

/// A custom kind with a pod template.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WorkloadKind {
    /// The API group, such as `apps.kruise.io`.
    pub group: String,
    pub kind: String,
    /// The JSON Pointer of the pod template.
    #[serde(default = "usual_template", deserialize_with = "json_pointer")]
    #[schemars(with = "String")]
    pub(crate) template: PointerBuf,
    /// The JSON Pointer of the replica count. Without it the count is unknown.
    #[serde(default, deserialize_with = "some_json_pointer")]
    #[schemars(with = "Option<String>")]
    pub(crate) replicas: Option<PointerBuf>,
}

fn usual_template() -> PointerBuf {
    pointer!["spec", "template"]
}

fn json_pointer<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PointerBuf, D::Error> {
    let pointer = String::deserialize(deserializer)?;
    if pointer.starts_with('/') && !pointer.ends_with('/') {
        // A `~` that begins no escape is taken as itself, and is escaped here.
        return Ok(PointerBuf::from_tokens(
            seaworthy_document::pointer::tokens(&pointer).map(Token::new),
        ));
    }
    Err(de::Error::custom(format_args!("{pointer:?} is not a JSON Pointer such as /spec/template")))
}

fn some_json_pointer<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<PointerBuf>, D::Error> {
    json_pointer(deserializer).map(Some)
}
