//! The built-in table of controllers, release by release.

use seaworthy_policies::Severity::{Note, Warning};
use serde_json::Value;

use crate::support::*;

const LOW: &str = "client-qps-low";
const WORKERS: &str = "client-qps-workers-mismatch";
const BURST: &str = "client-burst-below-qps";
const EXCESSIVE: &str = "client-qps-excessive";

fn running(image: &str, args: &str) -> Value {
    deployment("web", 1).container("image", &format!("example.com/{image}")).container("args", args)
}

fn with_variable(image: &str, name: &str, value: &str) -> Value {
    running(image, "[]").container("env", &format!("[{{name: {name}, value: '{value}'}}]"))
}

fn latest(objects: impl IntoIterator<Item = Value>) -> World {
    world(objects).config("ruleset: 2")
}

#[test]
fn defaults_follow_the_version_in_the_tag() {
    for (image, qps) in [
        ("kyverno/kyverno:v1.12.7", 20),
        ("kyverno/kyverno:v1.13.0", 100),
        ("kyverno/background-controller:v1.15.0", 100),
        ("kyverno/reports-controller:v1.15.0", 300),
        ("vpa-recommender:1.4.0", 5),
        ("vpa-updater:1.5.1", 50),
        ("velero:v1.13.2", 20),
        ("velero:v1.14.0", 100),
        ("external-secrets:v0.11.0", 5),
        ("external-secrets:v1.0.0", 50),
        ("cert-manager-controller:v1.20.0", 20),
        ("cilium/cilium:v1.15.0", 5),
        ("cilium/cilium:v1.18.0", 10),
        ("cilium/operator-generic:v1.18.0", 100),
        ("snapshot-controller:v8.3.0", 5),
    ] {
        world([running(image, "[]")]).config("options: {minClientQps: 999}").says(
            LOW,
            Note,
            &format!("QPS of {qps} by default"),
        );
    }
}

#[test]
fn with_no_version_only_what_every_release_does_is_judged() {
    for tag in ["", ":latest", ":v1", "@sha256:00"] {
        let image = |name| format!("{name}{tag}");
        latest([running(&image("vpa-recommender"), "[]")]).is_silent(LOW);
        latest([running(&image("vpa-recommender"), "[--kube-api-qps=30]")]).is_silent(BURST);
        latest([running(&image("crossplane"), "[--max-reconcile-rate=1]")]).is_silent(LOW);
        latest([running(&image("vpa-recommender"), "[--kube-api-qps=2]")])
            .says(LOW, Warning, "QPS of 2");
        latest([running(&image("csi-attacher"), "[]")]).says(LOW, Note, "5 by default");
    }
}

#[test]
fn a_finding_that_only_the_corrected_table_gives_is_in_rule_set_2() {
    let kyverno = |args| running("kyverno/kyverno:v1.15.0", args);
    latest([kyverno("[--clientRateLimitBurst=250]")]).is_silent(BURST);
    world([kyverno("[--clientRateLimitBurst=50]")]).says(BURST, Warning, "QPS of 100 by default");
    for (controller, rule) in [
        (kyverno("[--clientRateLimitQPS=280]"), BURST),
        (running("snapshot-controller:v8.3.0", "[--worker-threads=100]"), WORKERS),
        (
            with_variable(
                "argocd:v3.1.0",
                "ARGOCD_APPLICATION_CONTROLLER_STATUS_PROCESSORS",
                "500",
            ),
            WORKERS,
        ),
    ] {
        assert_eq!(world([controller.clone()]).severities(rule), [Note]);
        assert_eq!(latest([controller]).severities(rule), [Warning]);
    }
}

