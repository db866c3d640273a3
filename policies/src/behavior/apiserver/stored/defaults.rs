//! The defaults of each built-in kind. They are written by hand upstream, in
//! `pkg/apis/GROUP/v1/defaults.go`, and no schema has them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::json::{each, fill, fill_all, items, merge, remove, set};
use super::pod;
use crate::KubeVersion;
use crate::behavior::apiserver::cel::is_filled_in_later;

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

/// Fields that a server drops until the release in which their feature is on by default.
const GATED: [(&str, u16); 2] =
    [("spec/template/spec/resources", 34), ("spec/nodeAllocatableUpdatePeriodSeconds", 35)];

/// The defaults that depend on nothing, by kind.
fn constants(kind: &str) -> &'static [(&'static str, &'static str)] {
    match kind {
        "Deployment" => &[
            ("spec/replicas", "1"),
            ("spec/strategy/type", r#""RollingUpdate""#),
            ("spec/revisionHistoryLimit", "10"),
            ("spec/progressDeadlineSeconds", "600"),
        ],
        "ReplicaSet" | "ReplicationController" => &[("spec/replicas", "1")],
        "DaemonSet" => &[
            ("spec/updateStrategy/type", r#""RollingUpdate""#),
            ("spec/revisionHistoryLimit", "10"),
        ],
        "StatefulSet" => &[
            ("spec/replicas", "1"),
            ("spec/revisionHistoryLimit", "10"),
            ("spec/podManagementPolicy", r#""OrderedReady""#),
            ("spec/persistentVolumeClaimRetentionPolicy", "{}"),
            ("spec/persistentVolumeClaimRetentionPolicy/whenDeleted", r#""Retain""#),
            ("spec/persistentVolumeClaimRetentionPolicy/whenScaled", r#""Retain""#),
            ("spec/volumeClaimTemplates/*/apiVersion", r#""v1""#),
            ("spec/volumeClaimTemplates/*/kind", r#""PersistentVolumeClaim""#),
            ("spec/volumeClaimTemplates/*/spec/volumeMode", r#""Filesystem""#),
            ("spec/volumeClaimTemplates/*/status/phase", r#""Pending""#),
        ],
        "Job" => &[
            ("spec/completionMode", r#""NonIndexed""#),
            ("spec/suspend", "false"),
            ("spec/manualSelector", "false"),
            ("spec/podFailurePolicy/rules/*/onPodConditions/*/status", r#""True""#),
        ],
        "CronJob" => &[
            ("spec/concurrencyPolicy", r#""Allow""#),
            ("spec/suspend", "false"),
            ("spec/successfulJobsHistoryLimit", "3"),
            ("spec/failedJobsHistoryLimit", "1"),
        ],
        "Service" => &[
            ("spec/type", r#""ClusterIP""#),
            ("spec/sessionAffinity", r#""None""#),
            ("spec/ports/*/protocol", r#""TCP""#),
        ],
        "Endpoints" => &[("subsets/*/ports/*/protocol", r#""TCP""#)],
        "EndpointSlice" => &[("ports/*/name", r#""""#), ("ports/*/protocol", r#""TCP""#)],
        "NetworkPolicy" => &[
            ("spec/ingress/*/ports/*/protocol", r#""TCP""#),
            ("spec/egress/*/ports/*/protocol", r#""TCP""#),
        ],
        "IngressClass" => &[("spec/parameters/scope", r#""Cluster""#)],
        "HorizontalPodAutoscaler" => &[("spec/minReplicas", "1")],
        "Secret" => &[("type", r#""Opaque""#)],
        "PersistentVolumeClaim" => &[("spec/volumeMode", r#""Filesystem""#)],
        "PersistentVolume" => &[
            ("spec/volumeMode", r#""Filesystem""#),
            ("spec/persistentVolumeReclaimPolicy", r#""Retain""#),
        ],
        "StorageClass" => {
            &[("reclaimPolicy", r#""Delete""#), ("volumeBindingMode", r#""Immediate""#)]
        }
        "CSIDriver" => &[
            ("spec/attachRequired", "true"),
            ("spec/podInfoOnMount", "false"),
            ("spec/storageCapacity", "false"),
            ("spec/requiresRepublish", "false"),
            ("spec/seLinuxMount", "false"),
            ("spec/fsGroupPolicy", r#""ReadWriteOnceWithFSType""#),
            ("spec/volumeLifecycleModes", r#"["Persistent"]"#),
        ],
        "PriorityClass" => &[("preemptionPolicy", r#""PreemptLowerPriority""#)],
        "RoleBinding" | "ClusterRoleBinding" => {
            &[("roleRef/apiGroup", r#""rbac.authorization.k8s.io""#)]
        }
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => &[
            ("webhooks/*/failurePolicy", r#""Fail""#),
            ("webhooks/*/matchPolicy", r#""Equivalent""#),
            ("webhooks/*/namespaceSelector", "{}"),
            ("webhooks/*/objectSelector", "{}"),
            ("webhooks/*/timeoutSeconds", "10"),
            ("webhooks/*/rules/*/scope", r#""*""#),
            ("webhooks/*/clientConfig/service/port", "443"),
        ],
        "CustomResourceDefinition" => &[
            ("spec/conversion", r#"{"strategy": "None"}"#),
            ("spec/conversion/webhook/clientConfig/service/port", "443"),
        ],
        "APIService" => &[("spec/service/port", "443")],
        "FlowSchema" => &[("spec/matchingPrecedence", "1000")],
        _ => &[],
    }
}

pub(super) fn apply(object: &mut Value, version: KubeVersion) {
    let kind = object["kind"].as_str().unwrap_or_default().to_owned();
    fill_all(object, constants(&kind));
    for (path, _) in GATED.iter().filter(|(_, since)| version < KubeVersion::minor(*since)) {
        remove(object, path);
    }
    for template in ["spec/template/spec", "spec/jobTemplate/spec/template/spec", "template/spec"] {
        each(object, template, &mut pod::default_spec);
    }
    match kind.as_str() {
        "Pod" => each(object, "spec", &mut pod::default_pod),
        "Deployment" => default_rolling_update(object, "spec/strategy", json!("25%"), json!("25%")),
        "DaemonSet" => default_rolling_update(object, "spec/updateStrategy", json!(0), json!(1)),
        "StatefulSet" => each(object, "spec/updateStrategy", &mut default_stateful_update),
        "ReplicationController" => {
            copy_template_labels(object, "metadata/labels");
            copy_template_labels(object, "spec/selector");
        }
        "Job" => {
            copy_template_labels(object, "metadata/labels");
            each(object, "spec", &mut |spec| default_job(spec, version));
        }
        "Service" => each(object, "spec", &mut default_service),
        "NetworkPolicy" => {
            let has_egress = !items(&object["spec"]["egress"]).is_empty();
            fill(object, "spec/policyTypes", &["Ingress", "Egress"][..1 + usize::from(has_egress)]);
        }
        "HorizontalPodAutoscaler" if object["apiVersion"] == "autoscaling/v2" => {
            default_autoscaler(object)
        }
        "Secret" => move_string_data(object),
        "Namespace" => {
            let name = object["metadata"]["name"].clone();
            merge(object, "metadata/labels", &json!({"kubernetes.io/metadata.name": name}));
        }
        "PersistentVolume" => each(object, "spec", &mut |spec| fill_all(spec, pod::VOLUME)),
        "PersistentVolumeClaim" => each(object, "spec/resources", &mut pod::round_resources),
        "LimitRange" => each(object, "spec/limits/*", &mut default_limits),
        "RoleBinding" | "ClusterRoleBinding" => each(object, "subjects/*", &mut |subject| {
            if subject["kind"] != "ServiceAccount" {
                fill(subject, "apiGroup", RBAC_GROUP);
            }
        }),
        "MutatingWebhookConfiguration" => fill(object, "webhooks/*/reinvocationPolicy", "Never"),
        "CustomResourceDefinition" => each(object, "spec/names", &mut |names| {
            let kind = names["kind"].as_str().unwrap_or_default().to_owned();
            fill(names, "singular", kind.to_lowercase());
            fill(names, "listKind", format!("{kind}List"));
        }),
        _ => {}
    }
}

fn default_rolling_update(object: &mut Value, path: &str, surge: Value, unavailable: Value) {
    let bounds = json!({"maxSurge": surge, "maxUnavailable": unavailable});
    each(object, path, &mut |strategy| {
        if strategy["type"] == "RollingUpdate" {
            merge(strategy, "rollingUpdate", &bounds);
        }
    });
}

/// A written `type: RollingUpdate` gets no `rollingUpdate`, and an unwritten one does.
fn default_stateful_update(strategy: &mut Value) {
    if strategy["type"].is_null() {
        fill(strategy, "type", "RollingUpdate");
        fill(strategy, "rollingUpdate", json!({}));
    }
    fill(strategy, "rollingUpdate/partition", 0);
}

fn copy_template_labels(object: &mut Value, path: &str) {
    if let Some(labels) = object.pointer("/spec/template/metadata/labels").cloned() {
        fill(object, path, labels);
    }
}

fn default_job(spec: &mut Value, version: KubeVersion) {
    if spec["parallelism"].is_null() {
        fill(spec, "completions", 1);
    }
    fill(spec, "parallelism", 1);
    fill(spec, "backoffLimit", if spec["backoffLimitPerIndex"].is_null() { 6 } else { i32::MAX });
    if version >= KubeVersion::minor(29) {
        let has_policy = spec["podFailurePolicy"].is_object();
        fill(
            spec,
            "podReplacementPolicy",
            if has_policy { "Failed" } else { "TerminatingOrFailed" },
        );
    }
}

fn default_service(spec: &mut Value) {
    each(spec, "ports/*", &mut |port| {
        if port["targetPort"] == 0 || port["targetPort"] == "" {
            set(port, "targetPort", port["port"].clone());
        }
    });
    if spec["sessionAffinity"] == "ClientIP" {
        fill_all(
            spec,
            &[("sessionAffinityConfig", "{}"), ("sessionAffinityConfig/clientIP", "{}")],
        );
        fill(spec, "sessionAffinityConfig/clientIP/timeoutSeconds", 10_800);
    } else {
        remove(spec, "sessionAffinityConfig");
    }
    if spec["type"] == "ExternalName" {
        return;
    }
    fill(spec, "internalTrafficPolicy", "Cluster");
    if spec["type"] != "ClusterIP" || spec["externalIPs"].is_array() {
        fill(spec, "externalTrafficPolicy", "Cluster");
    }
    if spec["type"] == "LoadBalancer" {
        fill(spec, "allocateLoadBalancerNodePorts", true);
    }
}

fn default_autoscaler(object: &mut Value) {
    let target = json!({"type": "Utilization", "averageUtilization": 80});
    fill(
        object,
        "spec/metrics",
        json!([{"type": "Resource", "resource": {"name": "cpu", "target": target}}]),
    );
    let policy = |of, value| json!({"type": of, "value": value, "periodSeconds": 15});
    let up = [policy("Pods", 4), policy("Percent", 100)];
    let up = json!({"stabilizationWindowSeconds": 0, "selectPolicy": "Max", "policies": up});
    merge(object, "spec/behavior/scaleUp", &up);
    let down = json!({"selectPolicy": "Max", "policies": [policy("Percent", 100)]});
    merge(object, "spec/behavior/scaleDown", &down);
}

fn move_string_data(secret: &mut Value) {
    let Some(Value::Object(texts)) = secret.as_object_mut().and_then(|it| it.remove("stringData"))
    else {
        return;
    };
    fill(secret, "data", json!({}));
    let Some(data) = secret["data"].as_object_mut() else { return };
    for (key, value) in texts {
        let text = value.as_str().filter(|text| !is_filled_in_later(text));
        data.insert(key, text.map_or(value.clone(), |text| STANDARD.encode(text).into()));
    }
}

fn default_limits(item: &mut Value) {
    if item["type"] != "Container" {
        return;
    }
    for (list, source) in
        [("default", "max"), ("defaultRequest", "default"), ("defaultRequest", "min")]
    {
        merge(item, list, &item[source].clone());
    }
}
