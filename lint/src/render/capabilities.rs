//! What a chart is told about the cluster. Without one, Helm knows only some groups and no kinds,
//! and a chart that tests for an API would fall back to a version that is long removed.

use std::collections::BTreeSet;

use seaworthy_policies::KubeVersion;

const NEVER: u16 = u16::MAX;

/// What an API server serves by default: the group and version, the first minor release that has
/// these kinds, the first that no longer has them, and the kinds. Releases before 1.16 count as 1.16.
#[rustfmt::skip]
const SERVED: &[(&str, u16, u16, &str)] = &[
    ("v1", 0, NEVER, "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node \
        PersistentVolume PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota \
        Secret Service ServiceAccount"),
    ("admissionregistration.k8s.io/v1", 0, NEVER, "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
    ("admissionregistration.k8s.io/v1", 30, NEVER, "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding"),
    ("admissionregistration.k8s.io/v1", 36, NEVER, "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding"),
    ("admissionregistration.k8s.io/v1beta1", 0, 22, "MutatingWebhookConfiguration ValidatingWebhookConfiguration"),
    ("apiextensions.k8s.io/v1", 0, NEVER, "CustomResourceDefinition"),
    ("apiextensions.k8s.io/v1beta1", 0, 22, "CustomResourceDefinition"),
    ("apiregistration.k8s.io/v1", 0, NEVER, "APIService"),
    ("apiregistration.k8s.io/v1beta1", 0, 22, "APIService"),
    ("apps/v1", 0, NEVER, "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"),
    ("authentication.k8s.io/v1", 0, NEVER, "TokenReview"),
    ("authentication.k8s.io/v1", 28, NEVER, "SelfSubjectReview"),
    ("authorization.k8s.io/v1", 0, NEVER, "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview"),
    ("autoscaling/v1", 0, NEVER, "HorizontalPodAutoscaler"),
    ("autoscaling/v2", 23, NEVER, "HorizontalPodAutoscaler"),
    ("autoscaling/v2beta1", 0, 25, "HorizontalPodAutoscaler"),
    ("autoscaling/v2beta2", 0, 26, "HorizontalPodAutoscaler"),
    ("batch/v1", 0, NEVER, "Job"),
    ("batch/v1", 21, NEVER, "CronJob"),
    ("batch/v1beta1", 0, 25, "CronJob"),
    ("certificates.k8s.io/v1", 19, NEVER, "CertificateSigningRequest"),
    ("certificates.k8s.io/v1", 37, NEVER, "ClusterTrustBundle PodCertificateRequest"),
    ("certificates.k8s.io/v1beta1", 0, 22, "CertificateSigningRequest"),
    ("coordination.k8s.io/v1", 0, NEVER, "Lease"),
    ("discovery.k8s.io/v1", 21, NEVER, "EndpointSlice"),
    ("discovery.k8s.io/v1beta1", 17, 25, "EndpointSlice"),
    ("events.k8s.io/v1", 19, NEVER, "Event"),
    ("extensions/v1beta1", 0, 22, "Ingress"),
    ("flowcontrol.apiserver.k8s.io/v1", 29, NEVER, "FlowSchema PriorityLevelConfiguration"),
    ("flowcontrol.apiserver.k8s.io/v1beta1", 20, 26, "FlowSchema PriorityLevelConfiguration"),
    ("flowcontrol.apiserver.k8s.io/v1beta2", 23, 29, "FlowSchema PriorityLevelConfiguration"),
    ("flowcontrol.apiserver.k8s.io/v1beta3", 26, 32, "FlowSchema PriorityLevelConfiguration"),
    ("networking.k8s.io/v1", 0, NEVER, "NetworkPolicy"),
    ("networking.k8s.io/v1", 19, NEVER, "Ingress IngressClass"),
    ("networking.k8s.io/v1", 33, NEVER, "IPAddress ServiceCIDR"),
    ("networking.k8s.io/v1beta1", 0, 22, "Ingress"),
    ("networking.k8s.io/v1beta1", 18, 22, "IngressClass"),
    ("node.k8s.io/v1", 20, NEVER, "RuntimeClass"),
    ("node.k8s.io/v1beta1", 0, 25, "RuntimeClass"),
    ("policy/v1", 21, NEVER, "PodDisruptionBudget"),
    ("policy/v1beta1", 0, 25, "PodDisruptionBudget PodSecurityPolicy"),
    ("rbac.authorization.k8s.io/v1", 0, NEVER, "ClusterRole ClusterRoleBinding Role RoleBinding"),
    ("resource.k8s.io/v1", 34, NEVER, "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice"),
    ("resource.k8s.io/v1", 37, NEVER, "DeviceTaintRule"),
    ("scheduling.k8s.io/v1", 0, NEVER, "PriorityClass"),
    ("storage.k8s.io/v1", 0, NEVER, "StorageClass VolumeAttachment"),
    ("storage.k8s.io/v1", 17, NEVER, "CSINode"),
    ("storage.k8s.io/v1", 18, NEVER, "CSIDriver"),
    ("storage.k8s.io/v1", 24, NEVER, "CSIStorageCapacity"),
    ("storage.k8s.io/v1", 34, NEVER, "VolumeAttributesClass"),
    ("storage.k8s.io/v1beta1", 0, 22, "CSIDriver CSINode StorageClass VolumeAttachment"),
    ("storagemigration.k8s.io/v1", 37, NEVER, "StorageVersionMigration"),
];

/// A minor release stands for its newest patch, so that a chart that needs `>=1.34.1` renders.
pub(super) fn full_version(version: KubeVersion) -> String {
    format!("{version}.99")
}

/// The built-in APIs of `version` and the `further` ones, separated by commas.
pub(super) fn api_versions<'a>(
    version: KubeVersion,
    further: impl IntoIterator<Item = &'a String>,
) -> String {
    let mut apis = BTreeSet::new();
    for &(group_version, since, until, kinds) in SERVED {
        if (KubeVersion::minor(since)..KubeVersion::minor(until)).contains(&version) {
            apis.insert(group_version.to_owned());
            apis.extend(kinds.split(' ').map(|kind| format!("{group_version}/{kind}")));
        }
    }
    for api in further {
        // A cluster that serves a kind also lists its group and version.
        if let Some((group_version, kind)) = api.rsplit_once('/')
            && kind.starts_with(char::is_uppercase)
        {
            apis.insert(group_version.to_owned());
        }
        apis.insert(api.clone());
    }
    Vec::from_iter(apis).join(",")
}
