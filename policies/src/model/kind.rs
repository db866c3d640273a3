//! The kinds of object that the model understands, and the one table of facts about them.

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
    // Callers may rely on the numbers of the variants, so later kinds are added here.
    PersistentVolume,
    StorageClass,
    CSIDriver,
    PriorityClass,
    RuntimeClass,
    ResourceQuota,
    CustomResourceDefinition,
    ValidatingAdmissionPolicy,
    ValidatingAdmissionPolicyBinding,
    CSINode,
    VerticalPodAutoscaler,
    MutatingWebhookConfiguration,
    ValidatingWebhookConfiguration,
}

/// What is known of one [`Kind`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct KindInfo {
    pub kind: Kind,
    /// The API group that serves it today. The core group is empty.
    pub group: &'static str,
    /// The version to ask a server for.
    pub version: &'static str,
    /// As a manifest's `kind` spells it.
    pub name: &'static str,
    /// As URLs and RBAC rules spell it.
    pub plural: &'static str,
    pub namespaced: bool,
    /// Whether every cluster serves it. The other kinds come with an extension.
    pub built_in: bool,
    /// Whether the linter refuses a near miss of its name, which would otherwise pass unchecked.
    pub spell_checked: bool,
    /// Whether the webhook keeps it in its cache.
    pub watched: bool,
    /// Whether it mostly refines the verdicts on other objects, so that alone it checks nothing.
    pub lookup_only: bool,
    /// API groups that served it in the past, which old manifests still name.
    former_groups: &'static [&'static str],
    /// The controllers that are known to make objects of this kind from a template.
    pub(crate) made_by: &'static [Kind],
}

/// Every kind but [`Kind::CustomWorkload`] and [`Kind::Other`].
#[rustfmt::skip]
pub const KINDS: &[KindInfo] = {
    use Kind::*;
    const ADMISSION: &str = "admissionregistration.k8s.io";
    const FLOW_CONTROL: &str = "flowcontrol.apiserver.k8s.io";
    &[
        row(Pod, "", "v1", "Pod", "pods").spell_checked().watched()
            .made_by(&[ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job]),
        row(ReplicaSet, "apps", "v1", "ReplicaSet", "replicasets").spell_checked().watched()
            .formerly_in(&["extensions"]).made_by(&[Deployment, Rollout]),
        row(ReplicationController, "", "v1", "ReplicationController", "replicationcontrollers")
            .spell_checked().watched().made_by(&[DeploymentConfig]),
        row(Deployment, "apps", "v1", "Deployment", "deployments").spell_checked().watched()
            .formerly_in(&["extensions"]),
        row(StatefulSet, "apps", "v1", "StatefulSet", "statefulsets").spell_checked().watched(),
        row(DaemonSet, "apps", "v1", "DaemonSet", "daemonsets").spell_checked().watched()
            .formerly_in(&["extensions"]),
        row(Job, "batch", "v1", "Job", "jobs").spell_checked().watched().made_by(&[CronJob]),
        row(CronJob, "batch", "v1", "CronJob", "cronjobs").spell_checked().watched(),
        row(Rollout, "argoproj.io", "v1alpha1", "Rollout", "rollouts").extension().watched(),
        row(DeploymentConfig, "apps.openshift.io", "v1", "DeploymentConfig", "deploymentconfigs")
            .extension().watched().formerly_in(&[""]),
        row(PodDisruptionBudget, "policy", "v1", "PodDisruptionBudget", "poddisruptionbudgets")
            .spell_checked().watched(),
        row(HorizontalPodAutoscaler, "autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers")
            .spell_checked().watched(),
        row(ScaledObject, "keda.sh", "v1alpha1", "ScaledObject", "scaledobjects").extension().watched(),
        row(Node, "", "v1", "Node", "nodes").cluster_scoped().watched(),
        row(Namespace, "", "v1", "Namespace", "namespaces").cluster_scoped().watched(),
        row(LimitRange, "", "v1", "LimitRange", "limitranges").watched(),
        row(PersistentVolumeClaim, "", "v1", "PersistentVolumeClaim", "persistentvolumeclaims").watched(),
        row(Service, "", "v1", "Service", "services").spell_checked(),
        row(Ingress, "networking.k8s.io", "v1", "Ingress", "ingresses").formerly_in(&["extensions"]),
        row(ServiceAccount, "", "v1", "ServiceAccount", "serviceaccounts"),
        row(ConfigMap, "", "v1", "ConfigMap", "configmaps"),
        row(Secret, "", "v1", "Secret", "secrets"),
        row(FlowSchema, FLOW_CONTROL, "v1", "FlowSchema", "flowschemas").cluster_scoped(),
        row(PriorityLevelConfiguration, FLOW_CONTROL, "v1", "PriorityLevelConfiguration", "prioritylevelconfigurations")
            .cluster_scoped(),
        row(PersistentVolume, "", "v1", "PersistentVolume", "persistentvolumes").cluster_scoped().lookup_only(),
        row(StorageClass, "storage.k8s.io", "v1", "StorageClass", "storageclasses").cluster_scoped().lookup_only(),
        row(CSIDriver, "storage.k8s.io", "v1", "CSIDriver", "csidrivers").cluster_scoped().lookup_only(),
        row(CSINode, "storage.k8s.io", "v1", "CSINode", "csinodes").cluster_scoped().lookup_only(),
        row(PriorityClass, "scheduling.k8s.io", "v1", "PriorityClass", "priorityclasses")
            .cluster_scoped().lookup_only(),
        row(RuntimeClass, "node.k8s.io", "v1", "RuntimeClass", "runtimeclasses").cluster_scoped().lookup_only(),
        row(ResourceQuota, "", "v1", "ResourceQuota", "resourcequotas").watched().lookup_only(),
        row(CustomResourceDefinition, "apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions")
            .cluster_scoped().lookup_only(),
        row(ValidatingAdmissionPolicy, ADMISSION, "v1", "ValidatingAdmissionPolicy", "validatingadmissionpolicies")
            .cluster_scoped().lookup_only(),
        row(ValidatingAdmissionPolicyBinding, ADMISSION, "v1", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings")
            .cluster_scoped().lookup_only(),
        row(VerticalPodAutoscaler, "autoscaling.k8s.io", "v1", "VerticalPodAutoscaler", "verticalpodautoscalers")
            .extension().watched().lookup_only(),
        row(MutatingWebhookConfiguration, ADMISSION, "v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations")
            .cluster_scoped().lookup_only(),
        row(ValidatingWebhookConfiguration, ADMISSION, "v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations")
            .cluster_scoped().lookup_only(),
    ]
};

/// A namespaced, built-in kind, until one of the methods below says otherwise.
const fn row(
    kind: Kind,
    group: &'static str,
    version: &'static str,
    name: &'static str,
    plural: &'static str,
) -> KindInfo {
    KindInfo {
        kind,
        group,
        version,
        name,
        plural,
        namespaced: true,
        built_in: true,
        spell_checked: false,
        watched: false,
        lookup_only: false,
        former_groups: &[],
        made_by: &[],
    }
}

impl KindInfo {
    /// The `apiVersion` to ask a server for, such as `v1` or `apps/v1`.
    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            return self.version.to_owned();
        }
        format!("{}/{}", self.group, self.version)
    }

    const fn cluster_scoped(self) -> Self {
        Self { namespaced: false, ..self }
    }

    const fn extension(self) -> Self {
        Self { built_in: false, ..self }
    }

    const fn spell_checked(self) -> Self {
        Self { spell_checked: true, ..self }
    }

    const fn watched(self) -> Self {
        Self { watched: true, ..self }
    }

    const fn lookup_only(self) -> Self {
        Self { lookup_only: true, ..self }
    }

    const fn formerly_in(self, former_groups: &'static [&'static str]) -> Self {
        Self { former_groups, ..self }
    }

    const fn made_by(self, made_by: &'static [Kind]) -> Self {
        Self { made_by, ..self }
    }
}

