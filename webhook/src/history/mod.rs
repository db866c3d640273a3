//! What objects used to be, so that a return to an earlier state is never denied.
//!
//! Only the watches feed it. Every replica therefore learns the same, whichever of them reviewed a
//! change, and a request that was denied or was a dry run leaves no trace.

mod errors;
mod recent;
mod recorder;
mod revisions;
mod source;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use seaworthy_document::Node;
use seaworthy_policies::unstable::spec_text;
use seaworthy_policies::{Object, ObjectId};

use self::errors::hash;
pub(crate) use self::errors::{Basis, ErrorId, Errors, ScaledUp, alone};
use self::recent::{Fact, Recent};
pub(crate) use self::recorder::Recorder;
use self::revisions::{Revision, Revisions};
pub(crate) use self::source::TEMPLATE;
use self::source::{revision_kind, template_hash};

#[derive(Default)]
pub(crate) struct History {
    /// By the kind of revision.
    revisions: Mutex<HashMap<&'static str, Revisions>>,
    recent: Mutex<Recent>,
}

impl History {
    /// The errors of the object's retained revisions, and of its versions of the last day.
    pub(crate) fn errors_of(&self, object: &Object) -> Vec<Arc<Errors>> {
        let mut found = self.with_revisions(object, |revisions| {
            revisions.iter().filter_map(|revision| revision.errors.clone()).collect::<Vec<_>>()
        });
        let id = object.id();
        for fact in self.recent.lock().of(id.namespace(), key_of(id), Instant::now()) {
            if let Fact::Errors(errors) = fact {
                found.push(Arc::clone(errors));
            }
        }
        found.dedup();
        found
    }

    /// Whether a retained revision of the workload has the pod template that `document` has.
    pub(crate) fn has_template(&self, workload: &Object, document: Node<'_>) -> bool {
        let Some(template) = template_hash(document) else { return false };
        self.with_revisions(workload, |revisions| {
            revisions.iter().any(|revision| revision.template == template)
        })
    }

    /// Whether this budget or autoscaler had the same spec within the last day.
    pub(crate) fn had_spec(&self, object: &Object) -> bool {
        let (id, spec) = (object.id(), spec_fact(object));
        self.recent.lock().of(id.namespace(), key_of(id), Instant::now()).any(|fact| *fact == spec)
    }

    /// Whether the workload may have revisions that have not been listed yet.
    pub(crate) fn awaits_revisions(&self, workload: &Object) -> bool {
        let Some(kind) = revision_kind(workload.kind()) else { return false };
        self.revisions.lock().get(kind).is_some_and(|revisions| revisions.is_awaited)
    }

    fn with_revisions<T>(&self, workload: &Object, read: impl FnOnce(&[Revision]) -> T) -> T {
        let by_kind = self.revisions.lock();
        let revisions = revision_kind(workload.kind()).and_then(|kind| by_kind.get(kind));
        read(revisions.map_or(&[], |revisions| revisions.of(key_of(workload.id()))))
    }

    fn remember(&self, id: &ObjectId, fact: Fact) {
        self.recent.lock().add(id.namespace(), key_of(id), fact, Instant::now());
    }
}

/// It leaves out the API version, which may differ between a request and the watch.
fn key_of(id: &ObjectId) -> u64 {
    hash((id.namespace(), id.kind(), id.name()))
}

fn spec_fact(object: &Object) -> Fact {
    Fact::Spec(hash(spec_text(object)))
}
