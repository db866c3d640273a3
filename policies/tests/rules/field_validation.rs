//! The validation that schemas lack. `tests/tests/admission` compares it with a real server's.

use seaworthy_policies::Severity::Error;
use serde_json::Value;

use crate::support::*;

const RULE: &str = "field-invalid";

fn at(version: &str, object: Value) -> World {
    world([object]).config(&format!("{{ruleset: 2, kubeVersion: '{version}'}}"))
}

fn cron_job() -> Value {
    workload("CronJob", "nightly")
        .with("/spec/schedule", "'@daily'")
        .pod("spec/restartPolicy", "Never")
}

#[test]
fn each_message_has_the_value_the_bound_and_the_way_out() {
    let (web, job) = (|| deployment("web", 3), cron_job);
    for (object, expected) in [
        (web().with("/metadata/name", "web_v2"), "metadata.name is \"web_v2\", which holds '_'"),
        (web().container("ports", "[{containerPort: 80800}]"), "is 80800 and not 1 to 65535"),
        (
            web()
                .container("volumeMounts", "[{name: confg, mountPath: /a}]")
                .pod("spec/volumes", "[{name: config}]"),
            "has no such volume, so the API server refuses the object. did you mean config?",
        ),
        (
            web().pod("spec/volumes", "[{name: a, secret: {secretName: a, defaultMode: 644}}]"),
            "write 0644 in YAML, or 420",
        ),
        (
            web().with("/spec/strategy/rollingUpdate", "{maxSurge: 0, maxUnavailable: 0%}"),
            "are both 0",
        ),
        (job().with("/metadata/name", &"a".repeat(55)), "has 55 characters where 52 fit"),
        (job().with("/spec/schedule", "0 0 * * 7"), "has no weekday from 0 to 6"),
        (job().with("/spec/schedule", "0 0 0 * * *"), "has 6 fields and not 5"),
        (job().with("/spec/timeZone", "Europe/Pari"), "is no time zone"),
    ] {
        at("1.34", object).says(RULE, Error, expected);
    }
}

#[test]
fn a_check_holds_only_in_the_versions_that_make_it() {
    let zoned = cron_job().with("/spec/schedule", "TZ=UTC 0 * * * *");
    at("1.28", zoned.clone()).is_silent(RULE);
    at("1.29", zoned).says(RULE, Error, "move the zone to timeZone");
    let odd_name = deployment("web", 3).container("env", "[{name: 'a:b'}]");
    at("1.31", odd_name.clone()).says(RULE, Error, "is no variable's name");
    at("1.32", odd_name).is_silent(RULE);
}

#[test]
fn a_patch_may_lack_what_is_required() {
    let named = |api_version, kind| object(api_version, kind, "web");
    for patch in [
        named("apps/v1", "Deployment").with("/spec/replicas", "3"),
        named("apps/v1", "Deployment")
            .with("/spec/template/spec/containers", "[{name: app, args: [a]}]"),
        named("batch/v1", "CronJob").with("/spec/suspend", "true"),
        named("v1", "Service").with("/spec/type", "LoadBalancer"),
        named("v1", "Service").with("/metadata/annotations", "{a: b}"),
        named("autoscaling/v2", "HorizontalPodAutoscaler").with("/spec/maxReplicas", "9"),
    ] {
        at("1.34", patch).is_silent(RULE);
    }
    at("1.34", named("v1", "Service")).says(RULE, Error, "spec.ports is required");
}

#[test]
fn a_placeholder_may_stand_for_what_is_required() {
    let mounted = deployment("web", 3).container("volumeMounts", "[{name: data, mountPath: /a}]");
    at("1.34", mounted.pod("spec/volumes", "[{name: '${VOLUME}'}]")).is_silent(RULE);
    let service =
        object("v1", "Service", "web").with("/spec", "{selector: {app: web}, clusterIP: '${IP}'}");
    at("1.34", service).is_silent(RULE);
}

#[test]
fn an_autoscaler_may_go_to_zero_only_on_a_metric_that_needs_no_pod() {
    let idle = || hpa(0, 3).with("/spec/scaleTargetRef/apiVersion", "apps/v1");
    at("1.34", idle()).says(RULE, Error, "HPAScaleToZero");
    let queue =
        "[{type: External, external: {metric: {name: queue}, target: {type: Value, value: 1}}}]";
    at("1.34", idle().with("/spec/metrics", queue)).is_silent(RULE);
}

#[test]
fn an_empty_enum_is_refused_only_where_the_server_refuses_it() {
    let class = |field| {
        let class = object("storage.k8s.io/v1", "StorageClass", "disk");
        class.with("/provisioner", "example.com/disk").with(field, "''")
    };
    at("1.34", class("/reclaimPolicy")).is_silent(RULE);
    at("1.34", class("/volumeBindingMode")).says(RULE, Error, "WaitForFirstConsumer");
}

#[test]
fn what_a_released_rule_reports_is_not_repeated() {
    at("1.34", deployment("web", 3).with("/spec/selector", "null")).is_silent(RULE);
    at("1.34", budget("minAvailable: 1, maxUnavailable: 1")).is_silent(RULE);
}
