//! `triage --cluster` traces each kind of trouble to an object and a field, under the manual's role.

use std::fs;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use seaworthy_tests::control_plane::{ControlPlane, has_condition, wait_until};
use serde_json::{Value, json};

use crate::*;

#[test]
#[ignore = "needs a control plane"]
fn each_kind_of_trouble_is_traced_to_its_object_and_field() {
    let _lock = one_at_a_time();
    let cluster = ControlPlane::start();
    cluster.add_nodes(3, 1, "4", "16Gi");
    let kubeconfig = reader(&cluster);
    let calm = seaworthy(&kubeconfig, &["triage"]);
    assert_eq!(
        (calm.code, calm.stdout.as_str(), calm.stderr.as_str()),
        (Some(0), "no culprits found\n", "")
    );

    a_held_node(&cluster, &kubeconfig);
    a_drain_stuck_on_a_crash_loop(&cluster, &kubeconfig);
    a_drain_stuck_on_a_zero_budget(&cluster, &kubeconfig);
    a_drain_failing_on_two_budgets(&cluster, &kubeconfig);
    a_pod_pending_on_spread(&cluster, &kubeconfig);
    pulls_and_memory(&cluster, &kubeconfig);

    let answer = seaworthy(&kubeconfig, &["triage", "--format=json"]);
    let mut order: Vec<_> = items(&answer.json()["culprits"])
        .map(|culprit| text(&culprit["cause"]).to_owned())
        .collect();
    order.retain(|cause| !cause.starts_with("no.scale.down"));
    assert_eq!(
        order,
        [
            "eviction-budget",
            "eviction-two-budgets",
            "scheduling-spread",
            "registry-rate-limit",
            "oom-killed",
            "crash-loop"
        ]
    );
    assert_eq!(answer.code, Some(1));
    assert_eq!(
        seaworthy(&kubeconfig, &["triage", "-n", "kube-public"]).stdout,
        "no culprits found\n"
    );
    let printed = seaworthy(&kubeconfig, &["triage"]).stdout;
    assert!(
        printed.contains("PodDisruptionBudget default/strict\n  field       spec.minAvailable\n"),
        "{printed}"
    );
}

/// The culprit whose line from [`traces`] is `trace`, or else all the culprits.
pub(crate) fn find(kubeconfig: &Path, trace: &str) -> Result<Value, Value> {
    let culprits = seaworthy(kubeconfig, &["triage", "--format=json"]).json()["culprits"].take();
    let position = traces(&culprits, "cause").iter().position(|found| found == trace);
    position.map(|at| culprits[at].clone()).ok_or(culprits)
}

#[track_caller]
fn culprit(kubeconfig: &Path, trace: &str) -> Value {
    find(kubeconfig, trace).unwrap_or_else(|culprits| panic!("{trace} is not among {culprits:#}"))
}

fn cause_of(kubeconfig: &Path, message: &str) -> Value {
    seaworthy(kubeconfig, &["triage", message, "--format=json"]).json()["causes"][0]["id"].take()
}

fn on_node(mut deployment: Value, node: &str) -> Value {
    deployment["spec"]["template"]["spec"]["nodeSelector"] =
        json!({"kubernetes.io/hostname": node});
    deployment
}

fn a_held_node(cluster: &ControlPlane, kubeconfig: &Path) {
    apply(
        cluster,
        &[annotated(
            sized_deployment("pinned", 1),
            "cluster-autoscaler.kubernetes.io/safe-to-evict",
            "false",
        )],
    );
    wait_for_pods(cluster, "pinned", 1, 0);
    let trace = "no.scale.down.node.pod.not.safe.to.evict.annotation Deployment/pinned \
                 /spec/template/metadata/annotations/cluster-autoscaler.kubernetes.io~1safe-to-evict";
    assert_mentions(
        &culprit(kubeconfig, trace),
        &[text(&pods(cluster, "pinned")[0]["spec"]["nodeName"]), "note"],
    );
}

