//! A namespace in which every budget selects every workload, which makes each review there dear.

use serde_json::{Value, json};

use crate::control_plane::{Api, Reply};

pub const CROWDED: &str = "crowded";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/crowded/deployments";

/// Creates the namespace with `count` Deployments and as many budgets. They are not reviewed.
pub fn fill(api: &Api, count: usize) {
    let metadata = json!({"name": CROWDED, "labels": {"seaworthy/mode": "off"}});
    api.create("/api/v1/namespaces", &json!({"metadata": metadata}));
    for number in 0..count {
        let name = format!("web-{number}");
        let labels = json!({"app": name, "team": "shop"});
        let template = json!({"metadata": {"labels": labels}, "spec": pod_spec(0, "64Mi")});
        let spec =
            json!({"replicas": 3, "selector": {"matchLabels": labels}, "template": template});
        api.create(DEPLOYMENTS, &json!({"metadata": {"name": name}, "spec": spec}));
        let spec = json!({"maxUnavailable": 1, "selector": {"matchLabels": {"team": "shop"}}});
        api.create(&budgets(CROWDED), &json!({"metadata": {"name": name}, "spec": spec}));
    }
    let labels = json!({"metadata": {"labels": {"seaworthy/mode": null}}});
    api.patch(&format!("/api/v1/namespaces/{CROWDED}"), &labels);
}

/// Gives one Deployment a new image and this memory request.
pub fn roll_out(api: &Api, number: usize, version: usize, memory: &str) -> Reply {
    let patch = json!({"spec": {"template": {"spec": pod_spec(version, memory)}}});
    api.call("PATCH", &format!("{DEPLOYMENTS}/web-{number}"), Some(&patch)).expect("an answer")
}

pub fn zero_budget(namespace: &str) -> Value {
    json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
        "metadata": {"namespace": namespace, "name": "zero"},
        "spec": {"maxUnavailable": 0, "selector": {"matchLabels": {"app": "cart"}}},
    })
}

/// Only the webhook's own denial counts, and not a call that failed.
pub fn denies_zero_budget(api: &Api, namespace: &str) -> bool {
    let path = format!("{}?dryRun=All", budgets(namespace));
    let reply = api.call("POST", &path, Some(&zero_budget(namespace)));
    reply.is_ok_and(|reply| reply.text.contains("denied the request: pdb-blocks-eviction"))
}

fn budgets(namespace: &str) -> String {
    format!("/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets")
}

fn pod_spec(version: usize, memory: &str) -> Value {
    json!({"containers": [{
        "name": "app", "image": format!("registry.example.com/web:1.{version}"),
        "resources": {"requests": {"cpu": "100m", "memory": memory}},
    }]})
}
