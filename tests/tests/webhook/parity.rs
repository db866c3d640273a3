//! Both programs give the same findings.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use seaworthy_builders::yaml::blocks_under;
use seaworthy_tests::control_plane::{ControlPlane, Options, one_at_a_time, wait_until};
use seaworthy_tests::programs::{linter, webhook};
use seaworthy_tests::webhook::Installed;
use seaworthy_tests::workspace_dir;
use serde_json::Value;

use crate::manifests::{Outcome, custom_kind, namespace};

/// The kinds that the webhook both reviews and audits.
const GATED: &str =
    "Deployment StatefulSet DaemonSet Job CronJob PodDisruptionBudget HorizontalPodAutoscaler";
/// The kinds that it only looks up.
const SEEN: &str = "LimitRange PersistentVolumeClaim ResourceQuota";

/// The rules whose bad example can be compared. The other examples name a namespace, need a kind
/// that is not listed above, or are refused by the API server before any webhook is called.
const COMPARED: [&str; 38] = [
    "affinity-selector-mismatch",
    "autoscaler-overlap",
    "cronjob-can-pile-up",
    "daemonset-priority-missing",
    "emptydir-exceeds-limit",
    "heap-exceeds-limit",
    "heap-exceeds-request",
    "heap-unset",
    "hpa-replicas-conflict",
    "hpa-startup-flapping",
    "hpa-without-requests",
    "immutable-field-changed",
    "immutable-field-versioned",
    "job-sidecar-never-exits",
    "limit-below-startup-peak",
    "liveness-kills-startup",
    "pdb-blocks-eviction",
    "pdb-missing",
    "pdb-overlap",
    "pdb-selects-nothing",
    "pdb-unhealthy-pods-stuck",
    "pdb-unscalable-owner",
    "prestop-exceeds-grace",
    "protection-removed",
    "quota-rejects-pod",
    "rollout-deadlock",
    "runtime-option-invalid",
    "scale-down-blocked",
    "spread-key-unknown",
    "spread-missing",
    "spread-selector-mismatch",
    "spread-selector-too-broad",
    "spread-too-strict",
    "startup-cpu-starved",
    "startup-stalls-rollout",
    "state-without-volume",
    "tolerates-cordon",
    "volume-single-node-shared",
];

/// The manifest under "Bad" on each rule's page, by rule id.
fn bad_examples() -> Vec<(String, String)> {
    let mut examples = Vec::new();
    for entry in fs::read_dir(workspace_dir().join("docs/rules")).unwrap() {
        let path = entry.unwrap().path();
        let rule = path.file_stem().unwrap().to_str().unwrap();
        if rule != "README" {
            let page = fs::read_to_string(&path).unwrap();
            examples.push((rule.to_owned(), blocks_under(&page, "Bad")[0].to_owned()));
        }
    }
    examples.sort();
    examples
}

