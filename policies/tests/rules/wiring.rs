use seaworthy_policies::Severity::{Error, Note, Warning};
use seaworthy_policies::{View, Views};
use serde_json::Value;

use crate::support::*;

const REFERENCE: &str = "reference-missing";

fn service(spec: &str) -> Value {
    object("v1", "Service", "web").with("/spec", &format!("{{selector: {{app: web}}, {spec}}}"))
}

#[test]
fn a_selector_must_match_its_template() {
    world([deployment("web", 0).pod("metadata/labels/app", "other")]).says(
        "selector-mismatch",
        Error,
        "has app=other",
    );
    world([deployment("web", 1).with("/spec/selector", "null")]).says(
        "selector-mismatch",
        Error,
        "there is none",
    );
    world([deployment("web", 1).with("/spec/selector", "null").container("image", "null")])
        .is_silent("selector-mismatch");
}

#[test]
fn api_versions_are_judged_against_the_target() {
    const RULE: &str = "api-version-removed";
    let old = || budget("maxUnavailable: 1").with("/apiVersion", "policy/v1beta1");
    world([old()]).config("kubeVersion: 1.20").is_silent(RULE);
    world([old()]).config("kubeVersion: 1.24").says(RULE, Warning, "from 1.25");
    world([old()]).config("kubeVersion: 1.25").says(RULE, Error, "removed in 1.25");
    assert_eq!(world([old()]).fixed(RULE), budget("maxUnavailable: 1"));
    world([old().with("/spec/selector", "{}")]).has_no_fix(RULE);
    world([object("extensions/v1beta1", "Ingress", "web")]).has_no_fix(RULE);
}

#[test]
fn only_named_probe_ports_need_declaring() {
    let probing =
        |port| world([deployment("web", 1).container("readinessProbe/tcpSocket/port", port)]);
    probing("8080").is_silent("probe-port-unknown");
    probing("'8080'").says("probe-port-unknown", Error, "remove the quotes");
    probing("http").says("probe-port-unknown", Error, "never becomes Ready");
}

#[test]
fn probes_are_compared_as_the_server_defaults_them() {
    let with = |liveness| {
        world([deployment("web", 1)
            .container("readinessProbe", "{httpGet: {port: 80}}")
            .container("livenessProbe", liveness)])
    };
    with("{httpGet: {port: 80, path: /, scheme: HTTP}, periodSeconds: 10}").says(
        "probes-identical",
        Note,
        "30 s",
    );
    with("{httpGet: {port: 80, path: /live}}").is_silent("probes-identical");
    with("{httpGet: {port: 80}, timeoutSeconds: 5}").is_silent("probes-identical");
}

#[test]
fn a_service_with_another_backend_survives_one_pod() {
    world([service(""), deployment("web", 1)]).says("single-replica", Note, "only one pod");
    world([service(""), deployment("web", 1), hpa(1, 3)]).is_silent("single-replica");
    world([
        service(""),
        deployment("web", 1),
        deployment("canary", 1).pod("metadata/labels/app", "web"),
    ])
    .is_silent("single-replica");
    world([service(""), deployment("web", 3).with("/spec/strategy/type", "Recreate")]).says(
        "single-replica",
        Note,
        "each rollout",
    );
}

#[test]
fn a_service_needs_pods_and_their_named_ports() {
    const RULE: &str = "service-selects-nothing";
    world([service("")]).says(RULE, Note, "no endpoints");
    world([service("")]).views(Views::all(View::Complete)).says(RULE, Warning, "no endpoints");
    world([service("type: ExternalName")]).is_silent(RULE);
    let named = || service("ports: [{port: 80, targetPort: http}]");
    world([named(), deployment("web", 1)]).says(RULE, Warning, "a port named http");
    world([named(), deployment("web", 1).container("ports", "[{name: http, containerPort: 80}]")])
        .is_silent(RULE);
}

#[test]
fn a_missing_object_is_a_warning_only_with_a_near_miss_or_a_complete_view() {
    let web = || {
        deployment("web", 1).container(
            "envFrom",
            "[{secretRef: {name: tokens}}, {secretRef: {name: extra, optional: true}}]",
        )
    };
    world([web()]).says(REFERENCE, Note, "Secret tokens is not in view");
    world([web(), object("v1", "Secret", "token")]).says(
        REFERENCE,
        Warning,
        "did you mean Secret token?",
    );
    world([web()]).views(Views::all(View::Complete)).says(REFERENCE, Warning, "does not exist");
    world([web()]).views(Views::all(View::Absent)).is_silent(REFERENCE);
    world([hpa(1, 2), workload("StatefulSet", "web")]).says(
        REFERENCE,
        Warning,
        "did you mean StatefulSet web?",
    );
    world([hpa(1, 2).with("/spec/scaleTargetRef/kind", "Prometheus")]).is_silent(REFERENCE);
    let ingress = |port: &str| {
        object("networking.k8s.io/v1", "Ingress", "web")
            .with("/spec/defaultBackend/service", &format!("{{name: api, port: {{name: {port}}}}}"))
    };
    world([ingress("http")]).says(REFERENCE, Note, "Service api");
    world([ingress("use-annotation")]).is_silent(REFERENCE);
}

#[test]
fn generated_names_and_other_groups_are_no_duplicates() {
    let generated = || workload("Job", "web").with("/metadata", "{generateName: web-}");
    world([
        generated(),
        generated(),
        service(""),
        object("serving.knative.dev/v1", "Service", "web"),
    ])
    .is_silent("object-duplicate");
}
