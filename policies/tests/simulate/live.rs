//! Pods that exist already, as an API server returns them.

use seaworthy_policies::simulate::Event;

use crate::support::*;

const READY: &str = "{phase: Running, conditions: [{type: Ready, status: 'True'}]}";
const CRASHING: &str =
    "{phase: Running, containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}";

fn stored(document: String) -> String {
    document.replacen("metadata: {", "metadata: {uid: u, resourceVersion: '1', ", 1)
}

fn owned_by(kind: &str, name: &str) -> String {
    format!(
        "ownerReferences: [{{apiVersion: apps/v1, kind: {kind}, name: {name}, controller: true}}]"
    )
}

/// The ReplicaSet and the pods of Deployment `web`, each pod with its node and status.
fn running(pods: &[(&str, &str)], spec: &str) -> Cluster {
    let set = workload("ReplicaSet", "web", &format!("replicas: {}", pods.len()), spec);
    let set =
        set.replace("name: web", &format!("name: web-abc, {}", owned_by("Deployment", "web")));
    let metadata = format!(
        "labels: {{app: web, pod-template-hash: abc}}, {}",
        owned_by("ReplicaSet", "web-abc")
    );
    let pods = pods.iter().enumerate().map(|(number, (node, status))| {
        format!(
            "{}\nstatus: {status}",
            stored(pod(&format!("web-abc-{number}"), node, &metadata, spec))
        )
    });
    pods.fold(Cluster::of(&["a1", "b1", "c1"]).live().with(stored(set)), Cluster::with)
}

#[test]
fn pods_keep_their_places_and_count_once() {
    let pods = [("a1", READY), ("a1", READY), ("a1", READY), ("b1", "{phase: Failed}")];
    let cluster = running(&pods, "")
        .with(stored(deployment("web", 3, "")))
        .with(budget("web", "minAvailable: 100%"));
    let report = cluster.drain("a1");
    assert_eq!(counts(&report.before, "web"), [3, 0, 0]);
    assert_says(&trouble(&report), "web-abc-0, web-abc-1 and web-abc-2 cannot be evicted");
    assert_says(&trouble(&report), "needs 3 healthy pods and has 3 currently");
    assert_eq!(result(&cluster.drain("b1")), "completes 0");
}

#[test]
fn one_sick_pod_uses_up_the_budget_but_may_itself_go() {
    let pods = [("a1", CRASHING), ("b1", READY), ("c1", READY)];
    let cluster = running(&pods, "")
        .with(stored(deployment("web", 3, "")))
        .with(budget("web", "maxUnavailable: 1"));
    assert_eq!(
        [cluster.drain("a1"), cluster.drain("b1")].map(|it| result(&it)),
        ["completes 0", "blocked-429 0"]
    );
    assert_eq!(result(&cluster.rollout("web")), "completes 0");
}

#[test]
fn replacements_of_pods_that_all_crash_crash_too() {
    let cluster =
        running(&[("a1", CRASHING), ("b1", CRASHING)], "").with(stored(deployment("web", 2, "")));
    assert_eq!(result(&cluster.rollout("web")), "stalls 0");
}

#[test]
fn a_replacement_is_as_large_as_the_pod_with_its_injected_sidecar() {
    let injected = requests("100m", "128Mi")
        .replace("}]", "}, {name: mesh, resources: {requests: {cpu: 3}}}]");
    let cluster = running(&[("a1", READY), ("b1", READY), ("c1", READY)], &injected)
        .with(stored(deployment("web", 3, "")));
    assert_eq!(
        [cluster.drain("a1"), cluster.rollout("web")].map(|it| result(&it)),
        ["completes-pending 1", "stalls 1"]
    );
}

#[test]
fn a_file_over_a_cluster_rolls_out_only_if_its_template_differs() {
    let cluster = running(&[("a1", READY), ("a1", READY)], "");
    let scaled = cluster.clone().with(deployment("web", 3, "")).play(Event::Apply);
    assert_eq!(scaled.steps.iter().map(|step| step.action).collect::<Vec<_>>(), ["schedule"]);
    let grown = cluster.with(deployment("web", 2, &requests("5", "1Gi"))).play(Event::Apply);
    assert_eq!(
        (result(&grown).as_str(), counts(&grown.after, "web")),
        ("pending 1", vec![2, 0, 0])
    );
}

#[test]
fn a_mirror_pod_stays_and_a_custom_controller_replaces() {
    let cluster = Cluster::of(&["a1", "b1"])
        .live()
        .with(stored(pod("etcd-a1", "a1", &owned_by("Node", "a1"), "")))
        .with(stored(pod("kafka-0", "a1", &owned_by("PodSet", "kafka"), "")))
        .with(stored(pod("tool", "a1", "", "")));
    let after = cluster.drain("a1").after;
    let names = after
        .nodes
        .iter()
        .map(|node| node.pods.iter().map(|pod| pod.name.as_str()).collect::<Vec<_>>());
    assert_eq!(names.collect::<Vec<_>>(), [["etcd-a1"], ["kafka-new-1"]]);
    assert_eq!(counts(&after, "etcd"), [1, 0]);
}

#[test]
fn a_pod_that_was_pending_beforehand_is_said_to_be() {
    let big = requests("9", "1Gi");
    let report = running(&[("", "{phase: Pending}")], &big)
        .with(stored(deployment("web", 1, &big)))
        .drain("a1");
    assert_eq!(result(&report), "completes-pending 1");
    assert_says(&trouble(&report), "this was so before the event");
}

#[test]
fn a_pending_pod_that_the_model_can_place_is_named() {
    let cluster = running(&[("", "{phase: Pending}")], "").with(stored(deployment("web", 1, "")));
    let assumed = cluster.drain("a1").assumptions.join("\n");
    assert_says(&assumed, "Pods start where they are");
    assert_says(&assumed, "may hold it: Pod web-abc-0.");
}
