//! The help of the startup rules, where the obvious advice would do harm.

use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::json;

use crate::heap::java;
use crate::support::*;

const EXCEEDS: &str = "heap-exceeds-limit";

#[test]
fn a_small_limit_keeps_room_outside_the_heap() {
    let with = |options, limit| world([java(options).container("resources/limits/memory", limit)]);
    for (limit, percent) in [("300Mi", "50.0"), ("768Mi", "65.0"), ("1Gi", "75.0")] {
        with("-server", limit).says("heap-unset", Note, &format!("MaxRAMPercentage={percent} "));
    }
    with("-Xmx512m", "512Mi").says(EXCEEDS, Error, "-Xmx256m, with -Xms no higher, or raise");
    with("-Xmx512m", "512Mi").says(EXCEEDS, Error, "raise the limit to 768Mi");
    with("-Xmx64m", "1Mi").says(EXCEEDS, Error, "grows. raise the limit to 128Mi");
}

#[test]
fn the_advised_option_is_the_one_that_decides() {
    let small = java("'-XX:MinRAMPercentage=100.0'").container("resources/limits/memory", "100Mi");
    world([small]).says(EXCEEDS, Error, "set -XX:MinRAMPercentage=50.0");
    world([java("'-XX:MaxRAM=4g', '-XX:MaxRAMPercentage=75.0'")]).says(EXCEEDS, Error, "-Xmx768m");
    world([java("-Xms900m, '-XX:MaxRAMPercentage=100.0'")]).says(EXCEEDS, Error, "and -Xms768m");
}

#[test]
fn a_java_that_may_predate_percentages_is_given_a_size() {
    world([java("'-XX:MaxRAMFraction=1'")]).says(EXCEEDS, Error, "set -Xmx768m");
    world([java("'-XX:+UseCGroupMemoryLimitForHeap'")]).says("heap-unset", Note, "add -Xmx768m");
}

#[test]
fn a_cpu_limit_is_removed_only_where_nothing_worse_takes_its_place() {
    let slow = java("-server").container("resources/limits/cpu", "200m");
    let range = object("v1", "LimitRange", "defaults")
        .with("/spec/limits", "[{type: Container, default: {cpu: 100m}}]");
    let says = |world: World, text| world.says("startup-cpu-starved", Warning, text);
    says(world([slow.clone()]), "write a request and remove the limit");
    says(world([slow.clone().container("resources/requests/cpu", "100m")]), ". remove the limit");
    says(world([slow, range]), ". set a higher limit");
}

#[test]
fn a_request_is_not_lowered_under_an_autoscaler_that_counts_in_percent() {
    let entry = "namespace: default, kind: Deployment, name: web, container: app";
    let with = |autoscaler| {
        world([deployment("web", 2).container("resources/requests/cpu", "2"), autoscaler])
            .profiles(&format!("version: 1\nworkloads: [{{{entry}, steady: {{cpu: 200m}}}}]"))
    };
    let target = |target: &str| {
        let metrics = format!("[{{type: Resource, resource: {{name: cpu, target: {target}}}}}]");
        hpa(2, 9).with("/spec/metrics", &metrics)
    };
    let rule = "requests-sized-for-startup";
    with(target("{averageUtilization: 70}")).says(rule, Note, "first change the CPU target of");
    with(target("{averageValue: 1}")).says(rule, Note, ". request about 200m");
}

#[test]
fn the_stabilisation_window_is_named_where_the_autoscaler_has_it() {
    let mut bursting = deployment("web", 2).container("resources/requests/cpu", "200m");
    bursting["metadata"]["annotations"]["seaworthy/startup"] =
        json!({"app": {"cpu": "2", "burstSeconds": 90}}).to_string().into();
    let spec = "{scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 9}";
    let old = object("autoscaling/v1", "HorizontalPodAutoscaler", "web").with("/spec", spec);
    let keda = object("keda.sh/v1alpha1", "ScaledObject", "web")
        .with("/spec/scaleTargetRef", "{name: web}")
        .with("/spec/triggers", "[{type: cpu, metricType: Utilization, metadata: {value: '70'}}]");
    for (autoscaler, text) in [
        (old, "move to autoscaling/v2 and set behavior."),
        (keda, "set advanced.horizontalPodAutoscalerConfig.behavior."),
    ] {
        world([bursting.clone(), autoscaler]).says("hpa-startup-flapping", Warning, text);
    }
}
