//! The kinds of object that the model understands.

/// A kind that rules can tell apart, whatever its API version.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
#[non_exhaustive]
pub enum Kind {
    Pod,
    ReplicaSet,
    ReplicationController,
    Deployment,
    StatefulSet,
    DaemonSet,
    Job,
    CronJob,
    /// Argo Rollouts.
    Rollout,
    /// OpenShift.
    DeploymentConfig,
    /// A kind that the config maps to a pod template.
    CustomWorkload,
    PodDisruptionBudget,
    HorizontalPodAutoscaler,
    /// KEDA.
    ScaledObject,
    Node,
    Namespace,
    LimitRange,
    PersistentVolumeClaim,
    Service,
    Ingress,
    ServiceAccount,
    ConfigMap,
    Secret,
    FlowSchema,
    PriorityLevelConfiguration,
    Other,
}

impl Kind {
    pub(crate) const COUNT: usize = Self::Other as usize + 1;

    /// The kind with this API group (empty for core) and name, or [`Kind::Other`].
    pub fn of(group: &str, kind: &str) -> Self {
        match (group, kind) {
            ("", "Pod") => Self::Pod,
            ("", "ReplicationController") => Self::ReplicationController,
            ("apps" | "extensions", "ReplicaSet") => Self::ReplicaSet,
            ("apps" | "extensions", "Deployment") => Self::Deployment,
            ("apps" | "extensions", "DaemonSet") => Self::DaemonSet,
            ("apps", "StatefulSet") => Self::StatefulSet,
            ("batch", "Job") => Self::Job,
            ("batch", "CronJob") => Self::CronJob,
            ("argoproj.io", "Rollout") => Self::Rollout,
            ("apps.openshift.io" | "", "DeploymentConfig") => Self::DeploymentConfig,
            ("policy", "PodDisruptionBudget") => Self::PodDisruptionBudget,
            ("autoscaling", "HorizontalPodAutoscaler") => Self::HorizontalPodAutoscaler,
            ("keda.sh", "ScaledObject") => Self::ScaledObject,
            ("", "Node") => Self::Node,
            ("", "Namespace") => Self::Namespace,
            ("", "LimitRange") => Self::LimitRange,
            ("", "PersistentVolumeClaim") => Self::PersistentVolumeClaim,
            ("", "Service") => Self::Service,
            ("networking.k8s.io" | "extensions", "Ingress") => Self::Ingress,
            ("", "ServiceAccount") => Self::ServiceAccount,
            ("", "ConfigMap") => Self::ConfigMap,
            ("", "Secret") => Self::Secret,
            ("flowcontrol.apiserver.k8s.io", "FlowSchema") => Self::FlowSchema,
            ("flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration") => {
                Self::PriorityLevelConfiguration
            }
            _ => Self::Other,
        }
    }

    pub(crate) fn is_workload(self) -> bool {
        self <= Self::CustomWorkload
    }
}

pub(crate) fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Built-in kinds that live outside namespaces. Custom kinds are taken as namespaced unless named `Cluster…`.
pub(crate) fn is_cluster_scoped(kind: &str) -> bool {
    kind.strip_prefix("Cluster").is_some_and(|rest| !rest.is_empty())
        || matches!(
            kind,
            "APIService"
                | "CSIDriver"
                | "CSINode"
                | "CertificateSigningRequest"
                | "CustomResourceDefinition"
                | "FlowSchema"
                | "IngressClass"
                | "MutatingWebhookConfiguration"
                | "Namespace"
                | "Node"
                | "PersistentVolume"
                | "PodSecurityPolicy"
                | "PriorityClass"
                | "PriorityLevelConfiguration"
                | "RuntimeClass"
                | "StorageClass"
                | "ValidatingAdmissionPolicy"
                | "ValidatingAdmissionPolicyBinding"
                | "ValidatingWebhookConfiguration"
                | "VolumeAttachment"
        )
}
