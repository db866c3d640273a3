//! The pods that a budget covers when every workload is at its lowest count.

use crate::behavior::budget::{Demand, PodCounts, Scale};
use crate::behavior::replicas::is_long_running;
use crate::behavior::scale_down::OwnerKind;
use crate::model::pod_labels::Coverage;
use crate::rules::prelude::*;

pub(super) struct Member<'a> {
    pub(super) workload: Of<'a, Workload>,
    pub(super) replicas: Replicas<'a>,
    pub(super) coverage: Coverage,
    pub(super) scale: Scale,
}

impl Member<'_> {
    /// A drain leaves a DaemonSet's pods where they are.
    pub(super) fn is_evicted_by_drain(&self) -> bool {
        OwnerKind::of(self.workload.object) != OwnerKind::NodeBound
    }
}

pub(super) struct Covered<'a> {
    /// The selected workloads that run pods.
    pub(super) members: Vec<Member<'a>>,
    /// It selects workloads, but all are at zero.
    pub(super) all_at_zero: bool,
}

impl<'a> Covered<'a> {
    pub(super) fn by(scope: &Scope<'a>, budget: Of<'a, Budget>) -> Self {
        let selected = budget
            .selector
            .as_ref()
            .map(|selector| scope.selected(scope.namespace(), selector))
            .unwrap_or_default();
        let selects_any = !selected.is_empty();
        let members: Vec<_> = scope
            .until_stopped(selected)
            .map(|(workload, coverage)| Member {
                workload,
                coverage,
                replicas: Replicas::of(scope, workload),
                scale: Scale::of(workload.object),
            })
            .filter(|member| member.replicas.lowest != Some(0))
            .collect();
        Self { all_at_zero: selects_any && members.is_empty(), members }
    }

    /// `None` when a count is unknown, or nothing is in view.
    pub(super) fn pod_counts(&self) -> Option<PodCounts> {
        let (mut pods, mut scale) = (0_u32, Some(0_u32));
        let has_long_running = self.members.iter().any(|member| is_long_running(member.workload));
        for member in &self.members {
            // A pod whose controller is not in view has an unknown number of siblings.
            let has_unseen_controller =
                member.scale == Scale::Unknown && member.workload.object.kind == Kind::Pod;
            if has_unseen_controller || member.coverage != Coverage::All {
                return None;
            }
            let lowest = member.replicas.lowest?;
            // A Job's pods come and go, so the worst case is without them, unless they are all that
            // the budget selects.
            if is_long_running(member.workload) || !has_long_running {
                pods = pods.saturating_add(lowest);
            }
            scale = match member.scale {
                Scale::Missing => None,
                Scale::Ownerless => scale,
                Scale::Replicas | Scale::Unknown => scale.map(|scale| scale.saturating_add(lowest)),
            };
        }
        (pods > 0).then_some(PodCounts { selected: pods, healthy: pods, scale })
    }

    /// The members whose lack of a scale leaves the budget unable to allow anything.
    pub(super) fn unscalable(&self, demand: Demand) -> Vec<&Member<'a>> {
        let with = |scale| {
            self.members.iter().filter(move |member| member.scale == scale && demand.needs_scale())
        };
        // Pods with no controller add nothing to the expected count. That blocks the budget only if
        // it selects no others, so that the count is zero.
        let all_bare = with(Scale::Ownerless).count() == self.members.len();
        with(if all_bare { Scale::Ownerless } else { Scale::Missing }).collect()
    }

    /// Whether the budget's own numbers allow no eviction even with every pod healthy.
    pub(super) fn is_blocked(&self, demand: Demand) -> bool {
        let is_drained =
            self.members.is_empty() || self.members.iter().any(Member::is_evicted_by_drain);
        let is_zero =
            |counts| demand.status(counts).allowed == 0 && self.unscalable(demand).is_empty();
        !self.all_at_zero
            && is_drained
            && (demand.is_always_zero() || self.pod_counts().is_some_and(is_zero))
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
