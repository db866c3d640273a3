//! Which pods keep the cluster autoscaler from removing their node.

use crate::Object;
use crate::model::{Pod, Volume, VolumeSource};

pub(crate) const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
pub(crate) const SAFE_VOLUMES: &str =
    "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
pub(crate) const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
pub(crate) const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";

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
            Self::NotSafeToEvict => "no.scale.down.node.pod.not.safe.to.evict.annotation",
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
    /// The first of the autoscaler's rules that holds the node. On GKE, local storage holds none.
    pub(crate) fn blocker(&self, local_storage_blocks: bool) -> Option<UnremovableReason> {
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
            (OwnerKind::Unmanaged, _) => Some(UnremovableReason::NotBackedByController),
            _ if self.namespace == "kube-system" && self.disruptions_allowed.is_none() => {
                Some(UnremovableReason::KubeSystemUnmovable)
            }
            (_, Some("false")) => Some(UnremovableReason::NotSafeToEvict),
            _ if local_storage_blocks && self.local_volumes().next().is_some() => {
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
                VolumeSource::HostPath | VolumeSource::EmptyDir { in_memory: false }
            ) && !safe.clone().any(|name| name == volume.name)
        })
    }
}
