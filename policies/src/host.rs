//! What only the program that runs the rules can do for them.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use seaworthy_document::Document;

use crate::{Config, Index, Object};

/// An object at an earlier revision of the files, with what it saw there.
#[derive(Clone, Copy, Debug)]
pub struct Earlier<'a> {
    pub object: &'a Object,
    pub index: &'a Index,
    pub config: &'a Config,
    pub host: Option<&'a dyn Host>,
}

/// The model keeps little of each object. A rule that needs all of one, and can tell that only once
/// it sees the other objects, asks for it here. With no host such a rule does not run.
pub trait Host: Debug + RefUnwindSafe + Sync {
    /// The document that the object was read from, in a file or in the cluster.
    fn document(&self, object: &Object) -> Option<Document>;

    /// What the cluster holds now under the identity of an object from a file. Of a Secret, only
    /// the metadata and the type.
    fn stored(&self, _object: &Object) -> Option<Document> {
        None
    }

    /// What the object was at the revision that the files are compared with. It may have had
    /// another name.
    fn earlier(&self, _object: &Object) -> Option<Earlier<'_>> {
        None
    }

    /// The cluster's objects of a kind that the model does not know, or `None` if they cannot be
    /// read. Those from files are in the index.
    fn list_stored(&self, _api_version: &str, _kind: &str) -> Option<Arc<[Document]>> {
        None
    }

    /// The cluster's CustomResourceDefinition for a kind.
    fn stored_definition(&self, _group: &str, _kind: &str) -> Option<Document> {
        None
    }

    /// Notes that the check which `source` states at `pointer` could not be made on `subject`.
    fn report_unchecked(&self, subject: &Object, source: &Object, pointer: &str, reason: &str);

    /// Notes a custom resource whose fields were passed over, since no definition is in view.
    fn report_undefined(&self, _subject: &Object) {}
}