#[test]
fn crossplane_never_gets_more_workers_from_a_fix() {
    let at = |tag, rate| {
        latest([running(&format!("crossplane:{tag}"), &format!("[--max-reconcile-rate={rate}]"))])
    };
    at("v2.1.0", 3).is_silent(LOW);
    at("v2.1.0", 200).is_silent(EXCESSIVE);
    at("v2.0.2", 3).says(LOW, Warning, "also raises its number of workers");
    at("v2.0.2", 3).has_no_fix(LOW);
    at("v1.10.0", 3).says(LOW, Warning, "QPS of 15");
    at("v1.9.0", 3).says(LOW, Warning, "QPS of 6");
}

#[test]
fn the_flags_of_cert_manager_beat_its_config_file() {
    let at = |tag, args| {
        let image = format!("cert-manager-controller:{tag}");
        latest([running(&image, &format!("[--concurrent-workers=120, {args}]"))])
    };
    at("v1.19.0", "").says(WORKERS, Warning, "20 by default");
    at("v1.19.0", "--config=/c.yaml").is_silent(WORKERS);
    at("v1.19.0", "--config=/c.yaml, --kube-api-qps=20").says(WORKERS, Warning, "QPS of 20");
    at("v1.19.0", "--config=/c.yaml, --kube-api-qps=100").is_silent(BURST);
    at("v1.21.0", "--kube-api-qps=5").is_silent(WORKERS);
}

#[test]
fn cilium_reads_its_config_map() {
    let agent = |args| running("cilium/cilium:v1.18.0", &format!("[--config-dir=/c, {args}]"));
    let map = |data| object("v1", "ConfigMap", "cilium-config").with("/data", data);
    latest([agent("")]).is_silent(LOW);
    latest([agent(""), map("{k8s-client-qps: '50', k8s-client-burst: '100'}")]).is_silent(LOW);
    latest([agent(""), map("{}")]).says(LOW, Note, "10 by default");
    latest([agent(""), map("{k8s-client-qps: '10'}")]).says(LOW, Note, "QPS of 10,");
    latest([agent(""), map("{k8s-client-qps: '50'}")]).says(BURST, Warning, "20 by default");
    let slow = latest([agent(""), map("{k8s-client-qps: '2'}")]);
    slow.says(LOW, Warning, "raise k8s-client-qps in its ConfigMap");
    slow.has_no_fix(LOW);
    assert_eq!(slow.map(LOW, |finding| finding.rests_on_another_object), [true]);
    latest([agent("--k8s-client-qps=50"), map("{k8s-client-qps: '2'}")]).is_silent(LOW);
}

#[test]
fn zero_and_negative_numbers_mean_what_the_controller_makes_of_them() {
    let argo_cd = |image| latest([with_variable(image, "ARGOCD_K8S_CLIENT_QPS", "-1")]);
    argo_cd("argocd:v3.1.0").is_silent(EXCESSIVE);
    argo_cd("argocd:v2.2.0").says(EXCESSIVE, Note, "turns its rate limit off");
    let knative = |qps| {
        latest([with_variable("knative.dev/serving/cmd/controller:v1.19.0", "KUBE_API_QPS", qps)])
    };
    knative("0").is_silent(LOW);
    knative("-1").is_silent(EXCESSIVE);
    knative("5").says(LOW, Warning, "QPS of 5");
}

#[test]
fn workers_that_wait_on_a_driver_are_a_note_once_the_qps_is_raised() {
    let attacher =
        |qps| latest([running("csi-attacher:v4.6.0", &format!("[--worker-threads=400, {qps}]"))]);
    attacher("--kube-api-qps=50").says(WORKERS, Note, "not while they wait on the driver");
    attacher("").says(WORKERS, Warning, "5 by default");
}

#[test]
fn no_flag_is_offered_to_a_program_that_lacks_it() {
    latest([running("csi-attacher:v3.1.0", "[--v=2]")]).has_no_fix(LOW);
    latest([running("csi-attacher:v3.2.0", "[--v=2]")]).fixed(LOW);
    latest([running("external-secrets:v0.9.0", "[webhook, --port=10250]")]).is_silent(LOW);
}
