//! An object as the API server sends it.

use seaworthy_document::Document;
use serde::{Deserialize, Deserializer};

/// An object without its `managedFields` and its last applied configuration. They are half of a
/// typical object and no rule reads them, so they are skipped while parsing.
pub(crate) struct ServerObject(pub(crate) Document);

impl<'de> Deserialize<'de> for ServerObject {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_bookkeeping = |key: &str| {
            matches!(key, "managedFields" | "kubectl.kubernetes.io/last-applied-configuration")
        };
        Document::deserialize_without(deserializer, is_bookkeeping).map(Self)
    }
}
