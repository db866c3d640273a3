//! Which objects of a repository are applied together, judged by where they are kept.

use super::Scope;
use crate::Object;
use crate::index::{nearest, shared_depth};

impl Scope<'_> {
    /// Whether `other` is meant for this copy of the workload. A budget in `prod/` is not meant for
    /// the Deployment in `dev/` when `prod/` has its own copy of that Deployment.
    pub(crate) fn is_meant_for(&self, other: &Object, workload: &Object) -> bool {
        let depth = |copy: &Object| shared_depth(copy.path(), other.path());
        let is_nearest = || {
            nearest(self.context.index.alternatives(workload.id()), other.path())
                .is_none_or(|copy| depth(copy) <= depth(workload))
        };
        !other.terminating
            && (other.path == workload.path || std::ptr::eq(other, self.subject) || is_nearest())
    }

    /// Whether `other` is sure to be applied along with the subject, when both select `workload`.
    ///
    /// With the workload in `base/`, a budget in `dev/` and one in `prod/` never meet. That is
    /// taken to be so whenever each is in a folder that holds neither the other nor the workload.
    pub(crate) fn is_applied_with(&self, other: &Object, workload: &Object) -> bool {
        if self.context.is_one_cluster {
            return self.is_meant_for(self.subject, workload);
        }
        let folder_depth = |object: &Object| object.path().matches('/').count();
        // Whether the folder that holds `from` does not hold `to`, at any depth.
        let folder_lacks =
            |from: &Object, to: &Object| shared_depth(from.path(), to.path()) < folder_depth(from);
        let pair = [(self.subject, other), (other, self.subject)];
        self.is_meant_for(self.subject, workload)
            && !pair.iter().all(|(one, two)| folder_lacks(one, two) && folder_lacks(one, workload))
    }

    /// Whether `other` is in the subject's file or folder.
    pub(crate) fn is_beside(&self, other: &Object) -> bool {
        let folder = |object: &Object| object.path().rfind('/').map_or(0, |end| end + 1);
        let (here, there) = (self.subject, other);
        !here.stored && here.path()[..folder(here)] == there.path()[..folder(there)]
    }
}
