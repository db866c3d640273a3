use std::borrow::Cow;

use fastrand::Rng;

use super::*;
use crate::behavior::node_fit::NodeFit;
use crate::behavior::scheduler::{CPU, MEMORY, num_feasible_nodes_to_find};
use crate::model::{Operator, Quantity, Requirement};

#[test]
fn looks_at_a_smaller_share_of_a_larger_cluster() {
    assert_eq!(
        [3, 200, 500, 5000, 10_000].map(num_feasible_nodes_to_find),
        [100, 100, 230, 500, 500]
    );
}

#[test]
fn each_search_of_a_large_cluster_starts_where_the_last_stopped() {
    let nodes: Vec<_> = (0..130).map(|at| node(&format!("a{at}"), "")).collect();
    let Fixture { scheduler, mut snapshot, waiting } = Fixture::new(&nodes, &[], &pod("new", ""));
    let starts = [(); 3].map(|()| {
        scheduler.schedule_pod(&mut snapshot, waiting, &|_| None, &mut Rng::with_seed(0));
        snapshot.next_start_node_index
    });
    assert_eq!(starts, [100, 70, 40]);
}

#[test]
fn a_cordon_or_a_loss_is_a_taint_that_can_be_tolerated() {
    let cordon = "{key: node.kubernetes.io/unschedulable, effect: NoSchedule}";
    let nodes = [
        node("a1", &format!("spec: {{unschedulable: true, taints: [{cordon}]}}")),
        node("a2", "status: {allocatable: {cpu: 4}, conditions: [{type: Ready, status: Unknown}]}"),
    ];
    let fixture = |key: &str| {
        let toleration = format!("{{key: node.kubernetes.io/{key}, operator: Exists}}");
        Fixture::new(&nodes, &[], &pod("new", &format!("tolerations: [{toleration}]")))
    };
    assert_eq!(fixture("unschedulable").fitting(), [0]);
    assert_eq!(fixture("unreachable").fitting(), [1]);
    let mut neither = fixture("other");
    assert!(neither.fitting().is_empty() && neither.scheduler.accepts(0, 0));
    neither.snapshot.nodes[0].cordoned = false;
    assert_eq!(neither.fitting(), [0]);
}

#[test]
fn a_toleration_must_match_key_value_and_effect() {
    let nodes = [node("a1", "spec: {taints: [{key: team, value: data, effect: NoSchedule}]}")];
    for (toleration, is_tolerated) in [
        ("key: team, value: data, effect: NoSchedule", true),
        ("key: team, value: data, effect: NoExecute", false),
        ("key: team, value: shop", false),
        ("key: other, value: data", false),
    ] {
        let fixture =
            Fixture::new(&nodes, &[], &pod("new", &format!("tolerations: [{{{toleration}}}]")));
        assert_eq!(fixture.scheduler.accepts(0, 0), is_tolerated, "{toleration}");
        assert_eq!(
            fixture.scheduler.is_eligible(&fixture.snapshot, 0, 0),
            is_tolerated,
            "{toleration}"
        );
    }
}

#[test]
fn a_surge_node_keeps_only_the_taints_that_are_not_about_health() {
    let taints = "[{key: node.kubernetes.io/not-ready, effect: NoSchedule}, {key: team, effect: NoSchedule}]";
    let node = node("a1", &format!("spec: {{taints: {taints}}}"));
    let copy = NodeInfo::new(node.downcast().unwrap()).surge_copy("a1-new".into());
    assert_eq!(NodeFit::new(Cow::default()).untolerated_taint(&copy).unwrap().key, "team");
    assert_eq!((copy.label(HOST), copy.state().absent), (Some("a1-new"), true));
}

