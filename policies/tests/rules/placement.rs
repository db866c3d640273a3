use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::Value;

use crate::support::*;

const STRICT: &str = "spread-too-strict";
const KEY: &str = "spread-key-unknown";
const BROAD: &str = "spread-selector-too-broad";
const DEADLOCK: &str = "rollout-deadlock";
const UNSCHEDULABLE: &str = "pods-unschedulable";

/// A hard zone spread, with some fields overridden.
fn spread(replicas: u32, fields: &str) -> Value {
    let hard = "maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}";
    deployment("web", replicas)
        .pod("spec/topologySpreadConstraints", &format!("[{{{hard}, {fields}}}]"))
}

fn anti_affine(replicas: u32, fields: &str) -> Value {
    let term = format!(
        "[{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: web}}}}, {fields}}}]"
    );
    deployment("web", replicas)
        .pod("spec/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution", &term)
}

#[test]
fn a_strict_spread_names_the_event_that_leaves_pods_pending() {
    world([spread(6, "")]).says(STRICT, Warning, "6 replicas on 3 zones: 2 Pending");
    world([spread(3, "topologyKey: kubernetes.io/hostname")]).says(
        STRICT,
        Warning,
        "a drained node",
    );
    world([spread(6, "nodeTaintsPolicy: Honor")]).says(STRICT, Note, "a zone with no room");
    world([spread(6, "nodeTaintsPolicy: Honor, minDomains: 3")]).says(
        STRICT,
        Warning,
        "fewer than minDomains",
    );
    for harmless in [spread(6, "maxSkew: 2"), spread(1, ""), spread(6, "labelSelector: {}")] {
        world([harmless]).is_silent(STRICT);
    }
    world([spread(1, ""), hpa(1, 5)]).says(STRICT, Warning, "lost or cordoned zone");
}

#[test]
fn relaxing_a_spread_leaves_an_object_that_the_server_accepts() {
    assert_eq!(
        world([spread(6, "minDomains: 3")]).fixed(STRICT),
        spread(6, "whenUnsatisfiable: ScheduleAnyway")
    );
}

#[test]
fn a_selector_that_misses_its_own_pods_is_replaced() {
    const RULE: &str = "spread-selector-mismatch";
    for wrong in ["null", "{}", "{matchLabels: {app: other}}"] {
        assert_eq!(
            world([spread(2, &format!("labelSelector: {wrong}"))]).fixed(RULE),
            spread(2, "")
        );
    }
    world([spread(2, "labelSelector: {}, matchLabelKeys: [app]")]).is_silent(RULE);
    world([spread(2, "labelSelector: {}, matchLabelKeys: [pod-template-hash]")]).is_silent(RULE);
}

#[test]
fn a_broad_selector_is_fine_per_revision_or_for_one_pool() {
    let other = || deployment("other", 2).pod("metadata/labels/app", "web");
    world([spread(2, ""), other()]).says(BROAD, Warning, "Deployment other");
    world([spread(2, "matchLabelKeys: [pod-template-hash]"), other()]).is_silent(BROAD);
    world([spread(2, ""), other().with("/spec/replicas", "0")]).is_silent(BROAD);
    world([
        spread(2, ""),
        spread(1, "").with("/metadata/name", "canary").container("image", "registry.example/web:2"),
    ])
    .is_silent(BROAD);
}

#[test]
fn only_keys_that_look_well_known_are_reported_without_nodes() {
    for wrong in [
        "failure-domain.beta.kubernetes.io/zone",
        "kubernetes.io/zone",
        "topology.kubernetes.io/zones",
        "topology.kubernets.io/zone",
    ] {
        assert_eq!(world([spread(2, &format!("topologyKey: {wrong}"))]).fixed(KEY), spread(2, ""));
    }
    for own in [
        "zone",
        "topology.gke.io/zone",
        "topology.k8s.aws/zone-id",
        "karpenter.sh/capacity-type",
        "topology.hostpath.csi/node",
    ] {
        world([spread(2, &format!("topologyKey: {own}"))]).is_silent(KEY);
    }
}

#[test]
fn nodes_in_view_decide_on_a_key() {
    world([spread(2, "topologyKey: rack"), node("n1", "a")]).says(
        KEY,
        Error,
        "every pod stays Pending",
    );
    world([spread(2, "topologyKey: rack, whenUnsatisfiable: ScheduleAnyway"), node("n1", "a")])
        .says(KEY, Warning, "nothing is spread");
    world([
        spread(2, "topologyKey: kubernetes.io/zone"),
        node("n1", "a").with("/metadata/labels", "{kubernetes.io/zone: a}"),
    ])
    .is_silent(KEY);
}

