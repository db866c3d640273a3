use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "api-version-removed",
    &[Error, Warning],
    include_str!("api_version_removed.md"),
    Check::Any(check),
);

struct Removal {
    api_version: &'static str,
    /// Empty for every kind in that version.
    kinds: &'static [&'static str],
    /// The minor releases in which it was deprecated and removed.
    span: (u16, u16),
    successor: &'static str,
    /// Only `apiVersion` has to change.
    means_the_same: bool,
}

const fn same(
    api_version: &'static str,
    kinds: &'static [&'static str],
    span: (u16, u16),
    successor: &'static str,
) -> Removal {
    Removal { api_version, kinds, span, successor, means_the_same: true }
}

const fn changed(
    api_version: &'static str,
    kinds: &'static [&'static str],
    span: (u16, u16),
    successor: &'static str,
) -> Removal {
    Removal { api_version, kinds, span, successor, means_the_same: false }
}

const FLOW_CONTROL: &str = "flowcontrol.apiserver.k8s.io/v1";

/// The first match decides.
#[rustfmt::skip]
const REMOVALS: &[Removal] = &[
    changed("extensions/v1beta1", &["Deployment", "DaemonSet", "ReplicaSet"], (9, 16), "apps/v1"),
    changed("extensions/v1beta1", &["NetworkPolicy"], (9, 16), "networking.k8s.io/v1"),
    changed("extensions/v1beta1", &["PodSecurityPolicy"], (11, 16), "Pod Security Admission"),
    changed("extensions/v1beta1", &["Ingress"], (14, 22), "networking.k8s.io/v1"),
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
    changed("policy/v1beta1", &["PodSecurityPolicy"], (21, 25), "Pod Security Admission"),
    changed("autoscaling/v2beta1", &[], (22, 25), "autoscaling/v2"),
    same("autoscaling/v2beta2", &[], (23, 26), "autoscaling/v2"),
    changed("flowcontrol.apiserver.k8s.io/v1beta1", &[], (23, 26), FLOW_CONTROL),
    changed("flowcontrol.apiserver.k8s.io/v1beta2", &[], (26, 29), FLOW_CONTROL),
    same("flowcontrol.apiserver.k8s.io/v1beta3", &["FlowSchema"], (29, 32), FLOW_CONTROL),
    changed("flowcontrol.apiserver.k8s.io/v1beta3", &[], (29, 32), FLOW_CONTROL),
];

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    let (id, version) = (scope.subject.id(), scope.context.version);
    let applies = |it: &&Removal| {
        it.api_version == id.api_version() && (it.kinds.is_empty() || it.kinds.contains(&id.kind()))
    };
    let Some(removal) =
        REMOVALS.iter().find(applies).filter(|it| version >= KubeVersion::minor(it.span.0))
    else {
        return;
    };
    let (what, removed) =
        (format!("{} {}", id.api_version(), id.kind()), KubeVersion::minor(removal.span.1));
    let finding = if version >= removed {
        out.raise(
            Error,
            "/apiVersion",
            format!("{what} was removed in {removed}, so Kubernetes {version} refuses it"),
        )
    } else {
        out.raise(
            Warning,
            "/apiVersion",
            format!("{what} is deprecated in {version}, and from {removed} it is refused"),
        )
    };
    // An empty selector matches no pod in policy/v1beta1, and every pod in policy/v1.
    let selects_nothing =
        scope.subject.downcast::<Budget>().is_some_and(|budget| budget.selector.is_none());
    if removal.means_the_same && !selects_nothing {
        finding
            .help(format!("use {}", removal.successor))
            .safe_fix([Edit::replace("/apiVersion", removal.successor)]);
    } else {
        finding.help(format!("move to {}, whose fields or defaults differ", removal.successor));
    }
}
