use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::Value;

use crate::support::*;

const MISSING: &str = "requests-missing";
const MISSPELT: &str = "resources-misspelt";
const SUSPICIOUS: &str = "quantity-suspicious";
const EXCEED: &str = "requests-exceed-limits";
const HPA: &str = "hpa-without-requests";

fn web(resources: &str) -> Value {
    deployment("web", 2).container("resources", resources)
}

fn limit_range(item: &str) -> Value {
    object("v1", "LimitRange", "defaults")
        .with("/spec/limits", &format!("[{{type: Container, {item}}}]"))
}

#[test]
fn missing_requests_name_the_qos_class() {
    world([web("{}")]).says(MISSING, Warning, "no CPU or memory request; the pod is BestEffort");
    world([web("{limits: {cpu: 1}}")]).says(
        MISSING,
        Warning,
        "no memory request; the pod is Burstable",
    );
    let with_init = |extra| {
        web("{limits: {cpu: 1, memory: 1Gi}}")
            .pod("spec/initContainers", &format!("[{{name: init, {extra}}}]"))
    };
    world([with_init("")]).says(
        MISSING,
        Note,
        "init container init has no CPU or memory request; the pod is Burstable",
    );
    world([with_init("restartPolicy: Always")]).says(MISSING, Warning, "sidecar init");
}

#[test]
fn requests_that_come_from_elsewhere_or_are_unknown_count() {
    for objects in [
        vec![web("{requests: {cpu: 0, memory: '${MEM}'}}")],
        vec![web("'${RESOURCES}'")],
        vec![web("{}").pod("spec/resources", "{requests: {cpu: 1}, limits: {memory: 1Gi}}")],
        vec![web("{}"), limit_range("max: {cpu: 2}, min: {memory: 64Mi}")],
        vec![deployment("web", 0)],
    ] {
        world(objects).is_silent(MISSING);
    }
}

#[test]
fn the_fix_for_missing_requests_comes_only_from_a_profile() {
    let profile = "workloads: [{namespace: default, kind: Deployment, name: web, container: app, startup: {memory: 900Mi}, steady: {cpu: 200m, memory: 600Mi}}]";
    world([web("{}")]).has_no_fix(MISSING);
    for written in ["null", "{}", "{requests: {}}", "{requests: {cpu: 200m}}"] {
        assert_eq!(
            world([web(written)]).profiles(profile).fixed(MISSING),
            web("{requests: {cpu: 200m, memory: 900Mi}}")
        );
    }
}

#[test]
fn misspelt_keys_are_moved_to_where_they_work() {
    let right = web("{requests: {memory: 1Gi}}");
    for wrong in [
        web("{request: {memory: 1Gi}}"),
        web("{Requests: {memory: 1Gi}}"),
        web("{requests: {Memory: 1Gi}}"),
        web("{requests: {mem: 1Gi}}"),
        web("{memory: 1Gi}"),
        deployment("web", 2).container("resource", "{requests: {memory: 1Gi}}"),
        deployment("web", 2).container("requests", "{memory: 1Gi}"),
    ] {
        world([wrong.clone()]).is_silent(MISSING);
        assert_eq!(world([wrong]).fixed(MISSPELT), right);
    }
    let nested = web("{requests: {cpu: 1, limits: {cpu: 2}}}");
    assert_eq!(world([nested]).fixed(MISSPELT), web("{requests: {cpu: 1}, limits: {cpu: 2}}"));
    world([web("{limit: {cpu: 1}, limits: {memory: 1Gi}}")]).has_no_fix(MISSPELT);
    world([web("{claims: [{name: gpu}], limits: {nvidia.com/gpu: 1, hugepages-2Mi: 4Mi, ephemeral-storage: 1Gi}}")]).is_silent(MISSPELT);
}

