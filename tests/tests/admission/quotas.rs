//! Random pods under random quotas and LimitRanges, beside a real server's admission.

use fastrand::Rng;
use seaworthy_builders::{With, object, parse, workload};
use serde_json::{Value, json};

use crate::linter::findings_on;
use crate::server::{Server, refusal};

const SCOPES: &[&str] = &[
    "{}",
    "{}",
    "{scopes: [Terminating]}",
    "{scopes: [NotTerminating, NotBestEffort]}",
    "{scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}",
    "{scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: DoesNotExist}]}}",
];

/// Some of cpu and memory, each from `least` to `most` steps.
fn amounts(random: &mut Rng, least: u32, most: u32) -> Value {
    let mut amounts = json!({});
    for (name, step, unit) in [("cpu", 100, "m"), ("memory", 128, "Mi")] {
        if random.u8(..4) > 0 {
            amounts[name] = format!("{}{unit}", step * random.u32(least..=most)).into();
        }
    }
    amounts
}

fn random_pod(random: &mut Rng) -> Value {
    let container = |name: &str, random: &mut Rng| {
        let resources = json!({"requests": amounts(random, 1, 3), "limits": amounts(random, 3, 6)});
        json!({"name": name, "image": "app:1", "resources": resources})
    };
    let mut spec = json!({"containers": [container("app", random)]});
    match random.u8(..5) {
        0 => spec["initContainers"] = json!([container("init", random)]),
        1 => {
            spec["initContainers"] = json!([
                container("side", random).set("/restartPolicy", json!("Always")),
                container("init", random)
            ])
        }
        2 => spec["containers"] = json!([container("app", random), container("other", random)]),
        _ => {}
    }
    match random.u8(..8) {
        0 => spec["activeDeadlineSeconds"] = 60.into(),
        1 => spec["priorityClassName"] = "high".into(),
        2 => spec["runtimeClassName"] = "sandbox".into(),
        3 => {
            spec["resources"] = parse(
                "{requests: {cpu: 1200m, memory: 1536Mi}, limits: {cpu: 1200m, memory: 1536Mi}}",
            )
        }
        _ => {}
    }
    workload("Pod", "web").set("/spec", spec)
}

fn random_limits(random: &mut Rng) -> Vec<Value> {
    let mut hard = json!({});
    for prefix in ["requests.", "limits."].into_iter().filter(|_| random.bool()).collect::<Vec<_>>()
    {
        for (name, amount) in amounts(random, 4, 14).as_object().unwrap() {
            hard[format!("{prefix}{name}")] = amount.clone();
        }
    }
    let spec = parse(SCOPES[random.usize(..SCOPES.len())]).set("/hard", hard);
    let items = [
        json!({"type": "Container", "default": amounts(random, 3, 5)}),
        json!({"type": "Container", "min": amounts(random, 1, 2), "max": amounts(random, 5, 6)}),
        json!({"type": "Container", "maxLimitRequestRatio": {"memory": 2.5}}),
        json!({"type": "Pod", "min": amounts(random, 1, 3), "max": amounts(random, 6, 14)}),
    ];
    let mut objects = vec![object("v1", "ResourceQuota", "team").set("/spec", spec)];
    if let Some(item) = items.get(random.usize(..items.len() + 1)) {
        objects.push(object("v1", "LimitRange", "sizes").set("/spec/limits", json!([item])));
    }
    objects
}

#[test]
#[ignore = "needs a control plane"]
fn a_pod_is_refused_exactly_when_the_server_refuses_it() {
    let (server, mut random) = (Server::start(), Rng::with_seed(15));
    let overhead = parse("{podFixed: {cpu: 250m, memory: 120Mi}}");
    let mut context = vec![
        object("scheduling.k8s.io/v1", "PriorityClass", "high").set("/value", json!(1000)),
        object("node.k8s.io/v1", "RuntimeClass", "sandbox")
            .set("/handler", json!("runsc"))
            .set("/overhead", overhead),
    ];
    for class in &context {
        server.create(class);
    }
    let mut pods = Vec::new();
    for namespace in (0..60).map(|number| format!("team-{number}")) {
        server.add_namespace(&object("v1", "Namespace", &namespace));
        for limit in random_limits(&mut random) {
            let limit = limit.set("/metadata/namespace", json!(namespace));
            let stored = server.create(&limit);
            // The quota controller would do this.
            if let Some(hard) = stored["spec"]["hard"].as_object() {
                let used: Value = hard.keys().map(|name| (name.as_str(), "0")).collect();
                let path = format!("{}/team/status", server.collection(&limit).unwrap());
                server.cluster.api().patch(&path, &json!({"status": {"hard": hard, "used": used}}));
            }
            context.push(limit);
        }
        for number in 0..10 {
            // A pod that can finish gives its share back, so each is judged by itself.
            let pod = random_pod(&mut random).set("/spec/restartPolicy", json!("Never"));
            pods.push(
                pod.set("/metadata", json!({"name": format!("p{number}"), "namespace": namespace})),
            );
        }
    }
    let ours = findings_on(&pods, &context, &["--select=quota-rejects-pod,requests-exceed-limits"]);
    let mut differences = Vec::new();
    for (pod, ours) in pods.iter().zip(&ours) {
        let theirs = refusal(&server.dry_run(pod));
        if ours.is_empty() == theirs.is_some() {
            let around = context
                .iter()
                .filter(|it| it["metadata"]["namespace"] == pod["metadata"]["namespace"]);
            differences.push(format!(
                "{}\n{}\n{ours:?}\n{theirs:?}",
                pod["spec"],
                Value::from_iter(around.map(|it| it["spec"].clone()))
            ));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
    assert!((150..450).contains(&ours.iter().filter(|it| it.is_empty()).count()));
}
