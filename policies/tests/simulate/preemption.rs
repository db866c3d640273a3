//! Which pods make way for one of a higher priority.

use seaworthy_policies::simulate::{Event, Report};

use crate::support::*;

fn class(name: &str, fields: &str) -> String {
    object("scheduling.k8s.io/v1", "PriorityClass", name, fields)
}

fn sized(name: &str, replicas: u32, cpu: &str, rest: &str) -> String {
    deployment(name, replicas, &format!("{}, {rest}", requests(cpu, "1Gi")))
}

fn waiting(report: &Report) -> Vec<&str> {
    assert_eq!(report.tried.len(), 1, "{:?}", report.tried);
    report.after.pending.iter().map(|pod| pod.workload.as_str()).collect()
}

#[test]
fn only_as_many_pods_are_preempted_as_the_room_needs() {
    let report = Cluster::of(&["a1"])
        .with(class("high", "value: 10"))
        .with(sized("batch", 4, "1", ""))
        .with(sized("web", 2, "1", "priorityClassName: high"))
        .play(Event::Apply);
    assert_eq!(waiting(&report), ["batch", "batch"]);
    assert_eq!(report.steps.iter().filter(|step| step.action == "preempt").count(), 2);
}

#[test]
fn a_pod_preempts_only_with_a_known_higher_priority_and_a_policy_that_lets_it() {
    for (name, fields, loser) in [
        ("high", "value: 10", "batch"),
        ("high", "value: 0", "web"),
        ("high", "value: 10, preemptionPolicy: Never", "web"),
        ("unseen", "value: 10", "web"),
        ("system-cluster-critical", "value: 0", "batch"),
    ] {
        let report = Cluster::of(&["a1"])
            .with(class("high", fields))
            .with(sized("batch", 1, "3", ""))
            .with(sized("web", 1, "3", &format!("priorityClassName: {name}")))
            .play(Event::Apply);
        assert_eq!(waiting(&report), [loser], "{name}: {fields}");
    }
}

#[test]
fn the_lowest_priority_goes_unless_a_budget_guards_it() {
    let cluster = Cluster::of(&["a1", "b1"])
        .with(class("high", "value: 10"))
        .with(class("low", "value: -5"))
        .with(sized("batch", 1, "3", ""))
        .with(sized("cache", 1, "3", "priorityClassName: low"));
    let apply = |cluster: Cluster| {
        let report =
            cluster.with(sized("web", 1, "3", "priorityClassName: high")).play(Event::Apply);
        report.steps.into_iter().find(|step| step.action == "preempt").unwrap().message
    };
    assert_says(&apply(cluster.clone()), "cache-1 is preempted by web-1");
    assert_says(&apply(cluster.with(budget("cache", "minAvailable: 1"))), "batch-1 is preempted");
}

#[test]
fn nothing_is_preempted_where_that_would_not_help() {
    let report = Cluster::of(&["a1"])
        .with(class("high", "value: 10"))
        .with(sized("batch", 1, "1", ""))
        .with(sized("web", 1, "5", "priorityClassName: high"))
        .play(Event::Apply);
    assert_eq!(waiting(&report), ["web"]);
    assert!(report.steps.iter().all(|step| step.action != "preempt"));
}
