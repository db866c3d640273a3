//! Services that reach the wrong pods, or the wrong port.

use seaworthy_policies::Severity::{Note, Warning};
use serde_json::Value;

use crate::support::*;

fn web() -> Value {
    deployment("web", 2).container("ports", "[{name: http, containerPort: 8080}]")
}

fn beside(kind: &str) -> Value {
    workload(kind, "other").pod("metadata/labels/app", "web")
}

#[test]
fn a_stray_pod_matters_only_under_a_numeric_port() {
    const RULE: &str = "service-selects-too-much";
    let numeric = || web_service("ports: [{port: 8080}]");
    latest([web(), numeric(), beside("CronJob")]).says(RULE, Warning, "while it runs");
    let client = beside("Deployment").container("env", "[{name: API, value: 'http://web:8080'}]");
    latest([web(), numeric(), client]).says(
        RULE,
        Warning,
        "Deployment other, which does not serve port 8080",
    );
    for (service, other) in [
        (web_service("ports: [{port: 80, targetPort: http}]"), beside("Job")),
        (web_service("clusterIP: None, ports: [{port: 8080}]"), beside("Job")),
        (numeric(), beside("Deployment").container("args", "['--listen=:8080']")),
        (numeric(), beside("Deployment").container("readinessProbe", "{tcpSocket: {port: 8080}}")),
        (numeric(), beside("Deployment").container("image", "registry.example/web:2")),
        (numeric(), beside("Pod")),
    ] {
        latest([web(), service, other]).is_silent(RULE);
    }
    let shop = || latest([]).file("shop/web.yaml", [web(), numeric()]);
    shop().file("shop/jobs/other.yaml", [beside("Job")]).says(RULE, Warning, "Job other");
    shop().file("example/other.yaml", [beside("Job")]).is_silent(RULE);
}

#[test]
fn unready_pods_matter_where_a_client_could_get_a_ready_one() {
    const RULE: &str = "service-publishes-unready";
    let publishing =
        || web_service("publishNotReadyAddresses: true, ports: [{name: http, port: 80}]");
    assert_eq!(
        latest([web(), publishing()]).fixed(RULE)["spec"].get("publishNotReadyAddresses"),
        None
    );
    for (workload, service) in [
        (web(), publishing().with("/spec/clusterIP", "None")),
        (web(), publishing().with("/spec/ports/0/name", "http-metrics")),
        (web(), publishing().with("/spec/selector", "{statefulset.kubernetes.io/pod-name: web-0}")),
        (web().with("/spec/replicas", "1"), publishing()),
        (web().container("image", "hashicorp/vault"), publishing()),
        (web(), publishing().with("/spec/selector", "{app: web, vault-active: 'true'}")),
    ] {
        latest([workload, service]).is_silent(RULE);
    }
}

#[test]
fn a_port_is_undeclared_only_if_nothing_hints_at_it() {
    const RULE: &str = "service-port-undeclared";
    let to_80 = || web_service("ports: [{port: 80}]");
    latest([web(), to_80()]).says(
        RULE,
        Note,
        "goes to port 80, and Deployment web declares only 8080",
    );
    for workload in [
        deployment("web", 2),
        web().container("ports/0/name", "metrics"),
        web().container("env", "[{name: PORT, value: '80'}]"),
        web().container("livenessProbe", "{httpGet: {port: 80}}"),
    ] {
        latest([workload, to_80()]).is_silent(RULE);
    }
    latest([web(), web_service("ports: [{port: 80}, {port: 8080}]")]).is_silent(RULE);
}

#[test]
fn a_service_for_one_pod_needs_that_ordinal() {
    const RULE: &str = "service-selects-nothing";
    let set = || workload("StatefulSet", "web").with("/spec/replicas", "3");
    let for_pod = |name| {
        web_service("")
            .with("/spec/selector", &format!("{{statefulset.kubernetes.io/pod-name: {name}}}"))
    };
    latest([set(), for_pod("web-3")]).says(RULE, Warning, "run from 0 to 2");
    world([set(), for_pod("web-3")]).says(RULE, Note, "run from 0 to 2");
    latest([set(), for_pod("web-2")]).is_silent(RULE);
    latest([set().with("/spec/ordinals/start", "1"), for_pod("web-3")]).is_silent(RULE);
    latest([set(), hpa(1, 5).with("/spec/scaleTargetRef/kind", "StatefulSet"), for_pod("web-4")])
        .is_silent(RULE);
}
