//! The revisions that Kubernetes retains of each workload. A large cluster has over 100,000, so
//! each is reduced to two hashes and its errors, which it shares with the others that have them.

use std::collections::HashMap;
use std::sync::Arc;

use super::errors::Errors;

pub(super) struct Revision {
    /// A hash of its name.
    pub(super) name: u32,
    /// A hash of its pod template.
    pub(super) template: u32,
    pub(super) errors: Option<Arc<Errors>>,
    /// Whether it has been seen since the latest list began.
    is_listed: bool,
}

/// The revisions of one kind, by a hash of their owner's identity.
#[derive(Default)]
pub(super) struct Revisions {
    owners: HashMap<u64, Vec<Revision>>,
    /// Whether the first list has yet to end or to be refused.
    pub(super) is_awaited: bool,
}

impl Revisions {
    pub(super) fn put(&mut self, owner: u64, name: u32, template: u32, errors: Errors) {
        let revisions = self.owners.entry(owner).or_default();
        let errors = (!errors.is_empty()).then(|| {
            let mut held = revisions.iter().filter_map(|revision| revision.errors.as_ref());
            held.find(|held| ***held == errors).cloned().unwrap_or_else(|| Arc::new(errors))
        });
        revisions.retain(|revision| revision.name != name);
        revisions.reserve_exact(1);
        revisions.push(Revision { name, template, errors, is_listed: true });
    }

    pub(super) fn remove(&mut self, owner: u64, name: u32) {
        let Some(revisions) = self.owners.get_mut(&owner) else { return };
        revisions.retain(|revision| revision.name != name);
        if revisions.is_empty() {
            self.owners.remove(&owner);
        }
    }

    pub(super) fn of(&self, owner: u64) -> &[Revision] {
        self.owners.get(&owner).map_or(&[], Vec::as_slice)
    }

    pub(super) fn begin_list(&mut self) {
        for revision in self.owners.values_mut().flatten() {
            revision.is_listed = false;
        }
    }

    /// Drops what was deleted while the watch was down.
    pub(super) fn end_list(&mut self) {
        self.owners.retain(|_, revisions| {
            revisions.retain(|revision| revision.is_listed);
            !revisions.is_empty()
        });
        self.is_awaited = false;
    }
}