#[test]
fn quantities_are_judged_by_size() {
    world([web("{limits: {memory: 400m}}")]).says(SUSPICIOUS, Error, "0.4 bytes");
    world([web("{requests: {cpu: 500}}")]).says(SUSPICIOUS, Warning, "500 cores");
    world([web("{requests: {cpu: 1000}}")]).says(SUSPICIOUS, Warning, "1000m");
    world([web("{requests: {cpu: 1Gi}}")]).says(SUSPICIOUS, Error, "1073741824 cores");
    world([web("{requests: {cpu: 99, memory: 1Mi}, limits: {memory: 0}}")]).is_silent(SUSPICIOUS);
    for (wrong, right) in [
        ("memory: 400m", "memory: 400Mi"),
        ("memory: 512", "memory: 512Mi"),
        ("cpu: 100M", "cpu: 100m"),
        ("cpu: 500", "cpu: 500m"),
    ] {
        let both = |amount| web(&format!("{{requests: {{{amount}}}, limits: {{{amount}}}}}"));
        assert_eq!(world([both(wrong)]).fixed(SUSPICIOUS), both(right));
    }
    world([web("{limits: {memory: 4}}")]).has_no_fix(SUSPICIOUS);
}

#[test]
fn a_request_may_not_exceed_its_own_or_a_default_limit() {
    world([web("{requests: {cpu: 1500m}, limits: {cpu: 1}}")]).says(
        EXCEED,
        Error,
        "500m over its limit of 1",
    );
    world([web("{requests: {cpu: 1000m}, limits: {cpu: 1}}")]).is_silent(EXCEED);
    world([web("{requests: {memory: 1Gi}, limits: {memory: 400m}}")]).is_silent(EXCEED);
    let defaulted =
        world([web("{requests: {memory: 1Gi}}"), limit_range("default: {memory: 512Mi}")]);
    defaulted.says(EXCEED, Error, "from LimitRange defaults, so every pod is refused");
    assert_eq!(defaulted.map(EXCEED, |finding| finding.rests_on_another_object), [true]);
    world([web("{}").pod("spec/resources", "{requests: {cpu: 2}, limits: {cpu: 1}}")]).says(
        EXCEED,
        Error,
        "the pod requests 2",
    );
}

#[test]
fn a_memory_limit_may_come_from_the_pod_or_a_limit_range() {
    world([web("{limits: {memory: 0}}")]).says("memory-limit-missing", Note, "no memory limit");
    world([web("{}").pod("spec/resources/limits/memory", "1Gi")]).is_silent("memory-limit-missing");
    world([web("{}"), limit_range("max: {memory: 1Gi}")]).is_silent("memory-limit-missing");
}

#[test]
fn utilisation_needs_a_request_in_each_container_that_it_counts() {
    let with_metric = |metric: &str| hpa(2, 9).with("/spec/metrics", &format!("[{metric}]"));
    let two = || {
        web("{requests: {cpu: 1}}")
            .pod("spec/initContainers", "[{name: proxy, restartPolicy: Always}, {name: init}]")
    };
    world([hpa(2, 9), two()]).says(HPA, Error, "none in sidecar proxy, so");
    world([hpa(2, 9), two().pod("spec/resources/requests/cpu", "2")]).is_silent(HPA);
    world([
        with_metric(
            "{containerResource: {name: cpu, container: app, target: {averageUtilization: 50}}}",
        ),
        two(),
    ])
    .is_silent(HPA);
    world([with_metric("{resource: {name: cpu, target: {averageValue: 100m}}}"), two()])
        .is_silent(HPA);
    world([with_metric("{pods: {}}"), two()]).is_silent(HPA);
}

#[test]
fn pinned_replicas_conflict_only_in_files() {
    const RULE: &str = "hpa-replicas-conflict";
    assert_eq!(world([hpa(2, 9), deployment("web", 2)]).fixed(RULE), workload("Deployment", "web"));
    world([hpa(2, 2), deployment("web", 2)]).is_silent(RULE);
    world([
        hpa(2, 9),
        deployment("web", 2).with("/metadata/uid", "a").with("/metadata/resourceVersion", "'1'"),
    ])
    .is_silent(RULE);
}