fn a_drain_stuck_on_a_crash_loop(cluster: &ControlPlane, kubeconfig: &Path) {
    let flaky =
        annotated(on_node(sized_deployment("flaky", 3), "node-b1"), "standin/crashloop", "true");
    apply(cluster, &[flaky, budget("flaky", "maxUnavailable: 1")]);
    wait_until("three crash loops", || {
        pods(cluster, "flaky").iter().filter(|pod| has_condition(pod, "Ready", "False")).count()
            == 3
    });
    wait_for_budget(cluster, "flaky", 0, 3);
    assert_eq!(
        cause_of(kubeconfig, &refused_drain(cluster, "node-b1", "flaky")),
        "eviction-budget"
    );

    let trace = "eviction-budget PodDisruptionBudget/flaky /spec/unhealthyPodEvictionPolicy";
    let found = culprit(kubeconfig, trace);
    let pod = format!(
        "pod {} on node-b1 is in CrashLoopBackOff",
        text(&pods(cluster, "flaky")[0]["metadata"]["name"])
    );
    assert_mentions(
        &found,
        &["needs 2 of 3 pods healthy and has 0", &pod, "Deployment flaky", "AlwaysAllow"],
    );
    assert_eq!(found["severity"], "error");

    // The same live pods are lint's evidence that the app is flaky.
    let findings =
        seaworthy(kubeconfig, &["lint", "--format=json", "--select=pdb-unhealthy-pods-stuck"])
            .json()["findings"]
            .take();
    assert_eq!(
        (&findings[0]["severity"], &findings[1]),
        (&json!("warning"), &Value::Null),
        "{findings:#}"
    );

    // The fix that triage gave does free the pods.
    apply(
        cluster,
        &[budget("flaky", "maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow")],
    );
    wait_for_budget(cluster, "flaky", 0, 3);
    assert!(find(kubeconfig, trace).is_err());
    let path = format!(
        "/api/v1/namespaces/default/pods/{}/eviction?dryRun=All",
        text(&pods(cluster, "flaky")[0]["metadata"]["name"])
    );
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pods(cluster, "flaky")[0]["metadata"]["name"]}});
    assert_eq!(cluster.api().call("POST", &path, Some(&eviction)).expect("an answer").status, 201);
    kubectl(cluster, &["uncordon", "node-b1"]);
}

fn a_drain_stuck_on_a_zero_budget(cluster: &ControlPlane, kubeconfig: &Path) {
    apply(
        cluster,
        &[on_node(sized_deployment("strict", 3), "node-a1"), budget("strict", "minAvailable: 80%")],
    );
    wait_for_budget(cluster, "strict", 3, 3);
    let trace = "eviction-budget PodDisruptionBudget/strict /spec/minAvailable";
    assert_eq!(culprit(kubeconfig, trace)["severity"], "warning");

    assert_eq!(
        cause_of(kubeconfig, &refused_drain(cluster, "node-a1", "strict")),
        "eviction-budget"
    );
    let found = culprit(kubeconfig, trace);
    assert_mentions(
        &found,
        &["minAvailable 80% needs 3 of 3 pods healthy", "on node-a1", "maxUnavailable: 1"],
    );
    assert_eq!(found["severity"], "error");

    // This 429 carries flow control's headers too, and must not be blamed on it.
    let log = cluster.dir().join("drain.log");
    wait_until("kubectl to log a refusal", || {
        let drain = ["drain", "node-a1", "--pod-selector=app=strict", "--timeout=1s", "-v=8"];
        let dump = Run::of(cluster.kubectl().args(drain)).stderr;
        fs::write(&log, &dump).expect("the log can be written");
        dump.contains("will retry after")
            && dump.matches("429 Too Many").count() == dump.matches("will retry after").count()
    });
    let answer = Run::of(
        linter().args(["triage", "--format=json"]).stdin(fs::File::open(log).expect("the log")),
    )
    .json();
    assert_eq!(answer["causes"][0]["id"], "eviction-budget");
    assert!(items(&answer["causes"]).all(|cause| cause["id"] != "apf-rejected"), "{answer:#}");
}

