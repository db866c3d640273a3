//! What a RuntimeClass and a priority change about a simulated pod.

use seaworthy_policies::simulate::Event;

use crate::support::*;

const SANDBOXED: &str = "runtimeClassName: sandbox";

fn runtime_class(fields: &str) -> String {
    format!("apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {{name: sandbox}}\n{fields}")
}

#[test]
fn a_runtime_class_lends_its_tolerations_except_to_a_daemon_set() {
    let tainted =
        Cluster::default().with(node("a1", "", "taints: [{key: sandbox, effect: NoSchedule}]"));
    let tolerant =
        || runtime_class("scheduling: {tolerations: [{key: sandbox, operator: Exists}]}");
    let web = tainted.with(deployment("web", 2, SANDBOXED));
    let report = web
        .clone()
        .with(tolerant())
        .with(workload("DaemonSet", "agent", "", SANDBOXED))
        .play(Event::Apply);
    assert_eq!(result(&report), "schedules 0");
    assert_eq!([counts(&report.after, "web"), counts(&report.after, "agent")], [[2], [0]]);

    let unknown = web.play(Event::Apply);
    assert_eq!(result(&unknown), "pending 2");
    assert_says(&unknown.assumptions.join("\n"), "A RuntimeClass that is not given");
}

#[test]
fn a_live_pod_shows_what_a_class_that_is_not_in_view_adds() {
    let owner = "uid: a, resourceVersion: '1', labels: {app: web, pod-template-hash: a}, \
                 ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-a, controller: true}]";
    let admitted = format!("{SANDBOXED}, tolerations: [{{key: sandbox, operator: Exists}}]");
    let report = Cluster::default()
        .with(node("a1", "", "taints: [{key: sandbox, effect: NoSchedule}]"))
        .with(deployment("web", 1, SANDBOXED))
        .with(pod("web-a-1", "a1", owner, &admitted))
        .rollout("web");
    assert_eq!(result(&report), "completes 0");
}

#[test]
fn a_runtime_class_narrows_the_nodes_and_takes_room() {
    let nodes = || Cluster::of(&["a1"]).with(node("b1", "runtime: kata", ""));
    let picky = nodes().with(runtime_class("scheduling: {nodeSelector: {runtime: kata}}"));
    let report = picky.with(deployment("web", 4, SANDBOXED)).play(Event::Apply);
    assert_eq!(counts(&report.after, "web"), [0, 4]);

    let web = nodes().with(deployment("web", 4, &format!("{}, {SANDBOXED}", requests("2", "1Gi"))));
    assert_eq!(result(&web.clone().with(runtime_class("")).play(Event::Apply)), "schedules 0");
    let heavy = web.with(runtime_class("overhead: {podFixed: {cpu: 250m}}"));
    assert_eq!(result(&heavy.play(Event::Apply)), "pending 2");
}

#[test]
fn a_daemon_set_makes_pods_even_for_the_nodes_that_its_runtime_class_rules_out() {
    let report = Cluster::of(&["a1"])
        .with(node("b1", "runtime: kata", ""))
        .with(runtime_class("scheduling: {nodeSelector: {runtime: kata}}"))
        .with(workload("DaemonSet", "agent", "", SANDBOXED))
        .rollout("agent");
    assert_eq!(result(&report), "stalls 1");
}

#[test]
fn an_expendable_pod_neither_holds_nor_fills_a_node() {
    let verdict = |priority: i32, cpu| {
        let class = format!(
            "apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {{name: spare}}\nvalue: {priority}"
        );
        let spec = format!("{}, priorityClassName: spare", requests(cpu, "1Gi"));
        let cluster = Cluster::of(&["a1"]).with(class).with(pod("spare", "a1", "", &spec));
        let node = cluster.play(Event::ScaleDown).nodes.remove(0);
        (node.removable, node.utilization)
    };
    assert_eq!(verdict(-11, "3"), (true, 0.0));
    assert_eq!(verdict(-10, "3"), (false, 0.75));
    assert_eq!(verdict(-10, "1"), (false, 0.25));
}

#[test]
fn the_autoscaler_waits_for_a_pod_that_will_complete() {
    let message = |version: &str, policy: &str| {
        let awaited =
            "annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: on-completion}";
        let task = pod("task", "a1", awaited, &format!("restartPolicy: {policy}"));
        let cluster =
            Cluster::of(&["a1"]).with(task).configured(&format!("kubeVersion: '{version}'"));
        cluster.play(Event::ScaleDown).nodes.remove(0).message
    };
    assert_says(&message("1.35", "Never"), "no ReplicaSet");
    assert_eq!(message("1.36", "Never"), "removable once pod task ends");
    assert_says(&message("1.36", "Always"), "never ends");
}