#[test]
fn a_terminating_pod_counts_for_anti_affinity_but_not_for_spread() {
    let apart =
        format!("{{requiredDuringSchedulingIgnoredDuringExecution: [{{{}}}]}}", term("web", HOST));
    for (spec, while_terminating) in [
        (format!("affinity: {{podAntiAffinity: {apart}}}"), &[1][..]),
        (spread(HOST, "DoNotSchedule", "maxSkew: 1"), &[0, 1]),
    ] {
        let mut fixture =
            Fixture::new(&nodes(&["a1", "a2"]), &[(pod("web", ""), &[0])], &pod("web", &spec));
        assert_eq!(fixture.fitting(), [1]);
        fixture.snapshot.terminate_pod(&fixture.scheduler, 0, 0);
        assert_eq!(fixture.fitting(), while_terminating);
        fixture.snapshot.remove_terminating_pod(&fixture.scheduler, 0, 0);
        assert_eq!(fixture.fitting(), [0, 1]);
    }
}

#[test]
fn a_host_port_of_zero_takes_nothing() {
    let port = "containers: [{name: app, ports: [{containerPort: 80, hostPort: 0}]}]";
    assert_eq!(
        Fixture::new(&nodes(&["a1"]), &[(pod("db", port), &[0])], &pod("new", port)).fitting(),
        [0]
    );
}

#[test]
fn pods_clash_on_one_address_and_not_on_another() {
    let port = |address: &str| {
        let port = format!("{{containerPort: 80, hostPort: 80, hostIP: {address}}}");
        pod("db", &format!("containers: [{{name: app, ports: [{port}]}}]"))
    };
    let placed = [(port("127.0.0.1"), &[0][..]), (port("127.0.0.2"), &[1])];
    assert_eq!(Fixture::new(&nodes(&["a1", "a2"]), &placed, &port("127.0.0.2")).fitting(), [0]);
}

#[test]
fn a_term_selects_by_its_namespaces_and_by_the_pods_own_labels() {
    let fitting = |rest: &str| {
        let term = format!("{{topologyKey: {HOST}, labelSelector: {{}}, {rest}}}");
        let apart = format!(
            "podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}"
        );
        let placed = [(pod("web", ""), &[0][..]), (pod("db", ""), &[1])];
        Fixture::new(&nodes(&["a1", "a2"]), &placed, &pod("web", &format!("affinity: {{{apart}}}")))
            .fitting()
    };
    assert_eq!(fitting("namespaces: [other]"), [0, 1]);
    assert_eq!(fitting("matchLabelKeys: [app]"), [1]);
    assert_eq!(fitting("mismatchLabelKeys: [app]"), [0]);
}

#[test]
fn a_selector_without_values_still_finds_its_pods() {
    let labels = Labels::from_iter([("app", "web")]);
    let index = LabelIndex::new([("default", &labels), ("other", &labels)].into_iter());
    let has_app =
        Requirement { key: "app".into(), operator: Operator::Exists, values: Box::new([]) };
    assert_eq!(index.select("default", &Selector([has_app].into_iter().collect())), [0]);
}

#[test]
fn only_a_hard_spread_or_required_affinity_depends_on_other_pods() {
    let required = format!(
        "podAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{{}}}]}}",
        term("db", HOST)
    );
    let specs = [
        String::new(),
        spread(ZONE, "DoNotSchedule", "maxSkew: 1"),
        format!("affinity: {{{required}}}"),
    ];
    let waits = |spec: String| {
        Fixture::new(&[], &[], &pod("web", &spec)).scheduler.depends_on_other_pods(0)
    };
    assert_eq!(specs.map(waits), [false, true, true]);
}

#[test]
fn requests_and_usage_are_given_back_in_their_units() {
    let load = [(pod("db", &requests("cpu: 1, memory: 2Gi, example.com/gpu: 1")), &[0][..])];
    let Fixture { scheduler, mut snapshot, .. } =
        Fixture::new(&nodes(&["a1"]), &load, &pod("new", ""));
    assert_eq!(scheduler.request(0, CPU), ("cpu", Quantity::from_units(1)));
    assert_eq!(scheduler.request(0, MEMORY), ("memory", Quantity::mebibytes(2048)));
    assert_eq!(scheduler.utilization(&snapshot, 0), [0.25, 0.125]);
    assert_eq!(scheduler.utilization_of(&snapshot, 0, "example.com/gpu"), None);
    snapshot.remove_pod(&scheduler, 0, 0);
    assert_eq!(scheduler.utilization(&snapshot, 0), [0.0, 0.0]);
}
