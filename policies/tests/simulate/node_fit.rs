//! Rules and the simulator decide alike which nodes a pod can use.

use std::sync::Arc;

use seaworthy_document::yaml::read_documents;
use seaworthy_policies::simulate::{Event, Report};
use seaworthy_policies::{Config, Context, Index, Object, Rule};

use crate::support::*;

pub(crate) const UNSCHEDULABLE: &str = "pods-unschedulable";
const DEADLOCK: &str = "rollout-deadlock";
const PINS_NODE: &str = "requests-pin-node";

const SIZE: &str = "allocatable: {cpu: 4, memory: 16Gi}";
const CORDONED: &str =
    "unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]";

/// YAML documents that are both linted and simulated.
pub(crate) struct Input(pub(crate) Vec<String>);

impl Input {
    /// The messages of one rule's findings.
    pub(crate) fn lint(&self, rule: &str) -> Vec<String> {
        assert!(Rule::named(rule).is_ok());
        let config = Config::default();
        let mut objects = Vec::new();
        for document in read_documents(self.0.join("\n---\n").as_bytes()).expect("YAML") {
            let mut object = Object::read(document.root(), &config).object.expect("a manifest");
            object.default_namespace("default");
            objects.push(Arc::new(object));
        }
        let index: Index = objects.iter().cloned().collect();
        let context = Context::new(&index, &config);
        let findings = objects.iter().flat_map(|object| context.check(object));
        findings.filter(|it| it.rule.id() == rule).map(|it| it.message).collect()
    }

    pub(crate) fn play(&self, event: Event) -> Report {
        self.0.iter().fold(Cluster::default(), Cluster::with).play(event)
    }

    /// The rule's findings contain `message`, or there are none if it is empty, and the event that
    /// the rule is about ends in `outcome`.
    #[track_caller]
    fn check(&self, rule: &str, message: &str, outcome: &str) {
        let findings = self.lint(rule).join("\n");
        if message.is_empty() {
            assert_eq!(findings, "");
        } else {
            assert_says(&findings, message);
        }
        let event = if rule == DEADLOCK { Event::Rollout("web".into()) } else { Event::Apply };
        assert_eq!(result(&self.play(event)), outcome);
    }
}

/// A node with exactly these labels, and these entries in its spec and status.
pub(crate) fn sized_node(name: &str, labels: &str, spec: &str, status: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: Node, metadata: {{name: {name}, labels: {{{labels}}}}}, \
         spec: {{{spec}}}, status: {{{status}}}}}"
    )
}

fn plain_node(name: &str) -> String {
    sized_node(name, "", "", SIZE)
}

fn zonal_node(name: &str, spec: &str) -> String {
    sized_node(name, &format!("{ZONE}: {}", &name[..1]), spec, SIZE)
}

#[test]
fn every_node_has_the_hostname_and_os_labels_that_its_kubelet_sets() {
    let with = |pod: &str| Input(vec![plain_node("a1"), deployment("web", 1, pod)]);
    for label in ["kubernetes.io/hostname: a1", "kubernetes.io/os: linux"] {
        with(&format!("nodeSelector: {{{label}}}")).check(UNSCHEDULABLE, "", "schedules 0");
    }
    let elsewhere = format!(
        "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: \
         {{nodeSelectorTerms: [{{matchExpressions: [{{key: {HOST}, operator: NotIn, values: [a1]}}]}}]}}}}}}"
    );
    with(&elsewhere).check(UNSCHEDULABLE, "1 node that its node selector", "pending 1");
}

#[test]
fn a_written_label_beats_the_kubelets() {
    let windows = sized_node("a1", "kubernetes.io/os: windows", "", SIZE);
    Input(vec![windows, deployment("web", 1, "nodeSelector: {kubernetes.io/os: linux}")]).check(
        UNSCHEDULABLE,
        "1 node that its node selector",
        "pending 1",
    );
}

#[test]
fn a_node_that_allows_no_pods_takes_none() {
    let node = sized_node("a1", "", "", "allocatable: {cpu: 4, memory: 16Gi, pods: 0}");
    Input(vec![node, deployment("web", 1, "")]).check(
        UNSCHEDULABLE,
        "1 node with an allocatable of 0 pods",
        "pending 1",
    );
}

#[test]
fn memory_is_compared_in_whole_bytes() {
    let node = sized_node("a1", "", "", "allocatable: {cpu: 4, memory: 1000200m}");
    let with = |memory| Input(vec![node.clone(), deployment("web", 1, &requests("1", memory))]);
    with("1001").check(UNSCHEDULABLE, "", "schedules 0");
    with("1002").check(UNSCHEDULABLE, "of memory that it requests", "pending 1");
}

#[test]
fn a_size_that_a_node_leaves_out_raises_no_finding() {
    let node = sized_node("a1", "", "", "allocatable: {cpu: 4}");
    Input(vec![node, deployment("web", 1, "")]).check(UNSCHEDULABLE, "", "pending 1");
}

