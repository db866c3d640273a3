//! `lint`, `simulate` and `triage` with `--cluster`, against a real control plane on loopback.

mod fairness;
mod incidents;
mod reading;
mod stuck;
mod upgrade;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use seaworthy_builders::{With, budget, deployment};
use seaworthy_tests::control_plane::{
    ControlPlane, has_condition, one_at_a_time, succeed, wait_until,
};
use seaworthy_tests::programs::{linter, workspace_dir};
use serde_json::{Value, json};

/// Applies the manual's role as it is written there, and gives a kubeconfig that has nothing more.
fn reader(cluster: &ControlPlane) -> PathBuf {
    let manual = fs::read_to_string(workspace_dir().join("docs/cluster.md")).expect("the manual");
    let mut blocks = manual.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next());
    cluster.apply(
        blocks.find(|block| block.contains("kind: ClusterRole\n")).expect("the manual has a role"),
    );
    wait_for_permission(cluster, "default:seaworthy", "default");
    cluster.kubeconfig_for("default", "seaworthy")
}

fn wait_for_permission(cluster: &ControlPlane, account: &str, namespace: &str) {
    let question = ["auth", "can-i", "list", "pods", "-n", namespace, "--as"];
    wait_until("the role to take effect", || {
        let answer = cluster
            .kubectl()
            .args(question)
            .arg(format!("system:serviceaccount:{account}"))
            .output();
        answer.is_ok_and(|answer| answer.status.success())
    });
}

struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the program runs");
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    #[track_caller]
    fn assert_trouble(&self, expected: &str) {
        assert!(
            self.code == Some(2) && self.stderr.contains(expected),
            "{:?}: {}{}",
            self.code,
            self.stdout,
            self.stderr
        );
    }
}

/// Runs in the kubeconfig's folder, where the tests keep their files.
fn seaworthy(kubeconfig: &Path, arguments: &[&str]) -> Run {
    let mut command = linter();
    command.current_dir(kubeconfig.parent().expect("a folder")).env("KUBECONFIG", kubeconfig);
    Run::of(command.args(arguments).args(["--cluster", "--request-timeout", "2m"]))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A line `ID Kind/name pointer` for each finding or culprit. `id` is the field that holds the ID.
fn traces(list: &Value, id: &str) -> Vec<String> {
    let trace = |item: &Value| {
        let object = &item["object"];
        format!(
            "{} {}/{} {}",
            text(&item[id]),
            text(&object["kind"]),
            text(&object["name"]),
            text(&item["pointer"])
        )
    };
    items(list).map(trace).collect()
}

#[track_caller]
fn assert_mentions(value: &Value, parts: &[&str]) {
    for part in parts {
        assert!(value.to_string().contains(part), "{part:?} is missing from {value:#}");
    }
}

/// A Deployment whose requests and limit leave the rules nothing to warn of.
fn sized_deployment(name: &str, replicas: u32) -> Value {
    deployment(name, replicas)
        .requests("100m", "128Mi")
        .container("resources/limits/memory", "128Mi")
}

fn annotated(mut deployment: Value, key: &str, value: &str) -> Value {
    deployment["spec"]["template"]["metadata"]["annotations"][key] = value.into();
    deployment
}

fn spread_over(mut deployment: Value, key: &str) -> Value {
    let selector = deployment["spec"]["selector"].clone();
    deployment["spec"]["template"]["spec"]["topologySpreadConstraints"] = json!([{"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}]);
    deployment
}

fn apply(cluster: &ControlPlane, objects: &[Value]) {
    cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
}

fn kubectl(cluster: &ControlPlane, arguments: &[&str]) -> String {
    succeed(cluster.kubectl().args(arguments))
}

fn pods(cluster: &ControlPlane, app: &str) -> Vec<Value> {
    cluster.api().items(&format!("/api/v1/namespaces/default/pods?labelSelector=app%3D{app}"))
}

/// Waits until the app has exactly these numbers of Ready pods and of pods that the scheduler refused.
fn wait_for_pods(cluster: &ControlPlane, app: &str, ready: usize, refused: usize) {
    wait_until(&format!("{ready} ready and {refused} refused pods of {app}"), || {
        let pods = pods(cluster, app);
        let with =
            |kind, status| pods.iter().filter(|pod| has_condition(pod, kind, status)).count();
        (pods.len(), with("Ready", "True"), with("PodScheduled", "False"))
            == (ready + refused, ready, refused)
    });
}

fn wait_for_budget(cluster: &ControlPlane, name: &str, healthy: u64, expected: u64) {
    wait_until(&format!("budget {name} to count {healthy} of {expected}"), || {
        let budget = cluster
            .api()
            .get(&format!("/apis/policy/v1/namespaces/default/poddisruptionbudgets/{name}"));
        let status = &budget["status"];
        status["currentHealthy"] == healthy
            && status["expectedPods"] == expected
            && status["observedGeneration"] == budget["metadata"]["generation"]
    });
}

/// Runs a drain that must be refused, and gives kubectl's first complaint about a pod.
fn refused_drain(cluster: &ControlPlane, node: &str, app: &str) -> String {
    let mut complaint = None;
    wait_until("kubectl drain to be refused", || {
        let drain = Run::of(
            cluster
                .kubectl()
                .args(["drain", node, "--timeout=1s", "--pod-selector"])
                .arg(format!("app={app}")),
        );
        assert_ne!(drain.code, Some(0), "the drain went through");
        let mut refusals = drain.stderr.lines().filter(|line| line.contains("isruption"));
        complaint = refusals.next().map(str::to_owned);
        complaint.is_some()
    });
    complaint.unwrap_or_default()
}
