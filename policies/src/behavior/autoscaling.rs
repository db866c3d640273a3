//! Which horizontal autoscalers get in each other's way.
//!
//! The controller lists the pods under its target's selector. If the selector of another HPA's
//! target matches any of them, it stops with `AmbiguousSelector`.

use super::replicas::runs_pods;
use crate::Kind;
use crate::model::pod_labels::Coverage;
use crate::model::{Autoscaler, Of, Pause, Workload, is_placeholder};
use crate::scope::{FEW, Scope};

pub(crate) struct Overlap<'a> {
    pub(crate) other: Of<'a, Autoscaler>,
    /// The other's target, if it is a different workload whose pods this target's selector matches.
    pub(crate) through: Option<Of<'a, Workload>>,
}

/// The other autoscalers that reach this one's pods, those with the same target first.
pub(crate) fn overlaps<'a>(scope: &Scope<'a>, autoscaler: Of<'a, Autoscaler>) -> Vec<Overlap<'a>> {
    let target = scope.target_of(autoscaler);
    if is_placeholder(&autoscaler.target.name) || target.is_some_and(|it| !runs_pods(scope, it)) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for other in scope.autoscalers_near(&autoscaler.target.name) {
        let Some(other) = other.downcast::<Autoscaler>() else { continue };
        if other.target == autoscaler.target {
            found.push(Overlap { other, through: None });
        }
    }
    for workload in target.map(|it| others_under_selector(scope, it)).unwrap_or_default() {
        let other = scope.own_autoscaler(workload);
        found.extend(other.map(|other| Overlap { other, through: Some(workload) }));
    }
    found.retain(|Overlap { other, .. }| {
        let pair = [autoscaler.object, other.object];
        are_both_active(autoscaler, *other)
            && target.is_none_or(|target| scope.is_meant_for(other.object, target.object))
            && scope.are_applied_together(pair, target.map_or(other.object, |it| it.object))
    });
    found
}

/// A few of the other workloads all of whose pods the target's selector matches, by name.
pub(crate) fn others_under_selector<'a>(
    scope: &Scope<'a>,
    target: Of<'a, Workload>,
) -> Vec<Of<'a, Workload>> {
    // A Rollout reports a selector of its own choice, which may name one revision.
    let is_plain =
        matches!(target.object.kind, Kind::Deployment | Kind::StatefulSet | Kind::ReplicaSet)
            && scope.referencing_rollout(target).is_none();
    let Some(selector) = &target.spec.selector else { return Vec::new() };
    if !is_plain || selector.is_empty() || selector.has_placeholder() {
        return Vec::new();
    }
    let selected = scope.workloads_of(target.object.id().namespace(), selector);
    let running = selected.filter(scope, "all of its own pods", |(workload, coverage)| {
        coverage == Coverage::All && scope.counts_its_pods(workload) && runs_pods(scope, workload)
    });
    let others = running.into_iter().take(FEW).map(|(workload, _)| workload);
    others
        .filter(|other| !other.object.id().is_same(target.object.id()))
        .filter(|other| scope.is_deployed_with(other.object, target.object))
        .collect()
}

fn are_both_active(one: Of<'_, Autoscaler>, other: Of<'_, Autoscaler>) -> bool {
    let is_hpa_of = |hpa: Of<'_, Autoscaler>, keda: Of<'_, Autoscaler>| {
        hpa.object.kind == Kind::HorizontalPodAutoscaler && keda.hpa_name == hpa.object.id().name()
    };
    // KEDA deletes its HPA while it is paused.
    !one.object.id().is_same(other.object.id())
        && [one.pause, other.pause] == [Pause::None; 2]
        && !is_hpa_of(one, other)
        && !is_hpa_of(other, one)
}
