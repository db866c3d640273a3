use seaworthy_policies::Severity::{Note, Warning};

use crate::support::*;

const BLOCKED: &str = "scale-down-blocked";
const PREFIX: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

#[test]
fn annotations_that_pin_nodes_matter_on_pods_that_never_finish() {
    for (annotation, text) in [
        (format!("{PREFIX}: 'false'"), "pod.not.safe.to.evict.annotation"),
        ("karpenter.sh/do-not-disrupt: 'true'".to_owned(), "Karpenter"),
    ] {
        let annotated = |kind| {
            world([workload(kind, "web").pod("metadata/annotations", &format!("{{{annotation}}}"))])
        };
        annotated("Deployment").says(BLOCKED, Warning, text);
        annotated("Job").is_silent(BLOCKED);
        assert_eq!(
            annotated("Deployment").fixed(BLOCKED),
            workload("Deployment", "web").pod("metadata/annotations", "{}")
        );
    }
}

#[test]
fn local_storage_blocks_unless_listed_exactly() {
    let volumes = "[{name: a, emptyDir: {}}, {name: b, hostPath: {path: /b}}, {name: c, emptyDir: {medium: Memory}}]";
    let with = |annotations: &str| {
        world([deployment("web", 1)
            .pod("spec/volumes", volumes)
            .pod("metadata/annotations", annotations)])
    };
    with("null").config("simulate: {scaleDown: {flavor: gke}}").is_silent(BLOCKED);
    with("null").says(BLOCKED, Note, "keep a and b on the node's disk");
    with(&format!("{{{PREFIX}-local-volumes: 'a, b'}}")).says(BLOCKED, Note, "keep b on");
    with(&format!("{{{PREFIX}: 'true'}}")).is_silent(BLOCKED);
    assert_eq!(
        with("null").fixed(BLOCKED)["spec"]["template"]["metadata"]["annotations"],
        parse(&format!("{{{PREFIX}-local-volumes: 'a,b'}}"))
    );
}

#[test]
fn bare_pods_system_pods_and_disabled_nodes_are_notes() {
    world([workload("Pod", "web")]).says(BLOCKED, Note, "pod.not.backed.by.controller");
    let in_system = |object: serde_json::Value| object.with("/metadata/namespace", "kube-system");
    world([in_system(deployment("web", 2))]).says(BLOCKED, Note, "pod.kube.system.unmovable");
    world([in_system(deployment("web", 2)), in_system(budget("maxUnavailable: 1"))])
        .is_silent(BLOCKED);
    let disabled = node("n1", "a").with(
        "/metadata/annotations",
        "{cluster-autoscaler.kubernetes.io/scale-down-disabled: 'true'}",
    );
    world([disabled]).says(BLOCKED, Note, "scale.down.disabled.annotation");
}

#[test]
fn a_pod_pins_its_node_only_if_no_larger_one_would_take_it() {
    let web = |memory| deployment("web", 1).container("resources/requests/memory", memory);
    world([web("10Gi"), node("n1", "a")]).says(
        "requests-pin-node",
        Note,
        "62% of its largest node's 16Gi",
    );
    world([web("8Gi"), node("n1", "a")]).is_silent("requests-pin-node");
    world([
        web("10Gi"),
        node("n1", "a"),
        node("n2", "a").with("/status/allocatable/memory", "64Gi"),
    ])
    .is_silent("requests-pin-node");
}