#[test]
fn a_daemon_set_is_too_large_only_for_nodes_where_it_gets_a_pod() {
    let on = |spec| {
        Input(vec![zonal_node("a1", spec), workload("DaemonSet", "web", "", &requests("5", "1Gi"))])
    };
    on("taints: [{key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}]").check(
        UNSCHEDULABLE,
        "",
        "schedules 0",
    );
    on(CORDONED).check(UNSCHEDULABLE, "less than the 5 of cpu", "pending 1");
}

#[test]
fn min_domains_counts_the_domains_that_the_scheduler_counts() {
    let on_two_zones_and = |third: String, pod: &str| {
        Input(vec![zonal_node("a1", ""), zonal_node("b1", ""), third, deployment("web", 4, pod)])
    };
    let (too_few, pending) = ("so each takes only 1 pod: 2 of 4 stay Pending", "pending 2");

    let tainted = zonal_node("c1", "taints: [{key: team, effect: NoSchedule}]");
    let honoring = spread("web", ZONE, "minDomains: 3, nodeTaintsPolicy: Honor");
    on_two_zones_and(tainted, &honoring).check(UNSCHEDULABLE, too_few, pending);

    let hard = "maxSkew: 1, whenUnsatisfiable: DoNotSchedule";
    let by_host = term("web", HOST, &format!("{hard}, minDomains: 3"));
    let both = format!("topologySpreadConstraints: [{by_host}, {}]", term("web", ZONE, hard));
    on_two_zones_and(plain_node("x1"), &both).check(UNSCHEDULABLE, too_few, pending);
    on_two_zones_and(zonal_node("c1", ""), &both).check(UNSCHEDULABLE, "", "schedules 0");
}

#[test]
fn min_domains_does_not_limit_pods_that_the_selector_misses() {
    let constraint = format!(
        "topologySpreadConstraints: [{{topologyKey: {ZONE}, maxSkew: 1, minDomains: 2, \
         whenUnsatisfiable: DoNotSchedule, \
         labelSelector: {{matchLabels: {{statefulset.kubernetes.io/pod-name: web-0}}}}}}]"
    );
    Input(vec![zonal_node("a1", ""), workload("StatefulSet", "web", "replicas: 3", &constraint)])
        .check(UNSCHEDULABLE, "", "schedules 0");
}

#[test]
fn a_topology_key_that_is_a_placeholder_spans_an_unknown_number_of_domains() {
    let pod = spread("web", "'${ZONE_LABEL}'", "minDomains: 2");
    let input = Input(vec![zonal_node("a1", ""), deployment("web", 3, &pod)]);
    assert_eq!(input.lint(UNSCHEDULABLE), [""; 0]);
}

#[test]
fn a_rollout_has_a_spare_node_only_if_the_scheduler_would_use_it() {
    let with = |spare: String, pod: &str| {
        Input(vec![
            plain_node("a1"),
            spare,
            deployment("web", 1, &format!("{}, {pod}", apart("web"))),
        ])
    };
    let (stalled, stalls) = ("with only 1 usable node the rollout stalls", "stalls 1");
    with(plain_node("a2"), "").check(DEADLOCK, "", "completes 0");

    let cordoned = || sized_node("a2", "", CORDONED, SIZE);
    with(cordoned(), "").check(DEADLOCK, stalled, stalls);
    with(cordoned(), "tolerations: [{operator: Exists}]").check(DEADLOCK, "", "completes 0");

    let labelled = |spec, status| sized_node("a2", &format!("{HOST}: a2"), spec, status);
    let uncordoned = CORDONED.replace("true", "false");
    with(labelled(&uncordoned, SIZE), "").check(DEADLOCK, "", "completes 0");
    with(labelled("", "allocatable: {cpu: 50m, memory: 16Gi}"), "")
        .check(DEADLOCK, stalled, stalls);
    let down = format!("{SIZE}, conditions: [{{type: Ready, status: Unknown}}]");
    with(labelled("", &down), "").check(DEADLOCK, stalled, stalls);
}

#[test]
fn anti_affinity_does_not_apply_on_a_node_without_the_topology_label() {
    let web = || deployment("web", 1, &required("podAntiAffinity", &term("web", ZONE, "")));
    Input(vec![zonal_node("a1", ""), plain_node("x1"), web()]).check(DEADLOCK, "", "completes 0");
    Input(vec![zonal_node("a1", ""), web()]).check(DEADLOCK, "only 1 usable zone", "stalls 1");
}

#[test]
fn a_pod_pins_only_nodes_that_it_could_run_on() {
    let with = |other: String, pod: &str| {
        let web = deployment("web", 1, &format!("{}, {pod}", requests("1", "10Gi")));
        Input(vec![plain_node("a1"), other, web]).lint(PINS_NODE).join("\n")
    };
    let pinned = "62% of its largest node's 16Gi";
    let large = |spec| sized_node("a2", "", spec, "allocatable: {cpu: 4, memory: 64Gi}");
    assert_eq!(with(large(CORDONED), ""), "");
    assert_says(&with(large(""), "nodeSelector: {kubernetes.io/hostname: a1}"), pinned);
    let short_of_cpu = sized_node("a2", "", "", "allocatable: {cpu: 500m, memory: 64Gi}");
    assert_says(&with(short_of_cpu, ""), pinned);
}
