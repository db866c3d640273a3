//! What makes two manifests the same object.
//!
//! Fingerprints hash an object's identity, and users keep fingerprints in baselines. The two lists
//! here are therefore frozen: they never grow, and they do not follow the table of kinds.

use std::fmt;

use super::{CompactString, api_group};

/// What names an object.
#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct ObjectId {
    pub(crate) namespace: CompactString,
    pub(crate) kind: CompactString,
    pub(crate) name: CompactString,
    pub(crate) api_version: CompactString,
}

impl ObjectId {
    pub fn new(api_version: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.into(),
            kind: kind.into(),
            name: name.into(),
            api_version: api_version.into(),
        }
    }

    pub fn api_version(&self) -> &str {
        &self.api_version
    }

    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Empty for an object outside namespaces.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The name, or else the `generateName` prefix.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether both name one object, perhaps through different API versions.
    pub fn is_same(&self, other: &Self) -> bool {
        self.name == other.name
            && self.kind == other.kind
            && self.namespace == other.namespace
            && (self.api_version == other.api_version
                || self.identity_group() == other.identity_group())
    }

    /// The API group as far as it is part of the object's identity.
    pub(crate) fn identity_group(&self) -> &str {
        let group = api_group(&self.api_version);
        if identity_omits_group(group, &self.kind) { "" } else { group }
    }
}

/// `Deployment cart`.
impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.name)
    }
}

/// Frozen. Some of these kinds have moved between groups, and leaving the group out makes a
/// Deployment in `extensions` the same object as that in `apps`.
fn identity_omits_group(group: &str, kind: &str) -> bool {
    matches!(
        (group, kind),
        ("apps" | "extensions", "Deployment" | "ReplicaSet" | "DaemonSet")
            | ("apps", "StatefulSet")
            | ("batch", "Job" | "CronJob")
            | ("argoproj.io", "Rollout")
            | ("apps.openshift.io", "DeploymentConfig")
            | ("policy", "PodDisruptionBudget")
            | ("autoscaling", "HorizontalPodAutoscaler")
            | ("keda.sh", "ScaledObject")
            | ("networking.k8s.io" | "extensions", "Ingress")
            | ("flowcontrol.apiserver.k8s.io", "FlowSchema" | "PriorityLevelConfiguration")
    )
}

/// Frozen. These are the built-in kinds that live outside namespaces, and any kind whose name
/// begins with `Cluster`. Every other kind is identified as if it were namespaced.
pub(super) fn identity_omits_namespace(kind: &str) -> bool {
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

#[cfg(test)]
mod tests {
    use super::identity_omits_namespace;
    use crate::model::KINDS;

    #[test]
    fn the_table_of_kinds_agrees_on_which_have_no_namespace() {
        for info in KINDS {
            assert_eq!(
                identity_omits_namespace(info.name),
                !info.namespaced,
                "the frozen list cannot change, so lookups of {} must allow for its namespace",
                info.name
            );
        }
    }
}
