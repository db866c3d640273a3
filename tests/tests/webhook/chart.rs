//! What is in deploy/, checked without a cluster.

use std::fs;

use seaworthy_document::yaml::read_documents;
use seaworthy_tests::control_plane::succeed;
use seaworthy_tests::programs::{linter, tool};
use seaworthy_tests::webhook::{NAMESPACE, chart_dir};
use seaworthy_tests::workspace_dir;
use serde_json::{Value, json};

use crate::manifests::{Outcome, assert_that};

const EVERYTHING: &str = "--set=certificates.source=cert-manager,certificates.clientCA=pem,\
    monitoring.podMonitor=true,monitoring.alerts=true,monitoring.dashboard=true,admission.pods=true,\
    hostNetwork=true,port=9443,config.webhook.mutate={pdb-unhealthy-pods-stuck}";
const OWN_SECRET: &str = "--set=certificates.source=secret,certificates.secretName=own,\
    certificates.caBundle=-----BEGIN CERTIFICATE-----";

fn template(flags: &[&str]) -> std::process::Command {
    let mut helm = tool("helm");
    helm.args(["template", NAMESPACE])
        .arg(chart_dir())
        .args(["--namespace", NAMESPACE])
        .args(flags);
    helm
}

fn objects(yaml: &str) -> Vec<Value> {
    read_documents(yaml.as_bytes()).unwrap().iter().map(|it| it.root().to_json()).collect()
}

#[test]
#[ignore = "needs helm"]
fn the_chart_passes_helm_lint_and_our_own_with_no_suppression() {
    for flags in [&[][..], &[EVERYTHING], &[OWN_SECRET]] {
        succeed(tool("helm").args(["lint", "--strict"]).arg(chart_dir()).args(flags));
        let rendered = succeed(&mut template(flags));
        assert!(!rendered.contains("seaworthy/ignore") && !rendered.contains("seaworthy: ignore"));
        let file = tempfile::NamedTempFile::with_suffix(".yaml").unwrap();
        fs::write(&file, rendered).unwrap();
        let output = linter()
            .args(["lint", "--min-severity=note", "--format=json"])
            .arg(file.path())
            .output();
        let report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
        let findings = report["findings"].as_array().unwrap();
        // With a certificate in a Secret, a note says that the Secret is not among the manifests.
        assert!(
            findings.iter().all(|it| !flags.is_empty() && it["severity"] == "note"),
            "{report:#}"
        );
        assert_eq!(report["errors"], json!([]));
    }
}

#[test]
#[ignore = "needs helm"]
fn the_plain_manifests_are_what_the_chart_renders_and_hold_no_certificate() {
    let rendered = succeed(&mut template(&[]));
    let stored = fs::read_to_string(workspace_dir().join("deploy/seaworthy.yaml")).unwrap();
    assert!(
        objects(&rendered) == objects(&stored),
        "run: helm template seaworthy deploy/chart --namespace seaworthy > deploy/seaworthy.yaml"
    );
    assert!(!rendered.contains("caBundle") && !rendered.contains("kind: Secret"));
    assert_eq!(succeed(&mut template(&[EVERYTHING])), succeed(&mut template(&[EVERYTHING])));
    assert!(rendered.contains(concat!("seaworthy-webhook:", env!("CARGO_PKG_VERSION"))));
}

#[test]
#[ignore = "needs helm"]
fn values_that_cannot_work_are_refused_by_name() {
    for (flag, named) in [
        ("--set=mode=deny", "mode"),
        ("--set=replicaCount=3", "replicaCount"),
        ("--set=certificates.source=secret", "secretName"),
        ("--set=hostNetwork=true", "10250"),
    ] {
        let outcome = Outcome::of(&mut template(&[flag]), "");
        assert!(!outcome.succeeded && outcome.stderr.contains(named), "{outcome:?}");
    }
}

#[test]
#[ignore = "needs promtool"]
fn the_alerts_fire_when_they_should() {
    let alerts = chart_dir().join("monitoring/alerts.yaml");
    succeed(tool("promtool").args(["check", "rules"]).arg(alerts));
    succeed(
        tool("promtool")
            .args(["test", "rules"])
            .arg(workspace_dir().join("deploy/alerts.test.yaml")),
    );
}

#[test]
#[ignore = "needs promtool"]
fn each_query_of_the_dashboard_is_valid() {
    let dashboard = fs::read(chart_dir().join("monitoring/dashboard.json")).unwrap();
    let dashboard: Value = serde_json::from_slice(&dashboard).unwrap();
    let panels = dashboard["panels"].as_array().unwrap().iter();
    let targets = panels.flat_map(|panel| panel["targets"].as_array().unwrap()).enumerate();
    let rules: Vec<_> =
        targets.map(|(at, it)| json!({"record": format!("q{at}"), "expr": it["expr"]})).collect();
    assert_eq!(rules.len(), 16);
    let file = json!({"groups": [{"name": "dashboard", "rules": rules}]}).to_string();
    assert_that!(
        Outcome::of(tool("promtool").args(["check", "rules", "/dev/stdin"]), &file),
        succeeded
    );
}

/// Every metric that the alerts and the dashboard query, without `seaworthy_`.
pub(crate) fn queried_metrics() -> Vec<String> {
    let files =
        ["alerts.yaml", "dashboard.json"].map(|name| chart_dir().join("monitoring").join(name));
    let text = files.map(|file| fs::read_to_string(file).unwrap()).concat();
    let words = text.split(|character: char| !character.is_ascii_lowercase() && character != '_');
    words.filter_map(|word| word.strip_prefix("seaworthy_")).map(str::to_owned).collect()
}
