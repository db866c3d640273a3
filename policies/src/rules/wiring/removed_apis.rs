//! The API versions that Kubernetes has removed, or has announced that it will.
//!
//! The releases come from the `zz_generated.prerelease-lifecycle.go` files of kubernetes/api. An
//! alpha version may go sooner and without notice, and then counts from the release that lacks it.

use crate::{KubeVersion, ObjectId};

pub(super) struct Removal {
    api_version: &'static str,
    /// Empty for every kind in that version.
    kinds: &'static [&'static str],
    pub(super) deprecated: KubeVersion,
    pub(super) removed: KubeVersion,
    pub(super) successor: Successor,
    /// The first release that serves the successor, if that is later than the deprecation.
    pub(super) successor_from: Option<KubeVersion>,
}

#[derive(Clone, Copy)]
pub(super) enum Successor {
    /// Only `apiVersion` has to change.
    Same(&'static str),
    /// Fields or defaults may differ.
    Changed(&'static str),
    /// No version has the kind, and this is what to do instead.
    Gone(&'static str),
}

impl Removal {
    /// The entry for an object's version and kind, with the rule set that brought it.
    pub(super) fn of(id: &ObjectId) -> Option<(&'static Self, u32)> {
        let applies = |it: &&Self| {
            it.api_version == id.api_version()
                && (it.kinds.is_empty() || it.kinds.contains(&id.kind()))
        };
        let released = RULESET_1.iter().find(applies).map(|removal| (removal, 1));
        released.or_else(|| Some((RULESET_2.iter().find(applies)?, 2)))
    }

    const fn served_from(self, minor: u16) -> Self {
        Self { successor_from: Some(KubeVersion::minor(minor)), ..self }
    }
}

type Kinds = &'static [&'static str];

/// `span` holds the minor releases in which it was deprecated and removed.
const fn row(api_version: &'static str, kinds: Kinds, span: (u16, u16), to: Successor) -> Removal {
    let (deprecated, removed) = (KubeVersion::minor(span.0), KubeVersion::minor(span.1));
    Removal { api_version, kinds, deprecated, removed, successor: to, successor_from: None }
}

const fn same(from: &'static str, kinds: Kinds, span: (u16, u16), to: &'static str) -> Removal {
    row(from, kinds, span, Successor::Same(to))
}

const fn changed(from: &'static str, kinds: Kinds, span: (u16, u16), to: &'static str) -> Removal {
    row(from, kinds, span, Successor::Changed(to))
}

const fn gone(from: &'static str, kinds: Kinds, span: (u16, u16), help: &'static str) -> Removal {
    row(from, kinds, span, Successor::Gone(help))
}

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
const FLOW_CONTROL: &str = "flowcontrol.apiserver.k8s.io/v1";
const RESOURCE: &str = "resource.k8s.io/v1";

const POD_SECURITY: &str = "remove it, and label namespaces for Pod Security Admission instead";
const NO_SUCCESSOR: &str = "remove it: no later version has this kind";

const VALIDATING_POLICIES: Kinds =
    &["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"];
const MUTATING_POLICIES: Kinds = &["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"];
const DEVICES: Kinds = &["DeviceClass", "ResourceClaim", "ResourceClaimTemplate", "ResourceSlice"];

/// The first match decides.
#[rustfmt::skip]
const RULESET_1: &[Removal] = &[
    changed("extensions/v1beta1", &["Deployment", "DaemonSet", "ReplicaSet"], (9, 16), "apps/v1"),
    changed("extensions/v1beta1", &["NetworkPolicy"], (9, 16), "networking.k8s.io/v1"),
    gone("extensions/v1beta1", &["PodSecurityPolicy"], (11, 16), POD_SECURITY),
    changed("extensions/v1beta1", &["Ingress"], (14, 22), "networking.k8s.io/v1").served_from(19),
    changed("apps/v1beta1", &[], (9, 16), "apps/v1"),
    same("apps/v1beta2", &[], (9, 16), "apps/v1"),
    changed("admissionregistration.k8s.io/v1beta1", &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"], (16, 22), "admissionregistration.k8s.io/v1"),
    changed("apiextensions.k8s.io/v1beta1", &[], (16, 22), "apiextensions.k8s.io/v1"),
    same("apiregistration.k8s.io/v1beta1", &[], (19, 22), "apiregistration.k8s.io/v1"),
    changed("certificates.k8s.io/v1beta1", &["CertificateSigningRequest"], (19, 22), "certificates.k8s.io/v1"),
    same("coordination.k8s.io/v1beta1", &["Lease"], (19, 22), "coordination.k8s.io/v1"),
    changed("networking.k8s.io/v1beta1", &["Ingress"], (19, 22), "networking.k8s.io/v1"),
    same("networking.k8s.io/v1beta1", &["IngressClass"], (19, 22), "networking.k8s.io/v1"),
    same("rbac.authorization.k8s.io/v1beta1", &[], (17, 22), "rbac.authorization.k8s.io/v1"),
    same("scheduling.k8s.io/v1beta1", &["PriorityClass"], (14, 22), "scheduling.k8s.io/v1"),
    same("storage.k8s.io/v1beta1", &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"], (19, 22), "storage.k8s.io/v1"),
    same("storage.k8s.io/v1beta1", &["CSIStorageCapacity"], (24, 27), "storage.k8s.io/v1"),
    same("batch/v1beta1", &["CronJob"], (21, 25), "batch/v1"),
    changed("discovery.k8s.io/v1beta1", &[], (21, 25), "discovery.k8s.io/v1"),
    changed("events.k8s.io/v1beta1", &[], (22, 25), "events.k8s.io/v1"),
    same("node.k8s.io/v1beta1", &[], (22, 25), "node.k8s.io/v1"),
    same("policy/v1beta1", &["PodDisruptionBudget"], (21, 25), "policy/v1"),
    gone("policy/v1beta1", &["PodSecurityPolicy"], (21, 25), POD_SECURITY),
    changed("autoscaling/v2beta1", &[], (22, 25), "autoscaling/v2").served_from(23),
    same("autoscaling/v2beta2", &[], (23, 26), "autoscaling/v2"),
    changed("flowcontrol.apiserver.k8s.io/v1beta1", &[], (23, 26), FLOW_CONTROL).served_from(29),
    changed("flowcontrol.apiserver.k8s.io/v1beta2", &[], (26, 29), FLOW_CONTROL).served_from(29),
    same("flowcontrol.apiserver.k8s.io/v1beta3", &["FlowSchema"], (29, 32), FLOW_CONTROL),
    changed("flowcontrol.apiserver.k8s.io/v1beta3", &[], (29, 32), FLOW_CONTROL),
];

#[rustfmt::skip]
const RULESET_2: &[Removal] = &[
    gone("admissionregistration.k8s.io/v1alpha1", &["InitializerConfiguration"], (14, 14), NO_SUCCESSOR),
    changed("admissionregistration.k8s.io/v1alpha1", VALIDATING_POLICIES, (29, 32), ADMISSION).served_from(30),
    changed("admissionregistration.k8s.io/v1alpha1", MUTATING_POLICIES, (35, 38), ADMISSION).served_from(36),
    same("admissionregistration.k8s.io/v1beta1", VALIDATING_POLICIES, (31, 34), ADMISSION),
    same("admissionregistration.k8s.io/v1beta1", MUTATING_POLICIES, (37, 40), ADMISSION),
    gone("auditregistration.k8s.io/v1alpha1", &[], (19, 19), NO_SUCCESSOR),
    changed("authentication.k8s.io/v1alpha1", &["SelfSubjectReview"], (29, 32), "authentication.k8s.io/v1"),
    same("authentication.k8s.io/v1beta1", &["SelfSubjectReview"], (30, 33), "authentication.k8s.io/v1"),
    same("authentication.k8s.io/v1beta1", &["TokenReview"], (19, 22), "authentication.k8s.io/v1"),
    changed("authorization.k8s.io/v1beta1", &[], (19, 22), "authorization.k8s.io/v1"),
    changed("batch/v2alpha1", &["CronJob"], (21, 21), "batch/v1"),
    changed("certificates.k8s.io/v1alpha1", &["ClusterTrustBundle"], (34, 37), "certificates.k8s.io/v1").served_from(37),
    changed("certificates.k8s.io/v1alpha1", &["PodCertificateRequest"], (35, 35), "certificates.k8s.io/v1").served_from(37),
    changed("certificates.k8s.io/v1beta1", &["ClusterTrustBundle", "PodCertificateRequest"], (37, 40), "certificates.k8s.io/v1"),
    changed("coordination.k8s.io/v1alpha1", &["LeaseCandidate"], (32, 32), "coordination.k8s.io/v1beta1").served_from(33),
    changed("coordination.k8s.io/v1alpha2", &["LeaseCandidate"], (35, 38), "coordination.k8s.io/v1beta1"),
    gone("coordination.k8s.io/v1beta1", &["LeaseCandidate"], (36, 39), "move to a later version once `kubectl api-versions` lists one"),
    changed("discovery.k8s.io/v1alpha1", &[], (21, 21), "discovery.k8s.io/v1"),
    changed("flowcontrol.apiserver.k8s.io/v1alpha1", &[], (20, 21), FLOW_CONTROL).served_from(29),
    gone("networking.k8s.io/v1alpha1", &["ClusterCIDR"], (28, 29), NO_SUCCESSOR),
    changed("networking.k8s.io/v1alpha1", &["IPAddress", "ServiceCIDR"], (30, 33), "networking.k8s.io/v1").served_from(33),
    same("networking.k8s.io/v1beta1", &["IPAddress", "ServiceCIDR"], (34, 37), "networking.k8s.io/v1"),
    changed("node.k8s.io/v1alpha1", &[], (24, 24), "node.k8s.io/v1"),
    changed("rbac.authorization.k8s.io/v1alpha1", &[], (23, 23), "rbac.authorization.k8s.io/v1"),
    changed("resource.k8s.io/v1alpha1", DEVICES, (27, 27), RESOURCE).served_from(34),
    gone("resource.k8s.io/v1alpha1", &[], (27, 27), NO_SUCCESSOR),
    changed("resource.k8s.io/v1alpha2", DEVICES, (31, 31), RESOURCE).served_from(34),
    gone("resource.k8s.io/v1alpha2", &[], (31, 31), "describe the devices with a DeviceClass instead"),
    changed("resource.k8s.io/v1alpha3", DEVICES, (34, 34), RESOURCE),
    changed("resource.k8s.io/v1alpha3", &["DeviceTaintRule"], (36, 39), RESOURCE).served_from(37),
    gone("resource.k8s.io/v1alpha3", &["PodSchedulingContext"], (32, 32), NO_SUCCESSOR),
    changed("resource.k8s.io/v1beta1", DEVICES, (35, 38), RESOURCE),
    same("resource.k8s.io/v1beta2", DEVICES, (36, 39), RESOURCE),
    changed("scheduling.k8s.io/v1alpha1", &["PriorityClass"], (23, 23), "scheduling.k8s.io/v1"),
    changed("scheduling.k8s.io/v1alpha1", &["Workload"], (36, 36), "scheduling.k8s.io/v1beta1").served_from(37),
    changed("scheduling.k8s.io/v1alpha2", &[], (37, 37), "scheduling.k8s.io/v1beta1"),
    gone("settings.k8s.io/v1alpha1", &["PodPreset"], (20, 20), NO_SUCCESSOR),
    changed("storage.k8s.io/v1alpha1", &["VolumeAttachment"], (21, 24), "storage.k8s.io/v1"),
    changed("storage.k8s.io/v1alpha1", &["CSIStorageCapacity"], (21, 24), "storage.k8s.io/v1").served_from(24),
    changed("storage.k8s.io/v1alpha1", &["VolumeAttributesClass"], (32, 35), "storage.k8s.io/v1").served_from(34),
    same("storage.k8s.io/v1beta1", &["VolumeAttributesClass"], (34, 37), "storage.k8s.io/v1"),
    changed("storagemigration.k8s.io/v1alpha1", &[], (33, 35), "storagemigration.k8s.io/v1").served_from(37),
    changed("storagemigration.k8s.io/v1beta1", &[], (37, 40), "storagemigration.k8s.io/v1"),
];
