//! A manifest that `/mutate` has fixed can be applied again, by each kind of client.

use seaworthy_builders::{object, parse};
use seaworthy_tests::control_plane::{ControlPlane, Options, one_at_a_time, succeed, wait_until};
use seaworthy_tests::programs::webhook;
use seaworthy_tests::webhook::Installed;
use serde_json::{Value, json};

use crate::manifests::*;

const VALUES: &str = "--set=mode=enforce,admission.timeoutSeconds=30,admission.pods=true,\
    config.webhook.mutate={api-client,disruption,placement,resources,scale-down,startup,wiring}";
const KINDS: &str = "deployments,jobs,pods,poddisruptionbudgets";
const CLIENTS: [&str; 4] = ["client-side", "server-side", "helm-client-side", "helm-server-side"];

/// A manifest, and what its stored object must have at a JSON Pointer.
type Case = (Value, &'static str, Value);

fn web(name: &str) -> Value {
    deployment(name, 6).requests("10m", "64Mi")
}

fn spread(name: &str, key: &str, fields: &str, selected: &str) -> Value {
    let selector = format!("labelSelector: {{matchLabels: {{{selected}}}}}");
    let constraint = format!("[{{maxSkew: 1, topologyKey: {key}, {fields}, {selector}}}]");
    web(name).pod("spec/topologySpreadConstraints", &constraint)
}

fn slow_to_start(name: &str, port: u16) -> Value {
    let startup = json!({"seaworthy/startup": r#"{"app": {"readySeconds": 45}}"#});
    web(name)
        .set("/metadata/annotations", startup)
        .container("livenessProbe", &format!("{{httpGet: {{port: {port}}}}}"))
}

/// There is a case for each shape of fix: one that replaces, removes, adds or moves a field.
fn cases(client: &str) -> Vec<Case> {
    let (zone, soft) = ("topology.kubernetes.io/zone", "whenUnsatisfiable: ScheduleAnyway");
    let one_off =
        |kind| workload(kind, "once").requests("10m", "400m").pod("spec/restartPolicy", "Never");
    let with_claim = |name, strategy| {
        web(name).with("/spec/replicas", "1").with("/spec/strategy", strategy).pod(
            "spec/volumes",
            &format!("[{{name: a, persistentVolumeClaim: {{claimName: {name}}}}}]"),
        )
    };
    let mut cases = vec![
        (budget("all", "minAvailable: 100%"), "/spec/maxUnavailable", json!(1)),
        (budget("mended", "minAvailable: 100%"), "/spec/maxUnavailable", json!(1)),
        (budget("none", "maxUnavailable: 0"), "/spec/maxUnavailable", json!(1)),
        (
            web("unit").requests("10m", "400m"),
            "/spec/template/spec/containers/0/resources/requests/memory",
            json!("400Mi"),
        ),
        (
            one_off("Job"),
            "/spec/template/spec/containers/0/resources/requests/memory",
            json!("400Mi"),
        ),
        (one_off("Pod"), "/spec/containers/0/resources/requests/memory", json!("400Mi")),
        (
            with_claim("implied", "{rollingUpdate: {maxUnavailable: 0}}"),
            "/spec/strategy/type",
            json!("Recreate"),
        ),
        (with_claim("rolling", "{type: RollingUpdate}"), "/spec/strategy/type", json!("Recreate")),
        (
            spread(
                "strict",
                zone,
                "whenUnsatisfiable: DoNotSchedule, minDomains: 2",
                "app: strict",
            ),
            "/spec/template/spec/topologySpreadConstraints/0/whenUnsatisfiable",
            json!("ScheduleAnyway"),
        ),
        (
            spread("old-key", "failure-domain.beta.kubernetes.io/zone", soft, "app: old-key"),
            "/spec/template/spec/topologySpreadConstraints/0/topologyKey",
            json!(zone),
        ),
        (
            spread("others", zone, soft, "name: others"),
            "/spec/template/spec/topologySpreadConstraints/0/labelSelector/matchLabels",
            json!({"app": "others"}),
        ),
        (
            slow_to_start("moved", 80),
            "/spec/template/spec/containers/0/startupProbe/httpGet/port",
            json!(80),
        ),
        (
            slow_to_start("own", 80),
            "/spec/template/spec/containers/0/startupProbe/httpGet/port",
            json!(80),
        ),
        (
            web("held").pod(
                "metadata/annotations",
                "{cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}",
            ),
            "/spec/template/metadata/annotations",
            Value::Null,
        ),
        (
            web("slow-client").container("args", "[--kube-api-qps=5, --kube-api-burst=10]"),
            "/spec/template/spec/containers/0/args/0",
            json!("--kube-api-qps=50"),
        ),
    ];
    // Server-side apply refuses a repeated variable before any webhook is called.
    if client.ends_with("client-side") {
        let env = "[{name: A, value: first}, {name: B, value: b}, {name: A, value: last}]";
        let pointer = "/spec/template/spec/containers/0/env";
        cases.push((web("twice").container("env", env), pointer, parse(env)));
    }
    cases
}

/// Later versions of three of those manifests, which clash with what a fix has added.
fn edited_cases() -> Vec<Case> {
    let probe = "/spec/template/spec/containers/0/startupProbe";
    let own = slow_to_start("own", 80).with(probe, "{tcpSocket: {port: 80}, failureThreshold: 30}");
    vec![
        (budget("mended", "minAvailable: 50%"), "/spec/minAvailable", json!("50%")),
        (
            slow_to_start("moved", 81),
            "/spec/template/spec/containers/0/startupProbe/httpGet/port",
            json!(81),
        ),
        (own, "/spec/template/spec/containers/0/startupProbe/httpGet", Value::Null),
    ]
}

#[test]
#[ignore = "needs a control plane and helm"]
fn a_fix_never_breaks_the_next_apply() {
    let _lock = one_at_a_time();
    let program = webhook();
    let cluster = ControlPlane::start_with(Options { api_server_only: true, ..Options::default() });
    for client in CLIENTS {
        cluster.api().create("/api/v1/namespaces", &namespace(client, None));
        for name in ["implied", "rolling"] {
            let spec = "{accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}";
            let claim = object("v1", "PersistentVolumeClaim", name).with("/spec", spec);
            let claims = format!("/api/v1/namespaces/{client}/persistentvolumeclaims");
            cluster.api().create(&claims, &claim);
        }
    }
    let installed = Installed::new(&cluster, &[VALUES]);
    let replica = installed.spawn(program);
    installed.route_to(&replica);
    replica.wait_until_current();
    wait_until("both webhooks", || {
        let unknown_port = web("a").container("readinessProbe", "{httpGet: {port: nowhere}}");
        try_out(&cluster, &blocking_budget("default")).is_warned_by("pdb-blocks-eviction")
            && try_out(&cluster, &unknown_port).is_denied_by("probe-port-unknown")
    });

    let mut faults = Vec::new();
    for client in CLIENTS {
        let cases = cases(client);
        let first = apply_all(&cluster, client, &cases, &mut faults);
        for _ in 0..2 {
            let again = apply_all(&cluster, client, &cases, &mut faults);
            for (before, after) in first.iter().zip(&again) {
                if before["spec"] != after["spec"] {
                    faults.push(format!("{client}: {} became {}", before["spec"], after["spec"]));
                }
            }
        }
        apply_all(&cluster, client, &edited_cases(), &mut faults);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Applies the manifests in the client's own namespace, and gives the stored objects.
fn apply_all(
    cluster: &ControlPlane,
    client: &str,
    cases: &[Case],
    faults: &mut Vec<String>,
) -> Vec<Value> {
    let manifests: Vec<_> = cases.iter().map(|(manifest, ..)| manifest.clone()).collect();
    let namespace = format!("--namespace={client}");
    let flags = [&*namespace, &format!("--server-side={}", client.ends_with("server-side"))];
    let outcome = if client.starts_with("helm") {
        release(cluster, "cases", &manifests, &flags)
    } else {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": manifests});
        Outcome::of(
            cluster.kubectl().args(["apply", "--filename=-"]).args(flags),
            &list.to_string(),
        )
    };
    if !outcome.succeeded {
        faults.push(format!("{client}: {}", outcome.stderr));
    }
    let listed = succeed(cluster.kubectl().args(["get", KINDS, "--output=json", &namespace]));
    let listed: Value = serde_json::from_str(&listed).unwrap();
    let stored = cases.iter().map(|(manifest, pointer, expected)| {
        let identity = |it: &Value| [it["kind"].clone(), it["metadata"]["name"].clone()];
        let mut items = listed["items"].as_array().unwrap().iter();
        let stored = items.find(|it| identity(it) == identity(manifest)).unwrap_or(&Value::Null);
        let found = stored.pointer(pointer).unwrap_or(&Value::Null);
        if found != expected {
            faults.push(format!(
                "{client}: {pointer} of {} is {found}",
                manifest["metadata"]["name"]
            ));
        }
        stored.clone()
    });
    stored.collect()
}
