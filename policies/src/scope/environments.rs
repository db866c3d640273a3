//! Which objects of a repository are applied together, judged by where they are kept.

use super::Scope;
use crate::Object;
use crate::index::{nearest, shared_depth};

impl Scope<'_> {
    /// Whether `other` is meant for this copy of the workload, and not for a nearer one in another environment.
    pub(crate) fn pairs_with(&self, other: &Object, workload: &Object) -> bool {
        let depth = |copy: &Object| shared_depth(copy.place(), other.place());
        let is_nearest = || {
            nearest(self.context.index.alternatives(workload.id()), other.place())
                .is_none_or(|copy| depth(copy) <= depth(workload))
        };
        !other.terminating
            && (other.place == workload.place || std::ptr::eq(other, self.subject) || is_nearest())
    }

    /// Whether `other` is surely applied along with the subject. It is not when both sit in side
    /// folders of a workload that they share, as the budgets of two environments do.
    pub(crate) fn is_applied_with(&self, other: &Object, workload: &Object) -> bool {
        let folder_depth = |object: &Object| object.place().matches('/').count();
        let branches = |from: &Object, to: &Object| {
            shared_depth(from.place(), to.place()) < folder_depth(from)
        };
        let pair = [(self.subject, other), (other, self.subject)];
        self.pairs_with(self.subject, workload)
            && !pair.iter().all(|(one, two)| branches(one, two) && branches(one, workload))
    }

    /// Whether `other` is in the subject's file or folder.
    pub(crate) fn is_beside(&self, other: &Object) -> bool {
        let folder = |object: &Object| object.place().rfind('/').map_or(0, |end| end + 1);
        let (here, there) = (self.subject, other);
        !here.stored && here.place()[..folder(here)] == there.place()[..folder(there)]
    }
}
