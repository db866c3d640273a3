use seaworthy_policies::simulate::{Event, NodeVerdict, Outcome};

use crate::support::*;

const PREFIX: &str = "cluster-autoscaler.kubernetes.io";

/// The outcome, and the verdict on `a1`.
fn judge(cluster: &Cluster) -> (Outcome, NodeVerdict) {
    let mut report = cluster.play(Event::ScaleDown);
    (report.outcome, report.nodes.remove(0))
}

fn reason(cluster: &Cluster) -> String {
    let (outcome, verdict) = judge(cluster);
    assert_eq!(verdict.removable, verdict.reason.is_none());
    format!("{outcome} {}", verdict.reason.unwrap_or("-").trim_start_matches("no.scale.down.node."))
}

fn two() -> Cluster {
    Cluster::of(&["a1", "b1"])
}

fn annotated(annotation: &str, pod: &str) -> String {
    let metadata = format!("template: {{metadata: {{annotations: {{{PREFIX}/{annotation}}}, ");
    deployment("web", 2, pod).replace("template: {metadata: {", &metadata)
}

#[test]
fn utilization_is_the_larger_of_cpu_and_memory() {
    let node = node("a1", "", "").replace("16Gi", "16G");
    let loaded = |cpu, memory| {
        Cluster::default().with(&node).with(pod("tool", "a1", "", &requests(cpu, memory)))
    };
    let (outcome, verdict) = judge(&loaded("500m", "10G"));
    assert_eq!(
        (outcome, verdict.utilization, verdict.removable, verdict.reason),
        (Outcome::Completes, 0.625, false, None)
    );
    assert_eq!(judge(&loaded("3", "1G")).1.utilization, 0.75);
    assert_eq!(judge(&loaded("2", "1G")).0, Outcome::Blocked);
    let lenient =
        loaded("500m", "10G").configured("simulate: {scaleDown: {utilizationThreshold: 0.7}}");
    assert_eq!(judge(&lenient).1.pod.as_deref(), Some("default/tool"));
}

#[test]
fn a_node_with_gpus_is_judged_by_them_alone() {
    let node = node("a1", "", "").replace("pods: 110", "nvidia.com/gpu: 4");
    let training = "containers: [{name: app, resources: {limits: {cpu: 4, nvidia.com/gpu: 1}}}]";
    assert_eq!(
        judge(&Cluster::default().with(node).with(pod("tool", "a1", "", training))).1.utilization,
        0.25
    );
}

#[test]
fn each_kind_of_pod_that_holds_a_node_has_its_reason() {
    let orphan =
        "ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: gone, controller: true}]";
    let system = deployment("web", 2, "").replace("name: web", "name: web, namespace: kube-system");
    let scratch = "volumes: [{name: scratch, emptyDir: {}}]";
    for (document, expected) in [
        (deployment("web", 2, ""), "completes -"),
        (workload("DaemonSet", "agent", "", scratch), "completes -"),
        (deployment("web", 2, &apart("web")), "blocked no.place.to.move.pods"),
        (pod("tool", "a1", "", ""), "blocked pod.not.backed.by.controller"),
        (pod("tool", "a1", orphan, ""), "blocked pod.controller.not.found"),
        (deployment("web", 2, scratch), "blocked pod.has.local.storage"),
        (annotated("safe-to-evict: 'true'", scratch), "completes -"),
        (annotated("safe-to-evict: 'false'", ""), "blocked pod.not.safe.to.evict.annotation"),
        (system, "blocked pod.kube.system.unmovable"),
    ] {
        assert_eq!(reason(&two().with(&document)), expected, "{document}");
    }
    let guarded = |spec| reason(&two().with(deployment("web", 2, "")).with(budget("web", spec)));
    assert_eq!(
        ["minAvailable: 2", "minAvailable: 1"].map(guarded),
        ["blocked pod.not.enough.pdb", "completes -"]
    );
    let gke = two()
        .with(deployment("web", 2, scratch))
        .configured("simulate: {scaleDown: {flavor: gke}}");
    assert_eq!(reason(&gke), "completes -");
}

#[test]
fn a_nodes_pods_must_fit_elsewhere_together() {
    let load = pod("load", "b1", "", &requests("2500m", "1Gi"));
    let pinned =
        |replicas| deployment("web", replicas, &format!("nodeName: a1, {}", requests("1", "1Gi")));
    let verdict = |replicas| reason(&two().with(&load).with(pinned(replicas)));
    assert_eq!([1, 2].map(verdict), ["completes -", "blocked no.place.to.move.pods"]);
}

#[test]
fn settings_keep_a_node_without_blocking() {
    let exempt = node("a1", "", "").replace(
        "name: a1,",
        &format!("name: a1, annotations: {{{PREFIX}/scale-down-disabled: 'true'}},"),
    );
    assert_eq!(
        reason(&Cluster::default().with(exempt)),
        "completes scale.down.disabled.annotation"
    );
    let pools = Cluster::default()
        .with(node("a1", "cloud.google.com/gke-nodepool: spot", ""))
        .with(node("b1", "", ""))
        .with(node("b2", "", ""));
    for (settings, expected) in [
        ("minNodes: {spot: 1}", "node.group.min.size.reached"),
        ("minNodes: {default: 1}", "node.group.min.size.reached"),
        ("minNodes: {spot: 0, default: 2}", "-"),
        (&format!("nodeGroupLabel: {ZONE}, minNodes: {{a: 1}}"), "node.group.min.size.reached"),
        ("minCpu: 8, minMemory: 32Gi", "-"),
        ("minCpu: 9", "minimal.resource.limits.exceeded"),
        ("minMemory: 33Gi", "minimal.resource.limits.exceeded"),
    ] {
        let cluster = pools.clone().configured(&format!("simulate: {{scaleDown: {{{settings}}}}}"));
        assert_eq!(reason(&cluster), format!("completes {expected}"), "{settings}");
    }
}
