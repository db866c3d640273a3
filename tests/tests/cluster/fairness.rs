//! A real 429 from API Priority and Fairness, made by a short burst at the test's own API server.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use seaworthy_tests::control_plane::{
    Api, ControlPlane, Options, Reply, TIMEOUT, has_condition, wait_until,
};
use serde_json::{Value, json};

use crate::*;

const FLOW_CONTROL: &str = "/apis/flowcontrol.apiserver.k8s.io/v1";
/// A list that occupies a seat of its priority level without using CPU: the server waits three
/// seconds for a resource version that never comes.
const SLOW_LIST: &str =
    "/api/v1/pods?resourceVersion=999999999999&resourceVersionMatch=NotOlderThan";
const CALLERS: usize = 3;

#[test]
#[ignore = "needs a control plane"]
fn a_rejecting_level_is_named() {
    let _lock = one_at_a_time();
    // The server has so few seats in all that a priority level with one share gets exactly one.
    let flags = ["--max-requests-inflight=100", "--max-mutating-requests-inflight=50"]
        .map(String::from)
        .into();
    let cluster = ControlPlane::start_with(Options {
        api_server_only: true,
        api_server_flags: flags,
        api_server: None,
    });
    let kubeconfig = reader(&cluster);
    let noisy = client_with_one_seat(&cluster, "noisy", json!({"type": "Reject"}));
    let queuing = json!({"queues": 1, "handSize": 1, "queueLengthLimit": 1});
    let queued =
        client_with_one_seat(&cluster, "queued", json!({"type": "Queue", "queuing": queuing}));

    let rejection = during_burst(&[&noisy], |rejection| {
        let mut level = Value::Null;
        wait_until("triage to catch the seat taken", || {
            level = wait_for_rejecting(&kubeconfig, 1)[0].take();
            level
                .to_string()
                .contains("calling now: system:serviceaccount:default:noisy list /api/v1/pods")
        });
        let level = &level;
        assert_eq!(
            traces(&json!([level]), "cause"),
            [
                "apf-rejected PriorityLevelConfiguration/noisy-level /spec/limited/limitResponse/type"
            ]
        );
        assert_mentions(
            level,
            &[
                "schema noisy-schema (ServiceAccount default/noisy)",
                "concurrency-limit",
                "executing",
            ],
        );
        assert_mentions(&level["fix"], &["points at its clients"]);
        rejection
    });

    let headers = rejection
        .headers
        .iter()
        .map(|(name, value)| format!("{name}: {}\n", value.to_str().unwrap()));
    let pasted = format!(
        "HTTP/1.1 429 Too Many Requests\n{}\n{}",
        headers.collect::<String>(),
        rejection.text
    );
    let run = seaworthy(
        &kubeconfig,
        &["triage", &pasted, "--format=json", "--service-account=default/noisy"],
    );
    let answer = run.json();
    assert_eq!((run.code, run.stderr.as_str()), (Some(1), ""));
    assert_eq!(
        (&answer["causes"][0]["id"], &answer["causes"][1]),
        (&json!("apf-rejected"), &Value::Null)
    );
    assert_eq!(answer["culprits"][0]["object"]["name"], "noisy-level");
    let mut named: Vec<_> =
        items(&answer["uids"]).map(|uid| text(&uid["object"]["name"])).collect();
    named.sort_unstable();
    assert_eq!(named, ["noisy-level", "noisy-schema"]);
    assert_eq!(
        items(&answer["serviceAccounts"][0]["flows"]).last().unwrap()["schema"],
        "noisy-schema"
    );
    let printed = seaworthy(&kubeconfig, &["triage", &pasted]).stdout;
    assert!(printed.contains(" is PriorityLevelConfiguration noisy-level\n"), "{printed}");

    during_burst(&[&noisy, &queued], |_| {
        let levels = wait_for_rejecting(&kubeconfig, 2);
        assert_mentions(&levels[0]["fix"], &["at once", "control plane's capacity"]);
        assert_mentions(
            &levels,
            &["queued-level", "queue-full", "/spec/limited/limitResponse/queuing/queueLengthLimit"],
        );
    });
    accounts_land_where_the_server_puts_them(&cluster, &kubeconfig);
}

fn schema(
    cluster: &ControlPlane,
    name: &str,
    account: &str,
    level: &str,
    resource: &str,
    dangling: &str,
) {
    let subject = json!({"kind": "ServiceAccount", "serviceAccount": {"namespace": "default", "name": account}});
    let any = json!(["*"]);
    let rule = json!({
        "subjects": [subject],
        "resourceRules": [{"verbs": any, "apiGroups": any, "resources": [resource], "namespaces": any, "clusterScope": true}],
        "nonResourceRules": if resource == "*" { json!([{"verbs": any, "nonResourceURLs": any}]) } else { json!([]) },
    });
    let spec = json!({"priorityLevelConfiguration": {"name": level}, "matchingPrecedence": 500, "rules": [rule]});
    cluster.api().create(
        &format!("{FLOW_CONTROL}/flowschemas"),
        &json!({"metadata": {"name": name}, "spec": spec}),
    );
    wait_until("the schema to take effect", || {
        has_condition(
            &cluster.api().get(&format!("{FLOW_CONTROL}/flowschemas/{name}")),
            "Dangling",
            dangling,
        )
    });
}

