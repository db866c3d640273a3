//! Unknown fields, types and versions of built-in kinds.

use seaworthy_policies::Severity::{Error, Note};
use serde_json::json;

use crate::support::*;

const UNKNOWN: &str = "field-unknown";
const INVALID: &str = "field-invalid";

fn checked(object: serde_json::Value) -> World {
    world([object]).config("ruleset: 2")
}

#[test]
fn a_misspelt_field_is_renamed() {
    let web = deployment("web", 3).container("readynessProbe", "{tcpSocket: {port: 80}}");
    checked(web.clone()).says(UNKNOWN, Error, "did you mean readinessProbe?");
    let fixed = checked(web).fixed(UNKNOWN);
    assert_eq!(
        fixed["spec"]["template"]["spec"]["containers"][0]["readinessProbe"]["tcpSocket"]["port"],
        80
    );
}

#[test]
fn a_field_at_the_wrong_level_is_moved() {
    let web = deployment("web", 3).container("nodeSelector", "{disk: ssd}");
    checked(web.clone()).says(UNKNOWN, Error, "move it to spec.template.spec");
    assert_eq!(
        checked(web).fixed(UNKNOWN)["spec"]["template"]["spec"]["nodeSelector"],
        json!({"disk": "ssd"})
    );
}

#[test]
fn a_required_field_that_is_misspelt_is_not_also_missing() {
    let web = deployment("web", 3).pod("spec/containers", "[{name: app, imgae: 'app:1'}]");
    checked(web.clone()).says(UNKNOWN, Error, "did you mean image?");
    checked(web).is_silent(INVALID);
}

#[test]
fn the_version_chooses_the_schema() {
    let web = || world([deployment("web", 3).container("lifecycle", "{stopSignal: SIGINT}")]);
    web().config("{ruleset: 2, kubeVersion: '1.32'}").says(
        UNKNOWN,
        Error,
        "only in a later Kubernetes",
    );
    web().config("{ruleset: 2, kubeVersion: '1.33'}").is_silent(UNKNOWN);
    let newer = world([deployment("web", 3).with("/spec/future", "1")])
        .config("{ruleset: 2, kubeVersion: '1.99'}");
    newer.says(UNKNOWN, Note, "unless it is newer than");
}

#[test]
fn without_an_opt_in_these_are_notes() {
    world([deployment("web", 3).with("/spec/replica", "3")]).says(UNKNOWN, Note, "replicas");
}

#[test]
fn placeholders_and_sops_metadata_are_no_fault() {
    let secret = object("v1", "Secret", "${NAME}")
        .with("/data", "{token: 'ENC[AES256_GCM,data:x]', other: '${OTHER}'}")
        .with("/immutable", "'{{ frozen }}'")
        .with("/sops", "{mac: x, version: 3.9.0}");
    checked(secret.clone()).is_silent(UNKNOWN);
    checked(secret).is_silent(INVALID);
}

#[test]
fn a_secrets_value_is_never_quoted() {
    let secret = object("v1", "Secret", "db")
        .with("/data", "{a: 'hunter2!'}")
        .with("/stringData", "{b: 12345}");
    let said = checked(secret).map(INVALID, |it| format!("{} {}", it.message, it.help));
    assert!(
        said.len() == 2 && said.iter().all(|it| !it.contains("hunter") && !it.contains("12345")),
        "{said:?}"
    );
}

#[test]
fn a_built_in_kind_under_the_wrong_version_is_refused() {
    let ingress = object("v1", "Ingress", "web");
    checked(ingress).says(INVALID, Error, "write Ingress in networking.k8s.io/v1");
}

#[test]
fn a_kind_that_was_in_beta_may_be_stable_by_now() {
    checked(object("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", "a"))
        .is_silent(INVALID);
}

#[test]
fn a_field_is_not_moved_into_a_rival_of_its_mapping() {
    let web = deployment("web", 3)
        .pod("spec/volumes", "[{name: a, storageos: {volumeName: a, pool: b}}]");
    checked(web).says(UNKNOWN, Error, "remove it, or set --kube-version");
}
