//! A CustomResourceDefinition. Its schemas are large, so they are read again only when one is needed.

use super::{CompactString, Field};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CustomResourceDefinition {
    pub(crate) group: CompactString,
    pub(crate) kind: CompactString,
}

impl CustomResourceDefinition {
    pub(crate) fn read(root: Field<'_>) -> Self {
        Self { group: root.at("/spec/group").string(), kind: root.at("/spec/names/kind").string() }
    }
}
