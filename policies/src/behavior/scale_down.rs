//! Which pods keep the cluster autoscaler from removing their node.

use super::admission::priority;
use crate::config::simulate::Flavor;
use crate::model::{Of, Pod, Volume, VolumeSource, Workload};
use crate::scope::Scope;
use crate::{Context, KubeVersion, Object};

pub(crate) const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
pub(crate) const SAFE_VOLUMES: &str =
    "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
pub(crate) const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
pub(crate) const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";
/// The value of [`SAFE_TO_EVICT`] that makes the autoscaler wait for the pod to end.
pub(crate) const ON_COMPLETION: &str = "on-completion";

/// The default of `--expendable-pods-priority-cutoff`.
const EXPENDABLE_BELOW: i32 = -10;

/// Whether the autoscaler leaves these pods out of its picture of the cluster. They then neither
/// hold a node nor count towards its utilisation.
pub(crate) fn is_expendable(scope: &Scope<'_>, workload: Of<'_, Workload>) -> bool {
    priority(scope, workload).is_some_and(|priority| priority < EXPENDABLE_BELOW)
}

/// The rules that differ between autoscalers.
#[derive(Clone, Copy)]
pub(crate) struct DrainabilityRules {
    /// On GKE, local storage holds no node.
    pub(crate) local_storage: bool,
    /// Before 1.36, [`ON_COMPLETION`] is an unknown value and has no effect.
    pub(crate) on_completion: bool,
}

impl DrainabilityRules {
    /// The autoscaler is taken to have the cluster's version, as its makers advise.
    pub(crate) fn of(context: &Context<'_>) -> Self {
        Self {
            local_storage: context.config.simulate.scale_down.flavor == Flavor::Upstream,
            on_completion: context.version >= KubeVersion::minor(36),
        }
    }

    /// Whether the autoscaler lets the pod end by itself, and does not evict it.
    pub(crate) fn waits_for(self, pod: &Pod) -> bool {
        self.on_completion && pod.annotations.get(SAFE_TO_EVICT) == Some(ON_COMPLETION)
    }
}

/// Why a node stays.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum UnremovableReason {
    ScaleDownDisabled,
    MinSizeReached,
    MinimalResourceLimits,
    NoPlaceToMovePods,
    NotBackedByController,
    LocalStorage,
    NotSafeToEvict,
    /// The autoscaler waits for the end of a pod that is always restarted.
    NeverCompletes,
    KubeSystemUnmovable,
    NotEnoughBudget,
    ControllerNotFound,
}

impl UnremovableReason {
    /// The id that GKE logs.
    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::ScaleDownDisabled => "no.scale.down.node.scale.down.disabled.annotation",
            Self::MinSizeReached => "no.scale.down.node.node.group.min.size.reached",
            Self::MinimalResourceLimits => "no.scale.down.node.minimal.resource.limits.exceeded",
            Self::NoPlaceToMovePods => "no.scale.down.node.no.place.to.move.pods",
            Self::NotBackedByController => "no.scale.down.node.pod.not.backed.by.controller",
            Self::LocalStorage => "no.scale.down.node.pod.has.local.storage",
            // GKE has no id for the second, and the same annotation is the cause.
            Self::NotSafeToEvict | Self::NeverCompletes => {
                "no.scale.down.node.pod.not.safe.to.evict.annotation"
            }
            Self::KubeSystemUnmovable => "no.scale.down.node.pod.kube.system.unmovable",
            Self::NotEnoughBudget => "no.scale.down.node.pod.not.enough.pdb",
            Self::ControllerNotFound => "no.scale.down.node.pod.controller.not.found",
        }
    }
}

/// A pod's controller, as the autoscaler sorts them.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum OwnerKind {
    /// A ReplicaSet, ReplicationController, StatefulSet or Job.
    Replicated,
    /// A DaemonSet, or the node itself for a mirror pod.
    NodeBound,
    /// A built-in controller that no longer exists.
    Gone,
    /// None, or a custom one.
    Unmanaged,
}

impl OwnerKind {
    /// For a Pod, the kind that its owner reference names; for a workload, its own kind.
    pub(crate) fn of(workload: &Object) -> Self {
        let kind = if workload.kind == crate::Kind::Pod {
            workload.controller().map(|owner| owner.kind())
        } else {
            None
        };
        match kind.unwrap_or(workload.id().kind()) {
            "DaemonSet" | "Node" => Self::NodeBound,
            _ if workload.annotations.get("kubernetes.io/config.mirror").is_some() => {
                Self::NodeBound
            }
            "Deployment"
            | "ReplicaSet"
            | "ReplicationController"
            | "StatefulSet"
            | "Job"
            | "CronJob"
            | "Rollout"
            | "DeploymentConfig" => Self::Replicated,
            _ => Self::Unmanaged,
        }
    }
}

/// A running pod on a node that the autoscaler wants to remove.
#[derive(Clone, Copy)]
pub(crate) struct RunningPod<'a> {
    pub(crate) pod: &'a Pod,
    pub(crate) namespace: &'a str,
    pub(crate) owner: OwnerKind,
    /// The fewest disruptions that any budget which selects it allows; `None` with no budget.
    pub(crate) disruptions_allowed: Option<u32>,
}

impl<'a> RunningPod<'a> {
    /// The first of the autoscaler's rules that holds the node.
    pub(crate) fn blocker(&self, rules: DrainabilityRules) -> Option<UnremovableReason> {
        let annotation = |key| self.pod.annotations.get(key);
        let budget =
            (self.disruptions_allowed == Some(0)).then_some(UnremovableReason::NotEnoughBudget);
        match (self.owner, annotation(SAFE_TO_EVICT)) {
            (OwnerKind::Gone, _) => Some(UnremovableReason::ControllerNotFound),
            (OwnerKind::NodeBound, _) => None,
            _ if annotation("cluster-autoscaler.kubernetes.io/daemonset-pod") == Some("true") => {
                None
            }
            // The annotation overrides the autoscaler's own rules, but an eviction still obeys
            // budgets.
            (_, Some("true")) => budget,
            _ if rules.waits_for(self.pod) => {
                (!self.pod.can_finish).then_some(UnremovableReason::NeverCompletes)
            }
            (OwnerKind::Unmanaged, _) => Some(UnremovableReason::NotBackedByController),
            _ if self.namespace == "kube-system" && self.disruptions_allowed.is_none() => {
                Some(UnremovableReason::KubeSystemUnmovable)
            }
            (_, Some("false")) => Some(UnremovableReason::NotSafeToEvict),
            _ if rules.local_storage && self.local_volumes().next().is_some() => {
                Some(UnremovableReason::LocalStorage)
            }
            _ => budget,
        }
    }

    /// The disk-backed volumes that are not declared safe to lose, with their indexes.
    pub(crate) fn local_volumes(&self) -> impl Iterator<Item = (usize, &'a Volume)> + use<'a> {
        // The autoscaler does not trim spaces.
        let safe = self.pod.annotations.get(SAFE_VOLUMES).unwrap_or_default().split(',');
        self.pod.volumes.iter().enumerate().filter(move |(_, volume)| {
            matches!(
                volume.source,
                VolumeSource::HostPath | VolumeSource::EmptyDir { in_memory: false, .. }
            ) && !safe.clone().any(|name| name == volume.name)
        })
    }
}
