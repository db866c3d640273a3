//! Tells another part of the server what the watches see and the cache does not keep.

use seaworthy_document::Node;
use seaworthy_policies::Object;

/// It is called on the thread of the watches, while no lock of the cache is held.
pub(crate) trait Observer: Send + Sync {
    /// A cached object is about to be replaced or removed.
    fn superseded(&self, _old: &Object) {}

    /// A ReplicaSet, a ReplicationController, a ControllerRevision or a Pod with no controller was
    /// listed, changed or deleted. The document may lack its `apiVersion` and `kind`.
    fn revision(&self, _kind: &str, _document: Node<'_>, _exists: bool) {}

    /// A list of one of those kinds begins.
    fn revisions_listing(&self, _kind: &str) {}

    /// That list has ended. A kind that is forbidden or missing counts as an empty list.
    fn revisions_listed(&self, _kind: &str) {}
}

/// It observes nothing.
impl Observer for () {}
