//! What a RuntimeClass, a priority and the autoscalers' annotations change about a pod.

use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::Value;

use crate::support::*;

const UNSCHEDULABLE: &str = "pods-unschedulable";
const BLOCKED: &str = "scale-down-blocked";

fn sandboxed(kind: &str) -> Value {
    workload(kind, "web").pod("spec/runtimeClassName", "sandbox")
}

fn runtime_class() -> Value {
    object("node.k8s.io/v1", "RuntimeClass", "sandbox")
}

fn tainted() -> Value {
    node("n1", "a").with("/spec/taints", "[{key: sandbox, effect: NoSchedule}]")
}

fn stored(pod: Value) -> Value {
    pod.with("/metadata/uid", "a").with("/metadata/resourceVersion", "'1'")
}

#[test]
fn a_runtime_class_lends_its_tolerations() {
    let tolerant =
        runtime_class().with("/scheduling/tolerations", "[{key: sandbox, operator: Exists}]");
    world([sandboxed("Deployment"), tainted(), tolerant.clone()]).is_silent(UNSCHEDULABLE);
    world([deployment("web", 1), tainted(), tolerant]).says(UNSCHEDULABLE, Error, "taint");
    world([sandboxed("Deployment"), tainted(), runtime_class()]).says(
        UNSCHEDULABLE,
        Error,
        "taint",
    );
}

#[test]
fn no_error_rests_on_taints_while_the_class_is_not_in_view() {
    world([sandboxed("Deployment"), tainted()]).is_silent(UNSCHEDULABLE);
    world([sandboxed("Deployment").requests("5", "1Gi"), tainted()]).says(
        UNSCHEDULABLE,
        Error,
        "5 of cpu",
    );
    // A stored Pod already has every toleration that it will get.
    world([stored(sandboxed("Pod")), tainted()]).says(UNSCHEDULABLE, Error, "taint");
}

#[test]
fn a_classs_selector_and_overhead_count_from_rule_set_2() {
    let picky = runtime_class().with("/scheduling/nodeSelector", "{runtime: kata}");
    let heavy = runtime_class().with("/overhead/podFixed", "{cpu: 250m}");
    for (class, text) in [(picky, "node selector"), (heavy.clone(), "4250m of cpu")] {
        let with = |cpu| {
            world([sandboxed("Deployment").requests(cpu, "1Gi"), node("n1", "a"), class.clone()])
        };
        with("4").says(UNSCHEDULABLE, Note, text);
        with("4").config("ruleset: 2").says(UNSCHEDULABLE, Error, text);
        assert_eq!(with("5").severities(UNSCHEDULABLE), [Error]);
    }
    let stated = sandboxed("Pod").requests("3750m", "1Gi").pod("spec/overhead", "{cpu: 250m}");
    world([stated, node("n1", "a"), heavy]).is_silent(UNSCHEDULABLE);
}

fn annotated(kind: &str, annotation: &str) -> Value {
    workload(kind, "web").pod("metadata/annotations", &format!("{{{annotation}}}"))
}

const UNSAFE: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'";
const UNDISRUPTED: &str = "karpenter.sh/do-not-disrupt: 'true'";

#[test]
fn only_karpenter_keeps_a_node_for_a_daemon_set() {
    world([annotated("DaemonSet", UNSAFE)]).is_silent(BLOCKED);
    let agent = || world([annotated("DaemonSet", UNDISRUPTED)]);
    agent().says(BLOCKED, Note, "never leave their nodes");
    agent().config("ruleset: 2").says(BLOCKED, Warning, "never leave their nodes");
    assert_eq!(agent().fixed(BLOCKED), annotated("DaemonSet", ""));
    let pinned = node("n1", "a").with("/metadata/annotations", &format!("{{{UNDISRUPTED}}}"));
    world([pinned]).says(BLOCKED, Note, "Karpenter neither consolidates this node");
}

#[test]
fn pods_of_priority_below_minus_ten_hold_no_node() {
    let class =
        |value| object("scheduling.k8s.io/v1", "PriorityClass", "spare").with("/value", value);
    let spare =
        |annotation| annotated("Deployment", annotation).pod("spec/priorityClassName", "spare");
    world([spare(UNSAFE), class("-11")]).is_silent(BLOCKED);
    world([spare(UNSAFE), class("-10")]).says(BLOCKED, Warning, "safe-to-evict");
    world([spare(UNSAFE)]).says(BLOCKED, Warning, "safe-to-evict");
    world([spare(UNDISRUPTED), class("-11")]).says(BLOCKED, Warning, "Karpenter");
    let default = || class("-11").with("/globalDefault", "true");
    world([annotated("Deployment", UNSAFE), default()]).is_silent(BLOCKED);
    world([annotated("Deployment", UNSAFE), class("-11")]).says(BLOCKED, Warning, "safe-to-evict");
    let live = |priority| stored(workload("Pod", "web")).pod("spec/priority", priority);
    world([live("-100")]).is_silent(BLOCKED);
    world([live("0"), default()]).says(BLOCKED, Note, "no built-in controller");
    let large = spare("").requests("3", "1Gi");
    world([large, class("-11"), node("n1", "a")]).is_silent("requests-pin-node");
}

#[test]
fn on_completion_comes_before_the_controller_check_from_1_36() {
    let awaited =
        |kind| annotated(kind, "cluster-autoscaler.kubernetes.io/safe-to-evict: on-completion");
    let task = || world([awaited("Pod").pod("spec/restartPolicy", "Never")]);
    task().config("kubeVersion: '1.35'").says(BLOCKED, Note, "no built-in controller");
    task().config("kubeVersion: '1.36'").is_silent(BLOCKED);
    let web = || world([awaited("Deployment")]);
    web().config("{kubeVersion: '1.35', ruleset: 2}").is_silent(BLOCKED);
    web().config("kubeVersion: '1.36'").says(BLOCKED, Note, "never finish");
    web().config("{kubeVersion: '1.36', ruleset: 2}").says(BLOCKED, Warning, "never finish");
}
