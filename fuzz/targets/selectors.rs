//! One expression on each line (`key operator values...`), in every place that selects pods.
#![no_main]

use seaworthy_document::Document;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let expression = |line: &str| {
        let mut words = line.split(' ');
        json!({"key": words.next(), "operator": words.next(), "values": Value::from_iter(words)})
    };
    let selector = json!({"matchExpressions": Value::from_iter(text.lines().map(expression))});
    let spread = json!({
        "maxSkew": 1,
        "topologyKey": "topology.kubernetes.io/zone",
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": selector,
    });
    let apart = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": selector});
    let required = "requiredDuringSchedulingIgnoredDuringExecution";
    let pod = json!({
        "containers": [{"name": "app", "image": "app:1"}],
        "topologySpreadConstraints": [spread],
        "affinity": {
            "podAntiAffinity": {required: [apart]},
            "nodeAffinity": {required: {"nodeSelectorTerms": [selector]}},
        },
    });
    let budget = Document::from_json(&json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": "app"},
        "spec": {"minAvailable": 3, "selector": selector},
    }));
    seaworthy_fuzz::check(&[seaworthy_fuzz::with_pod(pod), budget]);
});