#[test]
fn a_rollout_deadlocks_only_while_no_pod_may_be_unavailable() {
    world([anti_affine(3, "")]).says(DEADLOCK, Warning, "25% of 3 replicas rounds down to 0");
    world([anti_affine(4, "")]).is_silent(DEADLOCK);
    world([anti_affine(3, "").with("/spec/strategy/rollingUpdate/maxSurge", "0")])
        .is_silent(DEADLOCK);
    world([anti_affine(3, "").with("/spec/strategy/type", "Recreate")]).is_silent(DEADLOCK);
    world([anti_affine(3, "matchLabelKeys: [pod-template-hash]")]).is_silent(DEADLOCK);
    world([anti_affine(2, ""), node("n1", "a"), node("n2", "a")]).says(
        DEADLOCK,
        Warning,
        "only 2 usable nodes",
    );
    world([anti_affine(1, ""), node("n1", "a"), node("n2", "a")]).is_silent(DEADLOCK);
    for strategy in ["null", "{type: RollingUpdate}", "{rollingUpdate: {maxUnavailable: 0}}"] {
        let fixed = world([anti_affine(3, "").with("/spec/strategy", strategy)]).fixed(DEADLOCK);
        assert_eq!(fixed["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"], 1);
    }
}

#[test]
fn host_ports_and_exclusive_claims_deadlock_too() {
    let on_host = deployment("web", 2)
        .pod("spec/hostNetwork", "true")
        .container("ports", "[{containerPort: 80}]");
    world([on_host]).says(DEADLOCK, Warning, "host port 80");
    let mounting = || {
        deployment("web", 1)
            .pod("spec/volumes", "[{name: data, persistentVolumeClaim: {claimName: data}}]")
    };
    let claim =
        |mode| object("v1", "PersistentVolumeClaim", "data").with("/spec/accessModes", mode);
    world([mounting(), claim("[ReadWriteOnce]")]).says(DEADLOCK, Warning, "type Recreate");
    assert_eq!(
        world([mounting(), claim("[ReadWriteOncePod]")]).fixed(DEADLOCK)["spec"]["strategy"],
        parse("{type: Recreate}")
    );
    world([mounting(), claim("[ReadWriteMany]")]).is_silent(DEADLOCK);
    world([mounting()]).is_silent(DEADLOCK);
}

#[test]
fn a_pod_needs_its_apps_with_sidecars_or_its_largest_init_step() {
    let with = |init: &str| {
        let web = deployment("web", 1)
            .container("resources/requests/cpu", "2")
            .pod("spec/initContainers", init);
        world([web, node("n1", "a")])
    };
    let (step, sidecar) = (
        "{name: i, resources: {limits: {cpu: 3}}}",
        "{name: s, restartPolicy: Always, resources: {requests: {cpu: 2}}}",
    );
    with(&format!("[{step}, {sidecar}]")).is_silent(UNSCHEDULABLE);
    with(&format!("[{sidecar}, {step}]")).says(
        UNSCHEDULABLE,
        Error,
        "1 node with less than the 5 of cpu",
    );
}

#[test]
fn selectors_and_lasting_taints_rule_nodes_out() {
    let tainted = |key: &str| {
        node("n1", "a")
            .with("/spec/taints", &format!("[{{key: {key}, value: x, effect: NoSchedule}}]"))
    };
    world([deployment("web", 1), tainted("gpu")]).says(UNSCHEDULABLE, Error, "the taint gpu");
    world([deployment("web", 1), tainted("node.kubernetes.io/unschedulable")])
        .is_silent(UNSCHEDULABLE);
    for (toleration, findings) in [
        ("{operator: Exists}", 0),
        ("{key: gpu, value: x}", 0),
        ("{key: gpu, value: z}", 1),
        ("{operator: Exists, effect: NoExecute}", 1),
    ] {
        let web = deployment("web", 1).pod("spec/tolerations", &format!("[{toleration}]"));
        assert_eq!(
            world([web, tainted("gpu")]).severities(UNSCHEDULABLE).len(),
            findings,
            "{toleration}"
        );
    }
    let picky = |kind| workload(kind, "web").pod("spec/nodeSelector", "{disk: ssd}");
    world([picky("Deployment"), node("n1", "a")]).says(UNSCHEDULABLE, Error, "node selector");
    world([picky("DaemonSet"), node("n1", "a")]).is_silent(UNSCHEDULABLE);
    world([picky("Deployment"), object("v1", "Node", "only-labelled")]).is_silent(UNSCHEDULABLE);
}

#[test]
fn too_few_domains_take_one_pod_each() {
    world([spread(5, "minDomains: 3"), node("n1", "a"), node("n2", "b")]).says(
        UNSCHEDULABLE,
        Error,
        "3 of 5 stay Pending",
    );
    world([spread(2, "minDomains: 3"), node("n1", "a"), node("n2", "b")]).is_silent(UNSCHEDULABLE);
}