fn is_in_view(manifest: &str) -> bool {
    let mut kinds = manifest.lines().filter_map(|line| line.strip_prefix("kind: "));
    kinds.all(|kind| GATED.split(' ').chain(SEEN.split(' ')).any(|known| known == kind))
        && !manifest.contains("namespace:")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The linter's findings, less those of the rules for files only.
fn lint(manifest: &Path, namespace: &str) -> Vec<Value> {
    let flags = ["lint", "--format=json", "--min-severity=note", "--ignore", FILES_ONLY];
    let output = linter().args(flags).args(["--namespace", namespace]).arg(manifest).output();
    let mut report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    serde_json::from_value(report["findings"].take()).unwrap()
}

const FILES_ONLY: &str = "hpa-replicas-conflict,object-duplicate,resources-misspelt";

#[test]
#[ignore = "needs a control plane and helm"]
fn a_manifest_and_its_stored_object_give_the_same_findings() {
    let _lock = one_at_a_time();
    let program = webhook();
    let cluster = ControlPlane::start_with(Options { api_server_only: true, ..Options::default() });
    cluster.apply(&custom_kind("openreports.io", "v1alpha1", "Report").to_string());
    let mut stored = Vec::new();
    for (rule, manifest) in bad_examples() {
        if is_in_view(&manifest) && store(&cluster, &rule, &manifest) {
            stored.push(rule);
        }
    }
    assert_eq!(stored, COMPARED);

    let installed = Installed::new(&cluster, &["--set=admission.timeoutSeconds=30"]);
    let replica = installed.spawn(program);
    installed.route_to(&replica);
    replica.wait_for_metric("self_check_success", 1.0);
    replica.wait_until_current();
    let mut differences = Vec::new();
    for rule in &stored {
        let file = cluster.dir().join(format!("{rule}.yaml"));
        let findings = lint(&file, rule);
        differences.extend(compare_audit(&cluster, rule, &findings));
        differences.extend(compare_admission(&cluster, rule, &file, &findings));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn store(cluster: &ControlPlane, rule: &str, manifest: &str) -> bool {
    fs::write(cluster.dir().join(format!("{rule}.yaml")), manifest).unwrap();
    cluster.api().create("/api/v1/namespaces", &namespace(rule, None));
    let line = ["create", "--namespace", rule, "--filename=-"];
    Outcome::of(cluster.kubectl().args(line), manifest).succeeded
}

fn differences(what: &str, linted: &BTreeSet<String>, served: &BTreeSet<String>) -> Vec<String> {
    let only_linted =
        linted.difference(served).map(|it| format!("only in the linter, not {what}: {it}"));
    only_linted.chain(served.difference(linted).map(|it| format!("only in {what}: {it}"))).collect()
}

/// Compares findings of every severity with the audit's report, by fingerprint and field.
fn compare_audit(cluster: &ControlPlane, rule: &str, findings: &[Value]) -> Vec<String> {
    let path = format!("/apis/openreports.io/v1alpha1/namespaces/{rule}/reports/seaworthy");
    wait_until(&path, || cluster.api().call("GET", &path, None).unwrap().status == 200);
    let line = |rule_id: &Value, severity: &str, place: &Value| {
        format!("{rule} {rule_id} {severity} {} {}", place["pointer"], place["fingerprint"])
    };
    let linted = findings.iter().map(|it| line(&it["rule"], text(&it["severity"]), it)).collect();
    let report = cluster.api().get(&path);
    let audited = report["results"].as_array().unwrap().iter().map(|result| {
        let severity = match text(&result["severity"]) {
            "high" => "error",
            "medium" => "warning",
            _ => "note",
        };
        line(&result["policy"], severity, &result["properties"])
    });
    differences("the audit", &linted, &audited.collect())
}

/// Compares errors and warnings with what kubectl prints, word for word.
fn compare_admission(
    cluster: &ControlPlane,
    rule: &str,
    file: &Path,
    findings: &[Value],
) -> Vec<String> {
    let linted = findings.iter().filter(|it| it["severity"] != "note").map(|it| {
        let [rule, kind, name, message, help] = [
            &it["rule"],
            &it["object"]["kind"],
            &it["object"]["name"],
            &it["message"],
            &it["help"],
        ]
        .map(text);
        format!("{rule}: {kind} {name}: {message}. Fix: {help}")
    });
    let line = ["apply", "--server-side", "--dry-run=server", "--namespace", rule, "--filename"];
    let outcome = Outcome::of(cluster.kubectl().args(line).arg(file), "");
    let warned = outcome.stderr.lines().filter_map(|line| {
        let [rule, object, _field, rest] =
            line.strip_prefix("Warning: ")?.splitn(4, ": ").collect::<Vec<_>>()[..]
        else {
            return None;
        };
        // The API server's own warnings start with a field.
        (!rule.contains('.')).then(|| format!("{rule}: {object}: {rest}"))
    });
    differences("admission", &linted.collect(), &warned.collect())
}
