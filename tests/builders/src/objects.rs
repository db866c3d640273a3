//! The objects, as JSON values.

use serde_json::{Value, json};

use crate::{With, parse};

/// An object of any kind, with only a name.
pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

/// A Pod, a Job, a CronJob or a kind of `apps/v1`. Its one container, `app`, has no resources.
pub fn workload(kind: &str, name: &str) -> Value {
    let container = json!({"name": "app", "image": format!("registry.example/{name}:1.4")});
    let (labels, spec) = (json!({"app": name}), json!({"containers": [container]}));
    let template = json!({"metadata": {"labels": labels}, "spec": spec});
    match kind {
        "Pod" => object("v1", kind, name).set("/metadata/labels", labels).set("/spec", spec),
        "Job" => object("batch/v1", kind, name).set("/spec/template", template),
        "CronJob" => {
            object("batch/v1", kind, name).set("/spec/jobTemplate/spec/template", template)
        }
        _ => object("apps/v1", kind, name)
            .set("/spec/selector/matchLabels", labels)
            .set("/spec/template", template),
    }
}

pub fn deployment(name: &str, replicas: u32) -> Value {
    workload("Deployment", name).set("/spec/replicas", json!(replicas))
}

/// A PodDisruptionBudget. `fields` are further fields of its spec, such as `minAvailable: 2`.
pub fn budget(name: &str, fields: &str) -> Value {
    let selector = json!({"matchLabels": {"app": name}});
    let spec = parse(&format!("{{selector: {selector}, {fields}}}"));
    object("policy/v1", "PodDisruptionBudget", name).set("/spec", spec)
}

/// A HorizontalPodAutoscaler for the Deployment of the same name.
pub fn hpa(name: &str, min: u32, max: u32) -> Value {
    let target = json!({"kind": "Deployment", "name": name});
    let spec = json!({"scaleTargetRef": target, "minReplicas": min, "maxReplicas": max});
    object("autoscaling/v2", "HorizontalPodAutoscaler", name).set("/spec", spec)
}

/// A Node with 4 cores and 16Gi.
pub fn node(name: &str, zone: &str) -> Value {
    let labels = json!({"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": zone});
    object("v1", "Node", name)
        .set("/metadata/labels", labels)
        .with("/status/allocatable", "{cpu: 4, memory: 16Gi}")
}

/// A Namespace, labelled with the webhook's mode if one is given.
pub fn namespace(name: &str, mode: Option<&str>) -> Value {
    let namespace = object("v1", "Namespace", name);
    match mode {
        Some(mode) => namespace.set("/metadata/labels", json!({"seaworthy/mode": mode})),
        None => namespace,
    }
}

/// A policy on Deployments and a binding that warns, with these fields laid over their specs.
pub fn bound_policy(name: &str, policy: Value, binding: Value) -> [Value; 2] {
    let rule = parse(
        "{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}",
    );
    let with_spec = |kind, mut spec: Value, fields: Value| {
        for (key, value) in fields.as_object().into_iter().flatten() {
            spec[key] = value.clone();
        }
        object("admissionregistration.k8s.io/v1", kind, name).set("/spec", spec)
    };
    let constraints = json!({"matchConstraints": {"resourceRules": [rule]}});
    let reference = json!({"policyName": name, "validationActions": ["Warn"]});
    [
        with_spec("ValidatingAdmissionPolicy", constraints, policy),
        with_spec("ValidatingAdmissionPolicyBinding", reference, binding),
    ]
}
