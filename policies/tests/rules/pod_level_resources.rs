//! A pod's own `spec.resources`, which the API server drops before 1.34.

use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::Value;

use crate::support::*;

const HPA: &str = "hpa-without-requests";
const OLD: &str = "{kubeVersion: '1.33', ruleset: 2}";

fn web(of_pod: &str) -> Value {
    deployment("web", 2).pod("spec/resources", of_pod)
}

#[test]
fn with_any_pod_level_request_one_container_that_has_the_resource_is_enough() {
    let beside = |web: Value, other| world([hpa(2, 9), web.pod("spec/initContainers", other)]);
    let sidecar = "[{name: log, restartPolicy: Always}]";
    let with_cpu = |of_pod| web(of_pod).container("resources/requests/cpu", "1");
    beside(with_cpu("{limits: {memory: 1Gi}}"), sidecar).is_silent(HPA);
    beside(with_cpu("{requests: {memory: 1Gi}}"), sidecar).is_silent(HPA);
    beside(with_cpu("{}"), sidecar).says(HPA, Error, "none in sidecar log");
    let memory_only = || web("{requests: {memory: 1Gi}}");
    beside(memory_only(), "[]").says(HPA, Error, "none in container app");
    beside(memory_only(), "[{name: init, resources: {requests: {cpu: 1}}}]").is_silent(HPA);
}

#[test]
fn a_metric_for_one_container_needs_its_own_request() {
    let metric =
        "[{containerResource: {name: cpu, container: app, target: {averageUtilization: 50}}}]";
    world([hpa(2, 9).with("/spec/metrics", metric), web("{requests: {cpu: 1}}")]).says(
        HPA,
        Error,
        "none in container app",
    );
}

#[test]
fn before_1_34_they_cover_nothing_from_rule_set_2() {
    let objects = || [hpa(2, 9), web("{requests: {cpu: 1}, limits: {memory: 1Gi}}")];
    for (rule, severity) in
        [(HPA, Error), ("requests-missing", Warning), ("memory-limit-missing", Note)]
    {
        world(objects()).config("ruleset: 2").is_silent(rule);
        assert_eq!(world(objects()).config("kubeVersion: '1.33'").severities(rule), [Note]);
        let found = world(objects()).config(OLD).map(rule, |finding| {
            (finding.severity, finding.related.iter().any(|it| it.message.contains("1.33 drops")))
        });
        assert_eq!(found, [(severity, true)]);
    }
    world([web("{requests: {cpu: 1}}")]).config("kubeVersion: '1.33'").says(
        "requests-missing",
        Warning,
        "the pod is BestEffort",
    );
}

#[test]
fn what_is_dropped_is_neither_refused_nor_scheduled() {
    for (rule, of_pod) in [
        ("requests-exceed-limits", "{requests: {cpu: 2}, limits: {cpu: 1}}"),
        ("quantity-suspicious", "{limits: {memory: 400m}}"),
        ("pods-unschedulable", "{requests: {cpu: 90}}"),
    ] {
        assert_eq!(world([web(of_pod), node("a", "z")]).severities(rule).len(), 1, "{rule}");
        world([web(of_pod), node("a", "z")]).config(OLD).is_silent(rule);
    }
}

#[test]
fn a_stored_object_that_has_them_shows_that_the_feature_is_on() {
    let stored = web("{requests: {cpu: 1, memory: 1Gi}}")
        .with("/metadata/uid", "a")
        .with("/metadata/resourceVersion", "'1'");
    for rule in [HPA, "requests-missing"] {
        world([hpa(2, 9), stored.clone()]).config(OLD).is_silent(rule);
    }
}
