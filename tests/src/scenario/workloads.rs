//! Random workloads that use what the scheduler and the controllers act on.

use fastrand::Rng;
use serde_json::{Value, json};

pub(super) const HOST: &str = "kubernetes.io/hostname";
pub(super) const ZONE: &str = "topology.kubernetes.io/zone";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub(super) fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub(super) fn chance(rng: &mut Rng, percent: u8) -> bool {
    rng.u8(..100) < percent
}

/// One controller, or a few bare pods.
pub(super) fn workload(rng: &mut Rng, name: &str, earlier: &[&str], nodes: &[Value]) -> Vec<Value> {
    let mut metadata = json!({"labels": {"app": name, "part-of": "shop"}});
    if chance(rng, 8) {
        metadata["annotations"] = json!({"standin/crashloop": "true"});
    }
    let kind = match rng.u8(..100) {
        0..66 => "Deployment",
        66..86 => "StatefulSet",
        86..95 => "DaemonSet",
        _ => "Pod",
    };
    let mut pod = containers(rng, name);
    choose_node_affinity(rng, &mut pod);
    if kind != "DaemonSet" {
        choose_pod_affinity(rng, &mut pod, name, earlier);
        spread(rng, &mut pod, name);
    }
    if kind == "Pod" {
        return bare_pods(rng, name, &metadata, &pod, nodes);
    }
    let mut spec = controller(rng, kind);
    spec["selector"] = json!({"matchLabels": {"app": name}});
    spec["template"] = json!({"metadata": metadata, "spec": pod});
    vec![json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})]
}

fn bare_pods(
    rng: &mut Rng,
    name: &str,
    metadata: &Value,
    spec: &Value,
    nodes: &[Value],
) -> Vec<Value> {
    let untainted = nodes.iter().filter(|node| node["spec"].is_null());
    let mut node_names = untainted.map(|node| node["metadata"]["name"].clone());
    let pods = (1..=rng.u8(1..=3)).map(|number| {
        let mut pod =
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
        pod["metadata"]["name"] = json!(format!("{name}-{number}"));
        if let Some(node_name) = node_names.next()
            && rng.bool()
        {
            pod["spec"]["nodeName"] = node_name;
        }
        pod
    });
    pods.collect()
}

fn controller(rng: &mut Rng, kind: &str) -> Value {
    let replicas = pick(rng, &[1, 2, 2, 3, 3, 3, 4, 4, 5, 6, 8]);
    let rolling = |surge: Value, unavailable: Value| json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}});
    match kind {
        "StatefulSet" => {
            let policy = pick(rng, &["OrderedReady", "OrderedReady", "Parallel"]);
            json!({"replicas": replicas, "serviceName": "peers", "podManagementPolicy": policy})
        }
        "DaemonSet" => {
            json!({"updateStrategy": pick(rng, &[json!({}), json!({}), rolling(json!(1), json!(0))])})
        }
        _ => {
            let strategies = [
                json!({}),
                json!({}),
                json!({}),
                json!({"type": "Recreate"}),
                rolling(json!(1), json!(0)),
                rolling(json!(0), json!(1)),
                rolling(json!("100%"), json!(0)),
                rolling(json!(2), json!("50%")),
            ];
            json!({"replicas": replicas, "strategy": pick(rng, &strategies)})
        }
    }
}

fn containers(rng: &mut Rng, name: &str) -> Value {
    let container = |rng: &mut Rng, name: &str| {
        let cpu = pick(rng, &["50m", "100m", "100m", "250m", "250m", "500m", "1", "1500m"]);
        let memory = pick(rng, &["64Mi", "128Mi", "256Mi", "512Mi", "1Gi", "2Gi", "5Gi"]);
        let resources = match rng.u8(..100) {
            0..8 => json!({}),
            8..16 => json!({"limits": {"cpu": cpu, "memory": memory}}),
            _ => json!({"requests": {"cpu": cpu, "memory": memory}}),
        };
        json!({"name": name, "image": "app:1", "resources": resources})
    };
    let mut pod = json!({"containers": [container(rng, name)]});
    let mut first = Vec::new();
    if chance(rng, 12) {
        first.push(container(rng, "proxy"));
        first[0]["restartPolicy"] = json!("Always");
    }
    if chance(rng, 12) {
        first.push(container(rng, "migrate"));
    }
    pod["initContainers"] = json!(first);
    if chance(rng, 7) {
        pod["containers"][0]["ports"] =
            json!([{"containerPort": 80, "hostPort": rng.u16(8080..8082)}]);
    }
    pod
}

fn choose_node_affinity(rng: &mut Rng, pod: &mut Value) {
    let term = |key: &str, operator: &str, value: &str| json!({"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]});
    match rng.u8(..100) {
        0..8 => pod["nodeSelector"] = json!({"pool": "main"}),
        8..14 => {
            let terms = [term(ZONE, "NotIn", "zone-b"), term("pool", "In", "extra")];
            let terms = &terms[..rng.usize(1..=2)];
            pod["affinity"]["nodeAffinity"][REQUIRED] = json!({"nodeSelectorTerms": terms});
        }
        14..22 => {
            let preference = term(ZONE, "In", "zone-a");
            pod["affinity"]["nodeAffinity"][PREFERRED] =
                json!([{"weight": 50, "preference": preference}]);
        }
        _ => {}
    }
    if chance(rng, 25) {
        pod["tolerations"] = json!([{"key": "team", "operator": "Exists"}]);
    }
}

fn choose_pod_affinity(rng: &mut Rng, pod: &mut Value, name: &str, earlier: &[&str]) {
    let key = pick(rng, &[HOST, HOST, HOST, ZONE]);
    let term =
        |app: &str| json!({"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}});
    let soft = |app: &str| json!({"weight": 100, "podAffinityTerm": term(app)});
    let other = rng.choice(earlier).copied().unwrap_or(name);
    let (kind, strength, term) = match rng.u8(..100) {
        0..14 => ("podAntiAffinity", REQUIRED, term(name)),
        14..17 => ("podAntiAffinity", REQUIRED, term(other)),
        17..29 => ("podAntiAffinity", PREFERRED, soft(name)),
        29..33 => ("podAffinity", REQUIRED, term(other)),
        33..37 => ("podAffinity", PREFERRED, soft(other)),
        _ => return,
    };
    pod["affinity"][kind][strength] = json!([term]);
}

fn spread(rng: &mut Rng, pod: &mut Value, name: &str) {
    let keys: &[&str] = match rng.u8(..100) {
        0..22 => &[ZONE],
        22..35 => &[HOST],
        35..42 => &[ZONE, HOST],
        _ => return,
    };
    let constraints = keys.iter().map(|key| {
        let labels =
            if chance(rng, 12) { json!({"part-of": "shop"}) } else { json!({"app": name}) };
        let hard = chance(rng, 70);
        let mut constraint = json!({
            "topologyKey": key,
            "maxSkew": pick(rng, &[1, 1, 1, 2]),
            "whenUnsatisfiable": if hard { "DoNotSchedule" } else { "ScheduleAnyway" },
            "labelSelector": {"matchLabels": labels},
        });
        for (percent, field, value) in [
            (if hard { 12 } else { 0 }, "minDomains", json!(3)),
            (25, "nodeTaintsPolicy", json!("Honor")),
            (12, "nodeAffinityPolicy", json!("Ignore")),
            (25, "matchLabelKeys", json!(["pod-template-hash"])),
        ] {
            if chance(rng, percent) {
                constraint[field] = value;
            }
        }
        constraint
    });
    pod["topologySpreadConstraints"] = constraints.collect();
}