fn account(cluster: &ControlPlane, namespace: &str, name: &str) -> Api {
    cluster.api().create(
        &format!("/api/v1/namespaces/{namespace}/serviceaccounts"),
        &json!({"metadata": {"name": name}}),
    );
    cluster.api().with_token(&cluster.token_for(namespace, name))
}

/// A ServiceAccount whose requests go to a level of their own, with one seat.
fn client_with_one_seat(cluster: &ControlPlane, name: &str, when_full: Value) -> Api {
    let limited = json!({"nominalConcurrencyShares": 1, "borrowingLimitPercent": 0, "limitResponse": when_full});
    let level = json!({"metadata": {"name": format!("{name}-level")}, "spec": {"type": "Limited", "limited": limited}});
    cluster.api().create(&format!("{FLOW_CONTROL}/prioritylevelconfigurations"), &level);
    schema(cluster, &format!("{name}-schema"), name, &format!("{name}-level"), "*", "False");
    let member = format!("--serviceaccount=default:{name}");
    kubectl(
        cluster,
        &["create", "clusterrolebinding", name, "--clusterrole=seaworthy-reader", &member],
    );
    account(cluster, "default", name)
}

/// Keeps a few requests of each client in flight while `watch` runs, and hands it the first 429.
fn during_burst<T>(clients: &[&Api], watch: impl FnOnce(Reply) -> T) -> T {
    struct StopOnDrop<'a>(&'a AtomicBool);
    impl Drop for StopOnDrop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let (stop, started) = (AtomicBool::new(false), Instant::now());
    let (sender, first) = mpsc::sync_channel(1);
    let call = |client: &Api| {
        while !stop.load(Ordering::Relaxed) && started.elapsed() < TIMEOUT {
            // A watch cache that is still starting answers 429 too, in JSON.
            if let Ok(reply) = client.call("GET", SLOW_LIST, None)
                && reply.status == 429
                && !reply.text.starts_with('{')
            {
                let _ = sender.try_send(reply);
            }
            thread::sleep(Duration::from_millis(200));
        }
    };
    thread::scope(|scope| {
        let _stop = StopOnDrop(&stop);
        for client in clients.iter().flat_map(|client| [*client; CALLERS]) {
            scope.spawn(|| call(client));
        }
        watch(first.recv_timeout(TIMEOUT).expect("the burst is rejected"))
    })
}

/// Runs triage until it reports this many priority levels as rejecting now, and gives its culprits.
/// Triage reads the server's counters twice, so a rejection must fall between the two reads.
fn wait_for_rejecting(kubeconfig: &Path, levels: usize) -> Value {
    let mut culprits = Value::Null;
    wait_until("triage to see rejections as they happen", || {
        culprits = seaworthy(kubeconfig, &["triage", "--format=json"]).json()["culprits"].take();
        items(&culprits).filter(|culprit| culprit["severity"] == "error").count() == levels
    });
    culprits
}

fn accounts_land_where_the_server_puts_them(cluster: &ControlPlane, kubeconfig: &Path) {
    schema(cluster, "a-dangling", "picky", "no-such-level", "*", "True");
    schema(cluster, "b-pods-only", "picky", "workload-high", "pods", "False");
    for (namespace, name, expected) in [
        ("default", "plain", &["service-accounts"][..]),
        ("default", "picky", &["b-pods-only", "service-accounts"]),
        ("kube-system", "helper", &["kube-system-service-accounts"]),
    ] {
        let client = account(cluster, namespace, name);
        let user = format!("system:serviceaccount:{namespace}:{name}");
        let answer = seaworthy(
            kubeconfig,
            &["triage", &format!("User \"{user}\" was throttled"), "--format=json"],
        )
        .json();
        let flows =
            items(&answer["serviceAccounts"][0]["flows"]).filter(|flow| flow["dangling"] == false);
        let schemas: Vec<_> = flows.map(|flow| text(&flow["schema"])).collect();
        assert!(schemas.ends_with(expected), "{user}: {schemas:?}");

        let uid = &cluster
            .api()
            .get(&format!("{FLOW_CONTROL}/flowschemas/{}", schemas[schemas.len() - 1]))["metadata"]
            ["uid"];
        let reply = client.call("GET", "/version", None).expect("an answer");
        assert_eq!(reply.headers["x-kubernetes-pf-flowschema-uid"], text(uid), "{user}");
    }
}
