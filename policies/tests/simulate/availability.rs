//! The fewest ready pods that each workload has during an event.

use seaworthy_policies::simulate::{Event, Report};
use seaworthy_policies::unstable::workload_reports;

use crate::support::*;

/// Each workload as `NAME OUTCOME LOWEST/REPLICAS`, with `!` for an outage.
fn lowest(report: &Report) -> Vec<String> {
    let lines = workload_reports(report).iter().map(|workload| {
        let (name, event) = (workload.object.name(), &workload.events[0]);
        let mark = if event.outage { "!" } else { "" };
        format!("{name} {} {}/{}{mark}", event.outcome, event.lowest_ready, workload.replicas)
    });
    lines.collect()
}

#[test]
fn a_zone_that_recovers_still_takes_down_a_single_pod() {
    let report = Cluster::of(&["a1", "b1"])
        .with(deployment("lone", 1, ""))
        .with(deployment("pair", 2, &spread("pair", ZONE, "nodeTaintsPolicy: Honor")))
        .with(workload("DaemonSet", "agent", "", ""))
        .with(workload("Job", "task", "", ""))
        .with(deployment("idle", 0, ""))
        .play(Event::ZoneLoss("a".into()));
    assert_eq!(result(&report), "recovers 0");
    let expected = ["lone recovers 0/1!", "pair recovers 1/2", "agent recovers 1/2"];
    assert_eq!(
        lowest(&report),
        [&expected[..], &["task recovers 0/1", "idle recovers 0/0"]].concat()
    );
}

#[test]
fn only_a_budget_keeps_a_drain_from_taking_pods_together() {
    let prefers_a = format!(
        "affinity: {{nodeAffinity: {{preferredDuringSchedulingIgnoredDuringExecution: [{{weight: 100, \
         preference: {{matchExpressions: [{{key: {ZONE}, operator: In, values: [a]}}]}}}}]}}}}"
    );
    let cluster = Cluster::of(&["a1", "b1"]).with(deployment("web", 2, &prefers_a));
    assert_eq!(lowest(&cluster.drain("a1")), ["web completes 0/2!"]);
    let guarded = cluster.with(budget("web", "maxUnavailable: 1"));
    assert_eq!(lowest(&guarded.drain("a1")), ["web completes 1/2"]);
}

#[test]
fn a_rollout_keeps_what_its_strategy_promises() {
    let unavailable = "updateStrategy: {rollingUpdate: {maxUnavailable: 3}}";
    for (version, kind, strategy, expected) in [
        ("1.34", "Deployment", "", "3/4"),
        ("1.34", "Deployment", "strategy: {type: Recreate}", "0/4!"),
        ("1.34", "StatefulSet", unavailable, "3/4"),
        ("1.37", "StatefulSet", unavailable, "1/4"),
    ] {
        let report = Cluster::of(&["a1"])
            .configured(&format!("kubeVersion: '{version}'"))
            .with(workload(kind, "web", &format!("replicas: 4, {strategy}"), ""))
            .rollout("web");
        assert_eq!(lowest(&report), [format!("web completes {expected}")], "{version} {strategy}");
    }
}

#[test]
fn each_workload_has_its_own_outcome_over_the_whole_of_an_upgrade() {
    let report = Cluster::of(&["a1", "b1"])
        .with(deployment("first", 1, &format!("nodeSelector: {{{ZONE}: a}}")))
        .with(deployment("second", 1, &format!("nodeSelector: {{{ZONE}: b}}")))
        .with(workload("DaemonSet", "agent", "", ""))
        .play(Event::Upgrade { surge: 0 });
    let pinned = ["first", "second"].map(|name| format!("{name} completes-pending 0/1!"));
    assert_eq!(lowest(&report), [&pinned[..], &["agent completes 2/2".into()]].concat());
}
