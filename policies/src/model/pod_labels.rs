//! The labels that pods really carry: the template's, and those that their controller adds.

use super::{Details, Kind, Of, Operator, Requirement, Selector, Workload};

/// How many of a workload's pods a selector matches, when it matches any.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) enum Coverage {
    /// It depends on a label that differs between pods or revisions.
    Some,
    All,
}

pub const TEMPLATE_HASH: &str = "pod-template-hash";
pub const ROLLOUT_HASH: &str = "rollouts-pod-template-hash";
pub const REVISION_HASH: &str = "controller-revision-hash";
pub(crate) const POD_NAME: &str = "statefulset.kubernetes.io/pod-name";
pub(crate) const POD_INDEX: &str = "apps.kubernetes.io/pod-index";

/// The kinds whose controller adds a label with this key.
fn injected_by(key: &str) -> &'static [Kind] {
    match key {
        TEMPLATE_HASH => &[Kind::Deployment],
        ROLLOUT_HASH => &[Kind::Rollout],
        REVISION_HASH => &[Kind::StatefulSet, Kind::DaemonSet],
        POD_NAME | POD_INDEX => &[Kind::StatefulSet],
        "pod-template-generation" => &[Kind::DaemonSet],
        "job-name"
        | "batch.kubernetes.io/job-name"
        | "controller-uid"
        | "batch.kubernetes.io/controller-uid" => &[Kind::Job, Kind::CronJob],
        "deploymentconfig" => &[Kind::DeploymentConfig],
        _ => &[],
    }
}

pub(crate) fn is_injected(key: &str) -> bool {
    !injected_by(key).is_empty()
}

/// Whether pods of this kind get a label with this key that changes with each revision.
pub(crate) fn marks_revision(key: &str, kind: Kind) -> bool {
    key.ends_with("-hash") && injected_by(key).contains(&kind)
}

/// `None` when the selector matches none of the workload's pods.
pub(crate) fn coverage(selector: &Selector, workload: Of<'_, Workload>) -> Option<Coverage> {
    selector.0.iter().try_fold(Coverage::All, |so_far, requirement| {
        Some(so_far.min(meets(requirement, workload)?))
    })
}

/// `None` when none of the workload's pods meets the requirement.
pub(crate) fn meets(requirement: &Requirement, workload: Of<'_, Workload>) -> Option<Coverage> {
    let (key, kind) = (requirement.key.as_str(), workload.object.kind);
    let for_all = |value| requirement.accepts(value).then_some(Coverage::All);
    let written = workload.pod.labels.get(key);
    if written.is_some() || !injected_by(key).contains(&kind) {
        return for_all(written);
    }
    let name = workload.object.id().name();
    if key == "deploymentconfig"
        || (kind == Kind::Job && key.ends_with("job-name") && !workload.object.unnamed)
    {
        return for_all(Some(name));
    }
    // The controller chooses the value, so all that can be told is whether it could choose this
    // one.
    let could_be = |value: &str| match &workload.details {
        Details::StatefulSet(_) if key == POD_NAME => {
            value.rsplit_once('-').is_some_and(|(stem, _)| stem == name)
        }
        _ => !key.ends_with("job-name") || value.starts_with(name),
    };
    match requirement.operator {
        Operator::In | Operator::NotIn
            if requirement.values.iter().any(|value| could_be(value)) =>
        {
            Some(Coverage::Some)
        }
        Operator::In => None,
        Operator::NotIn => Some(Coverage::All),
        _ => for_all(Some(name)),
    }
}
