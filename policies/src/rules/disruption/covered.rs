//! The pods that a budget covers when every workload is at its lowest count.

use super::totals::Totals;
use crate::behavior::budget::{Demand, PodCounts, Scale};
use crate::behavior::replicas::is_long_running;
use crate::behavior::scale_down::OwnerKind;
use crate::model::pod_labels::Coverage;
use crate::rules::prelude::*;
use crate::scope::{Match, Matches};

/// How many workloads a finding points at.
pub(super) const MOST_CITED: usize = 8;

/// A selected workload that runs pods.
pub(super) struct Member<'a> {
    pub(super) workload: Of<'a, Workload>,
    pub(super) replicas: Replicas<'a>,
    pub(super) coverage: Coverage,
    pub(super) scale: Scale,
}

impl<'a> Member<'a> {
    pub(super) fn of(scope: &Scope<'a>, found: Match<'a, Workload>) -> Option<Self> {
        Self::at_any_count(scope, found).filter(|member| member.replicas.lowest != Some(0))
    }

    fn at_any_count(scope: &Scope<'a>, (workload, coverage): Match<'a, Workload>) -> Option<Self> {
        if !scope.counts_its_pods(workload) {
            return None;
        }
        let (replicas, scale) = (Replicas::of(scope, workload), Scale::of(workload.object));
        Some(Self { workload, replicas, coverage, scale })
    }

    /// A drain leaves a DaemonSet's pods where they are.
    pub(super) fn is_evicted_by_drain(&self) -> bool {
        OwnerKind::of(self.workload.object) != OwnerKind::NodeBound
    }

    /// How many of its pods the budget selects, if that is known.
    pub(super) fn pods(&self) -> Option<u32> {
        // A pod whose controller is not in view has an unknown number of siblings.
        let has_unseen_controller =
            self.scale == Scale::Unknown && self.workload.object.kind == Kind::Pod;
        if has_unseen_controller || self.coverage != Coverage::All {
            return None;
        }
        self.replicas.lowest
    }
}

/// Whether the pods end by themselves, after which no budget keeps them on their node.
pub(super) fn is_job(workload: Of<'_, Workload>) -> bool {
    !is_long_running(workload)
        || workload.object.controller().is_some_and(|owner| owner.kind() == "Job")
}

/// Counts over the members. The members themselves are listed only for a finding, because many
/// budgets may select the same thousands of workloads.
pub(super) struct Covered<'a> {
    pub(super) selected: Matches<'a, Workload>,
    pub(super) totals: Totals,
    /// The selector may also match a workload that could not be read.
    has_unread: bool,
}

impl<'a> Covered<'a> {
    pub(super) fn by(scope: &Scope<'a>, budget: Of<'a, Budget>) -> Self {
        Self::counted(scope, budget, "covered", |replicas| replicas)
    }

    /// The same with every paused autoscaler running again. `None` if none is paused.
    pub(super) fn unpaused(&self, scope: &Scope<'a>, budget: Of<'a, Budget>) -> Option<Self> {
        (self.totals.paused > 0)
            .then(|| Self::counted(scope, budget, "unpaused", Replicas::unpaused))
    }

    fn counted(
        scope: &Scope<'a>,
        budget: Of<'a, Budget>,
        question: &'static str,
        adjust: fn(Replicas<'a>) -> Replicas<'a>,
    ) -> Self {
        let selector = budget.spec.selector.as_ref();
        let selected = selector.map(|it| scope.workloads_of(scope.namespace(), it));
        let selected = selected.unwrap_or_default();
        let totals =
            selected.sum(scope, question, |found| match Member::at_any_count(scope, found) {
                Some(member) => Totals::of(&Member { replicas: adjust(member.replicas), ..member }),
                None => Totals::default(),
            });
        let has_unread = selector.is_some_and(|selector| scope.has_unread_workload(selector));
        Self { selected, totals, has_unread }
    }

    /// The members that pass a test, by name. See [`Matches::filter`] for `question`.
    pub(super) fn members_where<'s, F: Fn(&Member<'a>) -> bool>(
        &self,
        scope: &'s Scope<'a>,
        question: &'static str,
        test: F,
    ) -> impl Iterator<Item = Member<'a>> + use<'a, 's, F> {
        let passes = |found| Member::of(scope, found).is_some_and(|member| test(&member));
        let passed = self.selected.filter(scope, question, passes);
        passed.into_iter().filter_map(|found| Member::of(scope, found))
    }

    /// `None` when a count is unknown, or nothing is in view.
    pub(super) fn pod_counts(&self) -> Option<PodCounts> {
        let totals = &self.totals;
        let narrow = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
        // A Job's pods come and go, so the worst case is without them, unless they are all that the
        // budget selects.
        let pods =
            narrow(if totals.long_running > 0 { totals.long_running_pods } else { totals.pods });
        let scale = (totals.without_scale == 0).then(|| narrow(totals.owned_pods));
        let is_known = pods > 0 && totals.uncounted == 0 && !self.has_unread;
        is_known.then_some(PodCounts { selected: pods, healthy: pods, scale })
    }

    /// Whether a drain may meet its pods. With no workload in view, it is taken to.
    pub(super) fn is_drained(&self) -> bool {
        self.totals.workloads == 0 || self.totals.drained > 0
    }

    /// Whether the pods of Jobs are the only ones that the budget keeps from a drain.
    pub(super) fn holds_only_jobs(&self) -> bool {
        self.totals.jobs > 0 && self.totals.jobs == self.totals.drained
    }

    /// The scale that leaves the budget unable to allow anything, and how many members have it.
    pub(super) fn unscalable(&self, demand: Demand) -> Option<(Scale, u64)> {
        let Totals { members, ownerless, without_scale, .. } = self.totals;
        // Pods with no controller add nothing to the expected count. That blocks the budget only if
        // it selects no others, so that the count is zero.
        let (scale, count) = if ownerless == members && !self.has_unread {
            (Scale::Ownerless, ownerless)
        } else {
            (Scale::Missing, without_scale)
        };
        (demand.needs_scale() && count > 0).then_some((scale, count))
    }

    /// Whether the budget's own numbers allow no eviction even with every pod healthy.
    pub(super) fn is_blocked(&self, demand: Demand) -> bool {
        let is_zero =
            |counts| demand.status(counts).allowed == 0 && self.unscalable(demand).is_none();
        self.is_drained() && (demand.is_always_zero() || self.pod_counts().is_some_and(is_zero))
    }
}

/// The field that holds the demand.
pub(super) fn demand_pointer(demand: Demand) -> &'static str {
    match demand {
        Demand::MinAvailable(_) => "/spec/minAvailable",
        Demand::MaxUnavailable(_) => "/spec/maxUnavailable",
        Demand::Neither => "/spec",
    }
}
