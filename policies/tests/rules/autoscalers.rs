//! Autoscalers that get in each other's way.

use seaworthy_policies::Severity::{Error, Warning};
use serde_json::Value;

use crate::support::*;

fn web() -> Value {
    deployment("web", 2).requests("100m", "64Mi")
}

fn scaled_object() -> Value {
    object("keda.sh/v1alpha1", "ScaledObject", "queue").with("/spec/scaleTargetRef/name", "web")
}

#[test]
fn two_autoscalers_on_the_same_pods_give_one_finding() {
    const RULE: &str = "autoscaler-overlap";
    latest([hpa(2, 4), hpa(2, 4).with("/metadata/name", "second")]).says(
        RULE,
        Error,
        "scales Deployment web too",
    );
    latest([web(), hpa(2, 4), scaled_object()]).says(RULE, Error, "KEDA makes an HPA");
    let worker = |labels| {
        deployment("worker", 2)
            .pod("metadata/labels", labels)
            .with("/spec/selector/matchLabels", labels)
    };
    let of_worker = || seaworthy_builders::hpa("worker", 2, 4);
    for labels in ["{app: web, role: worker}", "{app: web}"] {
        latest([web(), hpa(2, 4), worker(labels), of_worker()]).says(
            RULE,
            Error,
            "also matches the pods of",
        );
    }
    let taking_over =
        scaled_object().with("/spec/advanced/horizontalPodAutoscalerConfig/name", "web");
    let paused =
        scaled_object().with("/metadata/annotations", "{autoscaling.keda.sh/paused: 'true'}");
    for other in [
        vec![taking_over],
        vec![paused],
        vec![worker("{app: worker}"), of_worker()],
        vec![worker("{app: web}")],
    ] {
        latest([web(), hpa(2, 4)]).file("app.yaml", other).is_silent(RULE);
    }
    let apart = latest([]).file("base/web.yaml", [web()]).file("dev/hpa.yaml", [hpa(2, 4)]);
    apart.file("prod/keda.yaml", [scaled_object()]).is_silent(RULE);
}

#[test]
fn a_vertical_autoscaler_conflicts_only_on_a_request_that_is_divided_by() {
    const RULE: &str = "vpa-hpa-conflict";
    let vertical = |field: &str, yaml| {
        let target = "{kind: Deployment, name: web}";
        object("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "web")
            .with("/spec/targetRef", target)
            .with(&format!("/spec/{field}"), yaml)
    };
    let (mode, policies) = ("updatePolicy/updateMode", "resourcePolicy/containerPolicies");
    for active in
        [vertical(mode, "Initial"), vertical(policies, "[{containerName: proxy, mode: 'Off'}]")]
    {
        latest([web(), hpa(2, 4), active]).says(RULE, Warning, "controlledResources: [memory]");
    }
    for harmless in [
        vertical(mode, "'Off'"),
        vertical(policies, "[{containerName: '*', controlledResources: [memory]}]"),
        vertical(policies, "[{containerName: app, mode: 'Off'}]"),
        vertical("targetRef/name", "other"),
    ] {
        latest([web(), hpa(2, 4), harmless]).is_silent(RULE);
    }
    let by_value =
        hpa(2, 4).with("/spec/metrics", "[{resource: {name: cpu, target: {averageValue: 1}}}]");
    latest([web(), by_value, vertical(mode, "Auto")]).is_silent(RULE);
}

#[test]
fn a_metric_fails_on_any_pod_under_the_selector_and_on_an_absent_container() {
    const RULE: &str = "hpa-without-requests";
    let beside = |kind| workload(kind, "other").pod("metadata/labels/app", "web");
    latest([web(), hpa(2, 4), beside("StatefulSet")]).says(RULE, Error, "StatefulSet other");
    latest([web(), hpa(2, 4), beside("Job")]).says(RULE, Warning, "even a finished one");
    latest([web(), hpa(2, 4), beside("Job").requests("1", "1Gi")]).is_silent(RULE);
    let naming = |name| {
        hpa(2, 4).with(
            "/spec/metrics",
            &format!("[{{containerResource: {{name: cpu, container: {name}}}}}]"),
        )
    };
    latest([web(), naming("ap")]).says(RULE, Error, "did you mean app?");
    latest([web(), naming("server")]).says(RULE, Warning, "has no container server");
    latest([web(), naming("istio-proxy")]).is_silent(RULE);
}
