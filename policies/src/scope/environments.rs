//! Which objects of a repository are applied together, judged by where they are kept.

use super::Scope;
use crate::Object;
use crate::index::{folder, shared_depth};

impl Scope<'_> {
    /// Whether `other` is meant for this copy of the workload. The subject always is, since lookups
    /// give it the copy that is nearest to it.
    pub(crate) fn is_meant_for(&self, other: &Object, workload: &Object) -> bool {
        !other.terminating
            && (std::ptr::eq(other, self.subject)
                || self.context.index.is_meant_for(other, workload))
    }

    /// Whether two objects that both select `workload` are sure to be applied together.
    ///
    /// With the workload in `base/`, a budget in `dev/` and one in `prod/` never meet. That is
    /// taken to be so whenever each is in a folder that holds neither the other nor the workload.
    pub(crate) fn are_applied_together(&self, pair: [&Object; 2], workload: &Object) -> bool {
        let [one, other] = pair;
        [(one, other), (other, one), (one, workload), (other, workload)]
            .into_iter()
            .any(|(holder, held)| self.is_applied_with(holder, held))
    }

    /// Whether `held` is sure to be applied whenever `holder` is: both reach one cluster, or the
    /// folder of `holder` has it at some depth.
    pub(crate) fn is_applied_with(&self, holder: &Object, held: &Object) -> bool {
        self.context.is_one_cluster
            || shared_depth(holder.path(), held.path()) >= holder.path().matches('/').count()
    }

    /// Whether two objects are sure to run side by side: they reach one cluster, or one is kept in or
    /// below the other's folder.
    pub(crate) fn is_deployed_with(&self, one: &Object, other: &Object) -> bool {
        one.stored
            || other.stored
            || self.is_applied_with(one, other)
            || self.is_applied_with(other, one)
    }

    /// Whether a quota or a LimitRange is sure to be in force where the workload runs. One that
    /// names no namespace, in a folder of its own, is more likely an example or for another team.
    pub(crate) fn governs(&self, limit: &Object, workload: &Object) -> bool {
        let share_a_namespace = !limit.namespace_assumed && !workload.namespace_assumed;
        self.is_meant_for(limit, workload)
            && (share_a_namespace || self.is_deployed_with(limit, workload))
    }

    /// Whether `other` is in the subject's file or folder.
    pub(crate) fn is_beside(&self, other: &Object) -> bool {
        !self.subject.stored && folder(self.subject.path()) == folder(other.path())
    }
}
