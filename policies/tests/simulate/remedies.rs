use seaworthy_policies::simulate::{Event, Report};

use crate::support::*;

fn changes(report: Report) -> Vec<String> {
    report.remedy.expect("a remedy").changes
}

#[test]
fn a_change_that_would_not_be_enough_is_not_offered_alone() {
    let cluster = |pod: &str, spec| {
        Cluster::of(&["a1", "b1", "c1"])
            .with(deployment("web", 3, pod))
            .with(budget("web", spec))
            .drain("a1")
    };
    assert_eq!(
        changes(cluster(&spread("web", HOST, ""), "minAvailable: 3")),
        [
            "PodDisruptionBudget web, spec: replace minAvailable with maxUnavailable: 1",
            "Deployment web, spec.template.spec.topologySpreadConstraints[0]: set nodeTaintsPolicy: Honor",
        ]
    );
    let repaired = cluster(&spread("web", HOST, "nodeTaintsPolicy: Honor"), "maxUnavailable: 1");
    assert_eq!(result(&repaired), "completes 0");
    assert!(repaired.remedy.is_none());
}

#[test]
fn a_lone_pod_gets_a_second_before_its_budget_is_given_up() {
    let cluster = Cluster::of(&["a1", "b1"])
        .with(deployment("web", 1, ""))
        .with(budget("web", "minAvailable: 1"));
    assert_eq!(changes(cluster.drain("a1")), ["Deployment web, spec.replicas: set it to 2"]);
}

#[test]
fn want_of_room_is_met_with_the_fewest_nodes() {
    let full = |nodes| Cluster::of(nodes).with(deployment("web", 4, &requests("2", "1Gi")));
    assert_eq!(
        changes(full(&["a1", "b1"]).play(Event::ZoneLoss("a".into()))),
        ["add 1 node like b1 in b"]
    );
    assert_eq!(
        changes(full(&["a1", "a2"]).play(Event::ZoneLoss("a".into()))),
        ["add 2 nodes like a1 in a new zone"]
    );
    assert_eq!(
        changes(full(&["a1", "b1"]).play(Event::Upgrade { surge: 0 })),
        ["upgrade with --surge 1"]
    );
}

#[test]
fn each_of_several_stuck_workloads_gets_its_change() {
    let stuck = |cluster: Cluster, name| {
        cluster.with(deployment(name, 2, "")).with(budget(name, "maxUnavailable: 0"))
    };
    let cluster =
        ["api", "db", "mail", "shop", "web"].into_iter().fold(Cluster::of(&["a1", "b1"]), stuck);
    let changes = changes(cluster.drain("a1"));
    assert_eq!(changes.len(), 5);
    assert!(changes.iter().all(|change| change.ends_with("set maxUnavailable: 1")), "{changes:?}");
}
