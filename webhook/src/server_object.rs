//! An object as the API server sends it.

use seaworthy_document::Document;
use serde::{Deserialize, Deserializer};

/// Half of a typical object is bookkeeping that no rule reads. It is skipped unparsed.
pub(crate) struct Live(pub(crate) Document);

impl<'de> Deserialize<'de> for Live {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_bookkeeping = |key: &str| {
            matches!(key, "managedFields" | "kubectl.kubernetes.io/last-applied-configuration")
        };
        Document::deserialize_without(deserializer, is_bookkeeping).map(Self)
    }
}