impl Kind {
    pub(crate) const COUNT: usize = Self::ValidatingWebhookConfiguration as usize + 1;

    /// The kind with this API group (empty for core) and name, or [`Kind::Other`].
    pub fn of(group: &str, kind: &str) -> Self {
        for info in KINDS {
            if info.name == kind && (info.group == group || info.former_groups.contains(&group)) {
                return info.kind;
            }
        }
        Self::Other
    }

    /// As a manifest spells it. It is empty for the two kinds that stand for many.
    pub(crate) fn name(self) -> &'static str {
        kind_info(self).map_or("", |info| info.name)
    }

    pub(crate) fn is_workload(self) -> bool {
        self <= Self::CustomWorkload
    }

    /// Whether a controller of the named kind is known to make this kind from a template.
    pub(crate) fn is_made_by(self, controller: &str) -> bool {
        kind_info(self).is_some_and(|info| info.made_by.iter().any(|it| it.name() == controller))
    }
}

/// The kind's row of [`KINDS`].
pub fn kind_info(kind: Kind) -> Option<&'static KindInfo> {
    KINDS.iter().find(|info| info.kind == kind)
}

/// The group of an `apiVersion`: `apps` for `apps/v1`, and empty for `v1`.
pub fn api_group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_has_one_row_under_its_own_name() {
        assert_eq!(KINDS.len(), Kind::COUNT - [Kind::CustomWorkload, Kind::Other].len());
        for info in KINDS {
            assert_eq!(format!("{:?}", info.kind), info.name);
            assert_eq!(Kind::of(api_group(&info.api_version()), info.name), info.kind);
            assert_eq!(KINDS.iter().filter(|other| other.kind == info.kind).count(), 1);
        }
    }

    #[test]
    fn released_kinds_keep_their_numbers() {
        let kinds = [Kind::Pod, Kind::CustomWorkload, Kind::Service, Kind::Other];
        assert_eq!(kinds.map(|kind| kind as usize), [0, 10, 18, 25]);
    }

    #[test]
    fn a_kind_is_known_in_its_former_groups_and_in_no_other() {
        assert_eq!(Kind::of("extensions", "Deployment"), Kind::Deployment);
        assert_eq!(Kind::of("", "DeploymentConfig"), Kind::DeploymentConfig);
        assert_eq!(Kind::of("extensions", "StatefulSet"), Kind::Other);
        assert_eq!(Kind::of("serving.knative.dev", "Service"), Kind::Other);
    }
}
