//! Adds the objects that workloads refer to: classes, quotas and volumes.

use fastrand::Rng;
use serde_json::{Value, json};

use super::workloads::{HOST, ZONE, chance, pick};

const DRIVER: &str = "disk.example.com";

/// The objects to create before the workloads, which are edited to use them. Names outside a
/// namespace start with `prefix`.
pub(super) fn references(
    rng: &mut Rng,
    prefix: &str,
    nodes: &[Value],
    workloads: &mut [Value],
) -> Vec<Value> {
    // The server would refuse a bare pod at once, and there would be nothing left to observe.
    let has_bare_pods = workloads.iter().any(|it| it["kind"] == "Pod");
    let mut controllers: Vec<_> = workloads.iter_mut().filter(|it| it["kind"] != "Pod").collect();
    let mut objects = Vec::new();
    if controllers.is_empty() {
        return objects;
    }
    if chance(rng, 30) {
        objects.extend(priorities(rng, prefix, &mut controllers));
    }
    let at = rng.usize(..controllers.len());
    if chance(rng, 18) {
        objects.extend(runtime_class(rng, prefix, controllers[at]));
    }
    let at = controllers.iter().position(|it| it["kind"] == "StatefulSet").unwrap_or(at);
    let percent = if controllers[at]["kind"] == "StatefulSet" { 60 } else { 12 };
    if controllers[at]["kind"] != "DaemonSet" && chance(rng, percent) {
        objects.extend(volumes(rng, prefix, nodes, controllers[at]));
    }
    if !has_bare_pods && chance(rng, 22) {
        objects.push(quota(rng, nodes.len(), &controllers));
    }
    objects
}

fn object(api_version: &str, kind: &str, name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = json!(api_version);
    fields["kind"] = json!(kind);
    fields["metadata"]["name"] = json!(name);
    fields
}

fn pod_spec(workload: &mut Value) -> &mut Value {
    &mut workload["spec"]["template"]["spec"]
}

fn priorities(rng: &mut Rng, prefix: &str, workloads: &mut [&mut Value]) -> Vec<Value> {
    let names = ["low", "high"].map(|name| format!("{prefix}-{name}"));
    for workload in workloads {
        if chance(rng, 70) {
            pod_spec(workload)["priorityClassName"] = json!(pick(rng, &names));
        }
        // Nothing is preempted while the nodes have room.
        if chance(rng, 50) {
            let requests = json!({"cpu": pick(rng, &["1", "2", "3"]), "memory": "256Mi"});
            pod_spec(workload)["containers"][0]["resources"] = json!({"requests": requests});
        }
    }
    let policy = if chance(rng, 12) { "Never" } else { "PreemptLowerPriority" };
    let classes = [json!({"value": -10}), json!({"value": 1000, "preemptionPolicy": policy})];
    let named = names.iter().zip(classes);
    named.map(|(name, it)| object("scheduling.k8s.io/v1", "PriorityClass", name, it)).collect()
}

fn runtime_class(rng: &mut Rng, name: &str, workload: &mut Value) -> Option<Value> {
    pod_spec(workload)["runtimeClassName"] = json!(name);
    let overhead = json!({"cpu": pick(rng, &["100m", "500m", "1"])});
    let mut class = json!({"handler": "sandbox", "overhead": {"podFixed": overhead}});
    if chance(rng, 30) {
        class["scheduling"]["nodeSelector"] = json!({"pool": "main"});
    }
    if chance(rng, 30) {
        class["scheduling"]["tolerations"] = json!([{"key": "team", "operator": "Exists"}]);
    }
    chance(rng, 88).then(|| object("node.k8s.io/v1", "RuntimeClass", name, class))
}

/// No provisioner runs, so the volumes are made beforehand and bound to their first consumer.
fn volumes(rng: &mut Rng, class: &str, nodes: &[Value], workload: &mut Value) -> Vec<Value> {
    let mode = if chance(rng, 35) { "ReadWriteOncePod" } else { "ReadWriteOnce" };
    let size = json!({"storage": "1Gi"});
    let claim =
        json!({"accessModes": [mode], "storageClassName": class, "resources": {"requests": size}});
    let binding = json!({
        "provisioner": "kubernetes.io/no-provisioner",
        "volumeBindingMode": "WaitForFirstConsumer",
    });
    let mut objects = vec![object("storage.k8s.io/v1", "StorageClass", class, binding)];
    let key = pick(rng, &[ZONE, ZONE, HOST, ""]);
    let each = rng.usize(1..=3);
    for (at, node) in nodes.iter().cycle().take(each * nodes.len()).enumerate() {
        let name = format!("{class}-{at}");
        let mut spec = json!({
            "capacity": size,
            "accessModes": [mode],
            "storageClassName": class,
            "csi": {"driver": DRIVER, "volumeHandle": name},
        });
        if let Some(value) = node["metadata"]["labels"].get(key) {
            let term =
                json!({"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]});
            spec["nodeAffinity"] = json!({"required": {"nodeSelectorTerms": [term]}});
        }
        objects.push(object("v1", "PersistentVolume", &name, json!({"spec": spec})));
    }
    if workload["kind"] == "StatefulSet" {
        let template = json!({"metadata": {"name": "data"}, "spec": claim});
        workload["spec"]["volumeClaimTemplates"] = json!([template]);
    } else {
        workload["spec"]["replicas"] = json!(pick(rng, &[1, 1, 2]));
        let volume = json!({"name": "data", "persistentVolumeClaim": {"claimName": "data"}});
        pod_spec(workload)["volumes"] = json!([volume]);
        objects.push(object("v1", "PersistentVolumeClaim", "data", json!({"spec": claim})));
    }
    pod_spec(workload)["containers"][0]["volumeMounts"] =
        json!([{"name": "data", "mountPath": "/data"}]);
    objects
}

/// It always counts pods, by which the comparison can tell that its status is current.
fn quota(rng: &mut Rng, nodes: usize, workloads: &[&mut Value]) -> Value {
    let wanted = workloads.iter().map(|it| it["spec"]["replicas"].as_u64().unwrap_or(nodes as u64));
    let pods = (wanted.sum::<u64>() + pick(rng, &[0, 1, 1, 1, 2, 9])).saturating_sub(1).max(1);
    let mut hard = json!({"pods": pods.to_string()});
    if chance(rng, 35) {
        hard["requests.cpu"] = json!(pick(rng, &["2", "4", "8", "16"]));
    }
    object("v1", "ResourceQuota", "team", json!({"spec": {"hard": hard}}))
}
