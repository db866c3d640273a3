//! The `shutdown` family.

use seaworthy_policies::Severity::{Note, Warning};
use serde_json::Value;

use crate::support::*;

fn hooked(hook: &str) -> Value {
    deployment("web", 2).container("lifecycle/preStop", hook)
}

fn script(text: &str) -> Value {
    hooked(&format!("{{exec: {{command: [/bin/sh, -c, {text:?}]}}}}"))
}

#[test]
fn sleeps_that_leave_under_two_seconds_are_added_up() {
    const RULE: &str = "prestop-exceeds-grace";
    for (workload, said) in [
        (hooked("{sleep: {seconds: 30}}"), "sleeps 30 s and the default grace period is 30 s"),
        (hooked("{exec: {command: [sleep, '29']}}"), "sleeps 29 s"),
        (script("touch /tmp/stop; sleep 20 && sleep 15; nginx -s quit"), "sleeps 35 s"),
        (script("sleep 1.5m"), "set terminationGracePeriodSeconds: 120"),
        (script("sleep infinity"), "without end"),
        (script("sleep $WAIT").container("env", "[{name: WAIT, value: '45'}]"), "sleeps 45 s"),
        (
            script("sleep 10").pod("spec/terminationGracePeriodSeconds", "10"),
            "the grace period is 10 s",
        ),
    ] {
        latest([workload]).says(RULE, Warning, said);
    }
    for workload in [
        script("sleep 28"),
        script("nginx -s quit; sleep 45"),
        script("while pgrep app; do sleep 60; done"),
        script("sleep 45 &"),
        script("sleep $UNSET"),
        script("sleep 45").pod("spec/terminationGracePeriodSeconds", "'${GRACE}'"),
        script("sleep 45").pod("spec/terminationGracePeriodSeconds", "0"),
    ] {
        latest([workload]).is_silent(RULE);
    }
    let fixed = latest([script("sleep 45")]).fixed(RULE);
    assert_eq!(fixed["spec"]["template"]["spec"]["terminationGracePeriodSeconds"], 75);
}

#[test]
fn a_sleep_action_that_the_server_refuses_is_reported_once() {
    let world = latest([hooked("{sleep: {seconds: 45}}")]);
    world.is_silent("prestop-exceeds-grace");
    assert_eq!(world.severities("field-invalid").len(), 1);
}

#[test]
fn a_pause_is_missed_only_where_outside_traffic_arrives() {
    const RULE: &str = "prestop-missing";
    let route = |api_version, kind, spec| object(api_version, kind, "door").with("/spec", spec);
    let gateway = |backend| {
        route("gateway.networking.k8s.io/v1", "HTTPRoute", "{}")
            .with("/spec/rules", &format!("[{{backendRefs: [{backend}]}}]"))
    };
    let (web, plain) = (|| deployment("web", 2), || web_service("ports: [{port: 80}]"));
    for entry in [
        route("networking.k8s.io/v1", "Ingress", "{defaultBackend: {service: {name: web}}}"),
        route("route.openshift.io/v1", "Route", "{to: {name: web}}"),
        route("traefik.io/v1alpha1", "IngressRoute", "{routes: [{services: [{name: web}]}]}"),
        gateway("{name: web}"),
    ] {
        latest([web(), plain(), entry]).says(RULE, Note, "door still sends it traffic");
    }
    latest([web(), plain()]).is_silent(RULE);
    latest([web(), plain(), gateway("{name: web, namespace: other}")]).is_silent(RULE);
    let balancer = || web_service("type: LoadBalancer");
    latest([web(), balancer()]).says(RULE, Note, "{sleep: {seconds: 10}}");
    for pausing in [
        script("sleep 5"),
        web().container("args", "[--shutdown-delay=10s]"),
        web().with("/spec/strategy/type", "Recreate"),
    ] {
        latest([pausing, balancer()]).is_silent(RULE);
    }
}

#[test]
fn a_proxy_holds_a_job_unless_something_may_end_it() {
    const RULE: &str = "job-sidecar-never-exits";
    let with_proxy = |kind, fields: &str| {
        let proxy =
            format!("{{name: proxy, image: 'gcr.io/cloudsql-docker/gce-proxy:1.33', {fields}}}");
        let job = workload(kind, "web");
        let app = "{name: app, image: 'migrate:1'}";
        job.pod("spec/containers", &format!("[{app}, {proxy}]"))
    };
    latest([with_proxy("CronJob", "command: [/cloud_sql_proxy]")]).says(
        RULE,
        Warning,
        "never completes",
    );
    latest([with_proxy("Job", "").with("/spec/activeDeadlineSeconds", "60")]).says(
        RULE,
        Warning,
        "fails at its deadline",
    );
    for ended in [
        with_proxy("Deployment", ""),
        with_proxy("Job", "args: [--quitquitquit]"),
        with_proxy("Job", "command: [sh, -c, ./watch-for-a-file.sh]"),
        with_proxy("Job", "").pod("spec/shareProcessNamespace", "true"),
        with_proxy("Job", "").container("args", "['migrate; pkill proxy']"),
        workload("Job", "web").container("image", "pgbouncer"),
        workload("Job", "web")
            .pod("spec/initContainers", "[{name: p, image: pgbouncer, restartPolicy: Always}]"),
    ] {
        latest([ended]).is_silent(RULE);
    }
}
