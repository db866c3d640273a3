//! A CustomResourceDefinition.

use std::sync::Arc;

use seaworthy_document::unstable::without_descriptions;
use seaworthy_document::{Document, Node};

use super::{CompactString, Field};

#[derive(Clone, Debug)]
pub(crate) struct CustomResourceDefinition {
    pub(crate) group: CompactString,
    pub(crate) kind: CompactString,
    /// The object without its descriptions, which are most of its text. Parsing it again for its
    /// schemas would cost far more than keeping this.
    pub(crate) document: Arc<Document>,
}

impl CustomResourceDefinition {
    pub(crate) fn read(root: Field<'_>, node: Node<'_>) -> Self {
        Self {
            group: root.at("/spec/group").string(),
            kind: root.at("/spec/names/kind").string(),
            document: Arc::new(without_descriptions(node)),
        }
    }
}

impl PartialEq for CustomResourceDefinition {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.document, &other.document)
            || self.document.root().to_json() == other.document.root().to_json()
    }
}
