//! The config, a report and the certificate are damaged while the webhook runs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use seaworthy_tests::control_plane::wait_until;
use seaworthy_tests::webhook::SelfSigned;
use serde_json::{Value, json};

use super::Gated;
use crate::manifests::*;

const SECRET: &str = "/api/v1/namespaces/seaworthy/secrets/seaworthy-certificate";
const REPORT: &str = "/apis/openreports.io/v1alpha1/namespaces/default/reports/seaworthy";

/// It asks for 0.4 bytes of memory, which is an error.
fn faulty(name: &str) -> Value {
    deployment(name, 2).in_namespace("default").requests("10m", "400m")
}

/// The chart's config only warns of the error, and the defaults deny it.
pub(super) fn an_emptied_file_keeps_the_last_good_one(gated: &Gated) {
    let Gated { cluster, installed, replica } = gated;
    let loaded = |source| format!(r#"load_success{{source="{source}"}}"#);
    for (file, source) in [("seaworthy.yaml", "config"), ("profiles.yaml", "profiles")] {
        installed.write_file(file, "");
        replica.wait_for_metric(&loaded(source), 0.0);
        let gives_cause = |line: &str| line.contains(file) && line.contains("the file is empty");
        wait_until("the cause", || replica.log().lines().any(gives_cause));
    }
    assert_that!(apply(cluster, &faulty("reported")), is_warned_by("quantity-suspicious"));
    gated.assert_a_fresh_error_is_denied();

    installed.write_file("seaworthy.yaml", "version: 1");
    replica.wait_for_metric(&loaded("config"), 1.0);
    assert_that!(try_out(cluster, &faulty("other")), is_denied_by("quantity-suspicious"));
}

pub(super) fn a_deleted_or_edited_report_is_restored(gated: &Gated) {
    let content = || {
        let report = gated.cluster.api().call("GET", REPORT, None).unwrap().json();
        json!([report["summary"], report["results"], report["metadata"]["labels"]])
    };
    wait_until("a report", || content()[0]["fail"] == 1);
    let original = content();
    for damage in [
        "delete report seaworthy",
        r#"patch report seaworthy --type=merge --patch={"results":[],"summary":{"fail":"none"}}"#,
        "label report seaworthy app.kubernetes.io/managed-by-",
    ] {
        assert_that!(kubectl(&gated.cluster, &format!("{damage} --namespace=default")), succeeded);
        wait_until(&format!("the report after `{damage}`"), || content() == original);
    }
    gated.assert_a_fresh_error_is_denied();
}

/// The API server keeps its connections, so each poll also shakes hands anew, trusting only what the
/// API server trusts at that moment.
pub(super) fn another_authority_in_the_secret_is_repaired(gated: &Gated) {
    let Gated { cluster, installed, replica } = gated;
    let authority = || cluster.api().get(SECRET)["data"]["ca.crt"].take();
    let (original, other) = (authority(), SelfSigned::default().pem);
    let patch = json!({"data": {"ca.crt": STANDARD.encode(&other)}});
    let line = format!("patch secret seaworthy-certificate --namespace=seaworthy --patch={patch}");
    let bundle_before = installed.ca_bundle();
    assert_that!(kubectl(cluster, &line), succeeded);
    wait_until("the repair to be published", || {
        installed.peer(replica).connect().unwrap();
        installed.ca_bundle() != bundle_before
    });
    assert!(!String::from_utf8(installed.ca_bundle()).unwrap().contains(other.trim()));
    let repaired = cluster.api().get(SECRET)["data"].take();
    assert!(repaired["ca.crt"] == original || repaired["previous-ca.crt"] == original);
    installed.peer(replica).connect().unwrap();
    gated.assert_a_fresh_error_is_denied();
}
