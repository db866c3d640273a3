//! Makes a scenario from a seed.

use fastrand::Rng;
use serde_json::{Value, json};

use super::references::references;
use super::workloads::{HOST, ZONE, pick, workload};
use super::{Operation, Scenario};

impl Scenario {
    /// Names carry the seed, so that one control plane can play scenarios one after another.
    pub fn generate(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let namespace = format!("s{seed}");
        let nodes = nodes(rng, &namespace);
        let names = &["web", "api", "db"][..rng.usize(1..=3)];
        let mut workloads: Vec<_> = (0..names.len())
            .flat_map(|index| workload(rng, names[index], &names[..index], &nodes))
            .collect();
        let budgets: Vec<_> = names.iter().filter_map(|name| budget(rng, name)).collect();
        let operation = operation(rng, &nodes, &workloads);
        // Pods that name their node are created first, while there is room. No kubelet runs, so
        // nothing would refuse them if the node were already full.
        workloads.sort_by_key(|workload| workload["spec"]["nodeName"].is_null());
        let references = references(rng, &namespace, &nodes, &mut workloads);
        let mut objects = [nodes, references, workloads, budgets].concat();
        for object in objects.iter_mut().filter(|object| is_namespaced(object)) {
            object["metadata"]["namespace"] = json!(namespace);
        }
        Self { namespace, objects, operation }
    }
}

pub(super) fn is_namespaced(object: &Value) -> bool {
    let kind = object["kind"].as_str().unwrap_or_default();
    !matches!(kind, "Node" | "PersistentVolume") && !kind.ends_with("Class")
}

fn nodes(rng: &mut Rng, prefix: &str) -> Vec<Value> {
    let zones = pick(rng, &[1, 2, 2, 3, 3, 3]);
    let usual = if zones == 1 { rng.usize(2..=4) } else { rng.usize(1..=2) };
    let mixed_sizes = rng.u8(..100) < 25;
    let mut nodes = Vec::new();
    for zone in ('a'..='z').take(zones) {
        for number in 1..=usual + usize::from(rng.u8(..100) < 15) {
            let name = format!("{prefix}-{zone}{number}");
            let cores = if mixed_sizes { pick(rng, &[2, 4, 8]) } else { 4 };
            let pods = if rng.u8(..100) < 5 { "3" } else { "110" };
            let size = json!({"cpu": cores.to_string(), "memory": format!("{}Gi", cores * 4), "pods": pods});
            let pool = if nodes.is_empty() || rng.u8(..100) < 65 { "main" } else { "extra" };
            let mut node = json!({
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": {"name": name, "labels": {HOST: name, "pool": pool}},
                "status": {"capacity": size, "allocatable": size},
            });
            if nodes.is_empty() || rng.u8(..100) >= 3 {
                node["metadata"]["labels"][ZONE] = json!(format!("zone-{zone}"));
            }
            if rng.u8(..100) < 8 {
                let effect =
                    pick(rng, &["NoSchedule", "NoSchedule", "NoExecute", "PreferNoSchedule"]);
                node["spec"] =
                    json!({"taints": [{"key": "team", "value": "data", "effect": effect}]});
            }
            nodes.push(node);
        }
    }
    nodes
}

fn budget(rng: &mut Rng, name: &str) -> Option<Value> {
    if rng.u8(..100) >= 55 {
        return None;
    }
    let labels = if rng.u8(..100) < 15 { json!({"part-of": "shop"}) } else { json!({"app": name}) };
    let mut spec = json!({"selector": {"matchLabels": labels}});
    if rng.bool() {
        let amounts =
            [json!(0), json!(1), json!(1), json!(1), json!(2), json!("25%"), json!("50%")];
        spec["maxUnavailable"] = pick(rng, &amounts);
    } else {
        spec["minAvailable"] =
            pick(rng, &[json!(1), json!(2), json!(3), json!("50%"), json!("80%")]);
    }
    if rng.u8(..100) < 25 {
        spec["unhealthyPodEvictionPolicy"] = json!("AlwaysAllow");
    }
    Some(json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name},
        "spec": spec,
    }))
}

fn operation(rng: &mut Rng, nodes: &[Value], workloads: &[Value]) -> Operation {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let node = pick(rng, nodes);
    let workload = pick(rng, workloads);
    let chosen = match rng.u8(..100) {
        0..35 => text(&node["metadata"]["name"]).map(Operation::Drain),
        35..60 => text(&workload["kind"])
            .filter(|kind| kind != "Pod")
            .zip(text(&workload["metadata"]["name"]))
            .map(|(kind, name)| Operation::Rollout(format!("{}/{name}", kind.to_lowercase()))),
        60..80 => text(&node["metadata"]["labels"][ZONE]).map(Operation::ZoneLoss),
        80..90 => Some(Operation::Upgrade),
        _ => None,
    };
    chosen.unwrap_or(Operation::Apply)
}