fn a_drain_failing_on_two_budgets(cluster: &ControlPlane, kubeconfig: &Path) {
    let budgets = ["twice-a", "twice-b"]
        .map(|name| budget("twice", "maxUnavailable: 1").with("/metadata/name", name));
    apply(cluster, &[on_node(sized_deployment("twice", 2), "node-c1")]);
    apply(cluster, &budgets);
    wait_for_pods(cluster, "twice", 2, 0);
    assert_eq!(
        cause_of(kubeconfig, &refused_drain(cluster, "node-c1", "twice")),
        "eviction-two-budgets"
    );
    kubectl(cluster, &["uncordon", "node-c1"]);
    let found =
        culprit(kubeconfig, "eviction-two-budgets PodDisruptionBudget/twice-a /spec/selector");
    assert_mentions(&found, &["twice-a and twice-b"]);
}

/// An earlier step left node-a1 cordoned, and it is the only node of zone-a.
fn a_pod_pending_on_spread(cluster: &ControlPlane, kubeconfig: &Path) {
    apply(cluster, &[spread_over(sized_deployment("spread", 4), "topology.kubernetes.io/zone")]);
    wait_for_pods(cluster, "spread", 2, 2);
    let found = culprit(
        kubeconfig,
        "scheduling-spread Deployment/spread /spec/template/spec/topologySpreadConstraints/0",
    );
    assert_mentions(
        &found,
        &["2 pods Pending", "zone-a 0", "zone-b 1", "zone-c 1", "nodeTaintsPolicy"],
    );
}

/// No kubelet runs, so the test writes the statuses and the event that one would.
fn pulls_and_memory(cluster: &ControlPlane, kubeconfig: &Path) {
    let ago = |seconds| format!("{:.0}", Timestamp::now() - SignedDuration::from_secs(seconds));
    let killed = |started, finished| json!({"terminated": {"reason": "OOMKilled", "exitCode": 137, "startedAt": started, "finishedAt": finished}});
    let waiting = |reason| json!({"waiting": {"reason": reason}});
    let long_ago = "2024-01-01T00:00:";
    let states = [
        ("pull", waiting("ImagePullBackOff"), json!({})),
        (
            "hungry",
            waiting("CrashLoopBackOff"),
            killed(format!("{long_ago}00Z"), format!("{long_ago}12Z")),
        ),
        ("recovered", json!({"running": {"startedAt": ago(7200)}}), killed(ago(7300), ago(7201))),
    ];
    for (app, state, last) in states {
        apply(cluster, &[annotated(sized_deployment(app, 1), "standin/manual", "true")]);
        wait_until("a bound pod", || {
            pods(cluster, app).first().is_some_and(|pod| pod["spec"]["nodeName"].is_string())
        });
        let status = json!({"name": "app", "image": "app", "imageID": "", "ready": false, "restartCount": 1, "state": state, "lastState": last});
        let path = format!(
            "/api/v1/namespaces/default/pods/{}/status",
            text(&pods(cluster, app)[0]["metadata"]["name"])
        );
        cluster.api().patch(&path, &json!({"status": {"containerStatuses": [status]}}));
    }
    let image = "Deployment/pull /spec/template/spec/containers/0/image";
    culprit(kubeconfig, &format!("image-pull-failing {image}"));
    let event = json!({
        "metadata": {"name": "pull"}, "reason": "Failed",
        "involvedObject": {"kind": "Pod", "namespace": "default", "name": pods(cluster, "pull")[0]["metadata"]["name"]},
        "message": "Failed to pull image \"registry.example/pull:1.4\": toomanyrequests: Rate exceeded",
    });
    cluster.api().create("/api/v1/namespaces/default/events", &event);
    assert_mentions(
        &culprit(kubeconfig, &format!("registry-rate-limit {image}")),
        &["Rate exceeded", "pull secret"],
    );

    let limit = "/spec/template/spec/containers/0/resources/limits/memory";
    let found = culprit(kubeconfig, &format!("oom-killed Deployment/hungry {limit}"));
    assert_mentions(&found, &["12s after it started", "128Mi", "startup peak"]);
    assert!(find(kubeconfig, &format!("oom-killed Deployment/recovered {limit}")).is_err());
}
