//! Every event at once.

use seaworthy_policies::simulate::{Event, Outcome, Request};
use seaworthy_policies::unstable::{AllReport, Row, simulate_all};

use crate::support::*;

fn all(cluster: &Cluster) -> AllReport {
    cluster
        .in_context(|it| simulate_all(it, &Request::new(Event::Apply), &mut |_| ()))
        .expect("a report")
}

fn events(report: &AllReport) -> Vec<String> {
    let each = report.events.iter().map(|it| {
        let targets = it.target.iter().chain(&it.alike).cloned();
        [it.event.to_owned()].into_iter().chain(targets).collect::<Vec<_>>().join(" ")
    });
    each.collect()
}

fn changes(row: &Row) -> String {
    row.changes.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join("\n")
}

#[test]
fn nodes_share_a_drain_unless_a_label_or_a_selector_tells_them_apart() {
    let cluster = Cluster::of(&["a1", "a2", "a3", "b1"])
        .with(node("b2", "pool: gpu", ""))
        .with(deployment("web", 1, &format!("nodeSelector: {{{HOST}: a2}}")))
        .with(workload("StatefulSet", "db", "updateStrategy: {type: OnDelete}", ""));
    let expected = "zone-loss a, zone-loss b, drain a1 a3, drain a2, drain b1, drain b2, \
                    rollout default/deployment/web, upgrade";
    assert_eq!(events(&all(&cluster)).join(", "), expected);
}

#[test]
fn a_drain_of_alike_nodes_finds_a_pod_wherever_it_is() {
    let cluster = Cluster::of(&["a1", "a2", "a3"])
        .with(deployment("web", 1, ""))
        .with(budget("web", "minAvailable: 1"));
    let report = all(&cluster);
    assert_eq!(events(&report)[0], "drain a1 a2 a3", "the only zone is not lost");
    assert_eq!([report.outcome, report.events[0].outcome], [Outcome::Blocked429; 2]);
    assert_eq!(cluster.drain("a1").outcome, Outcome::Depends);
}

#[test]
fn the_worst_come_first_each_with_a_change_that_mends_it() {
    let cluster = |lone, unavailable| {
        Cluster::of(&["a1", "b1", "c1"])
            .with(deployment("fine", 3, ""))
            .with(budget("fine", "maxUnavailable: 1"))
            .with(deployment("lone", lone, ""))
            .with(deployment("stuck", 3, ""))
            .with(budget("stuck", &format!("maxUnavailable: {unavailable}")))
    };
    let report = all(&cluster(1, 0));
    let names: Vec<_> = report.workloads.iter().map(|it| it.workload.object.name()).collect();
    assert_eq!(names, ["stuck", "lone", "fine"]);
    let [stuck, lone, fine] = &report.workloads[..] else { panic!() };
    assert_eq!(
        stuck.cause.as_ref().unwrap().field.as_ref().unwrap().pointer,
        "/spec/maxUnavailable"
    );
    assert_says(&changes(stuck), "set maxUnavailable: 1");
    assert_says(&changes(lone), "spec.replicas: set it to 2");
    assert!(fine.cause.is_none() && fine.changes.is_empty());

    // The same changes, made in the manifests.
    let mended = all(&cluster(2, 1).with(budget("lone", "maxUnavailable: 1")));
    assert_eq!(mended.outcome, Outcome::Completes);
    assert!(mended.workloads.iter().all(|row| row.cause.is_none()));
}

#[test]
fn an_upgrade_reaches_the_workloads_beyond_a_drain_that_is_refused() {
    let report = all(&Cluster::of(&["a1", "b1", "c1"])
        .with(deployment("first", 1, &format!("nodeSelector: {{{ZONE}: a}}")))
        .with(budget("first", "minAvailable: 1"))
        .with(deployment("last", 1, &format!("nodeSelector: {{{ZONE}: c}}"))));
    assert_eq!(report.events.last().unwrap().outcome, Outcome::Blocked429);
    let upgrades = report.workloads.iter().map(|row| {
        let upgrade = row.workload.events.last().unwrap();
        format!("{} {} {}", row.workload.object.name(), upgrade.outcome, upgrade.lowest_ready)
    });
    assert_eq!(upgrades.collect::<Vec<_>>(), ["last completes-pending 0", "first blocked-429 1"]);
}

#[test]
fn an_autoscaled_workload_gets_its_second_pod_from_its_autoscaler() {
    let spec = "spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 5}";
    let autoscaler = object("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec);
    let report = all(&Cluster::of(&["a1", "b1"]).with(deployment("web", 3, "")).with(autoscaler));
    assert_says(&changes(&report.workloads[0]), "Autoscaler web, spec.minReplicas: set it to 2");
}

#[test]
fn a_second_pod_is_not_offered_where_both_would_share_a_claim() {
    let volumes = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
    let report = all(&Cluster::of(&["a1", "a2"]).with(deployment("web", 1, volumes)));
    assert_eq!((changes(&report.workloads[0]).as_str(), report.workloads[0].unmended), ("", 2));
}

#[test]
fn a_rollout_is_listed_for_another_workload_only_if_it_harms_that() {
    let report = all(&Cluster::of(&["a1"])
        .with(object("scheduling.k8s.io/v1", "PriorityClass", "high", "value: 10"))
        .with(deployment("web", 1, &format!("{}, priorityClassName: high", requests("2", "1Gi"))))
        .with(deployment("batch", 1, &requests("1", "1Gi"))));
    let rollouts = |name| {
        let row = report.workloads.iter().find(|it| it.workload.object.name() == name).unwrap();
        let events = row.workload.events.iter().filter(|it| it.event == "rollout");
        events.map(|it| it.lowest_ready).collect::<Vec<_>>()
    };
    assert_eq!([rollouts("web"), rollouts("batch")], [vec![1], vec![0, 1]]);
}
