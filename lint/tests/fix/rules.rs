//! The fixes of the rules, alone and together.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use seaworthy_builders::yaml::blocks_under;
use seaworthy_document::yaml::read_documents;
use seaworthy_policies::Rule;
use serde_json::Value;

use crate::{Folder, stderr};

const EVERY_FIX: [&str; 4] = ["--fix", "--unsafe-fixes", "--min-severity", "note"];

/// The bad example on a rule's page.
#[derive(Debug, Clone)]
struct Example {
    rule: &'static str,
    manifests: &'static str,
    profiles: Option<&'static str>,
}

fn examples() -> Vec<Example> {
    let mut examples = Vec::new();
    for rule in Rule::all() {
        let blocks = blocks_under(rule.page(), "Bad");
        examples.push(Example {
            rule: rule.id(),
            manifests: blocks[0],
            profiles: blocks.get(1).copied(),
        });
    }
    examples
}

fn findings(folder: &Folder, flags: &[&str]) -> Vec<Value> {
    let output = folder.lint(&[flags, &["--format", "json"]].concat());
    let report: Value = serde_json::from_slice(&output.stdout).expect("a report");
    assert_eq!(report["errors"], Value::Array(Vec::new()));
    report["findings"].as_array().expect("findings").clone()
}

fn has_fix(finding: &Value) -> bool {
    !finding["fix"].is_null()
}

/// The rules whose bad example has a fix.
const FIXABLE: [&str; 24] = [
    "api-version-removed",
    "client-burst-below-qps",
    "client-qps-low",
    "client-qps-workers-mismatch",
    "env-duplicate",
    "field-invalid",
    "field-unknown",
    "hpa-replicas-conflict",
    "limit-below-startup-peak",
    "liveness-kills-startup",
    "pdb-blocks-eviction",
    "pdb-invalid",
    "pdb-unhealthy-pods-stuck",
    "prestop-exceeds-grace",
    "quantity-suspicious",
    "resources-misspelt",
    "rollout-deadlock",
    "runtime-option-invalid",
    "scale-down-blocked",
    "service-publishes-unready",
    "spread-key-unknown",
    "spread-selector-mismatch",
    "spread-too-strict",
    "volume-binding-immediate",
];

#[test]
fn each_fix_cures_its_rules_example() {
    let mut cured = Vec::new();
    for Example { rule, manifests, profiles } in examples() {
        let folder = Folder::with(manifests);
        folder.write("profiles.yaml", profiles.unwrap_or("version: 1"));
        let flags = ["--select", rule, "--profiles", "profiles.yaml"];
        let (fixable, others): (Vec<_>, Vec<_>) =
            findings(&folder, &flags).into_iter().partition(has_fix);
        if fixable.is_empty() {
            continue;
        }
        let output = folder.lint(&[&flags[..], &EVERY_FIX].concat());
        // A finding that stays is not cured, even if it no longer offers a fix.
        for left in findings(&folder, &flags) {
            let had_no_fix = others.iter().any(|other| other["fingerprint"] == left["fingerprint"]);
            assert!(had_no_fix, "{rule} still finds {left:#}\n{}", stderr(&output));
        }
        cured.push(rule);
    }
    cured.sort_unstable();
    assert_eq!(cured, FIXABLE);
}

const BUDGET: &str = "\
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: cart}
spec:
  minAvailable: \"1\" # one is enough
  selector:
    matchLabels: {app: cart}
";

#[test]
fn unsafe_fixes_wait_to_be_asked_for() {
    let folder = Folder::with(BUDGET);
    folder.lint(&["--fix", "--min-severity", "note"]);
    let unquoted = BUDGET.replace("\"1\"", "1");
    assert_eq!(folder.manifests(), unquoted);

    folder.write(crate::FILE, BUDGET.replace("minAvailable: \"1\"", "maxUnavailable: 0"));
    let blocking = folder.manifests();
    assert_eq!(folder.lint(&["--fix"]).status.code(), Some(1));
    assert_eq!(folder.manifests(), blocking);
}

#[test]
fn a_diff_shows_the_fix_and_writes_nothing() {
    let folder = Folder::with(BUDGET);
    let diff = String::from_utf8(folder.lint(&["--diff"]).stdout).unwrap();
    let change = "-  minAvailable: \"1\" # one is enough\n+  minAvailable: 1 # one is enough\n";
    assert!(
        diff.starts_with("--- a/app.yaml\n+++ b/app.yaml\n") && diff.contains(change),
        "{diff}"
    );
    assert_eq!(folder.manifests(), BUDGET);
}

#[test]
fn a_shared_value_is_left_alone_with_the_reason() {
    let shared = BUDGET.replace("{name: cart}", "{name: cart, labels: {n1: &n \"1\"}}");
    let shared = shared.replace("minAvailable: \"1\"", "minAvailable: *n");
    let folder = Folder::with(&shared);
    let output = folder.lint(&["--fix"]);
    assert!(stderr(&output).contains("shared through an anchor"), "{}", stderr(&output));
    assert_eq!((folder.manifests(), output.status.code()), (shared, Some(1)));
}

fn objects(text: &str) -> Vec<Value> {
    let documents = read_documents(text.as_bytes()).expect("the file is readable");
    documents.iter().map(|document| document.root().to_json()).collect()
}

proptest! {
    #![proptest_config(Config {
        cases: 16, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default()
    })]

    /// The examples share names and labels, so in one file the fix for one can affect another.
    #[test]
    fn fixes_converge_to_the_same_objects_in_any_syntax(
        chosen in subsequence(examples(), 2..12),
        line_break in select(&["\n", "\r\n"][..]),
    ) {
        let yaml: String = chosen.iter().map(|example| format!("--- # kept\n{}", example.manifests)).collect();
        let json: String = objects(&yaml).iter().map(|object| format!("{object:#}\n")).collect();
        let [from_yaml, from_json] = [yaml, json].map(|text| {
            let folder = Folder::with(text.replace('\n', line_break));
            folder.lint(&EVERY_FIX);
            let fixed = folder.manifests();
            assert!(!findings(&folder, &EVERY_FIX).iter().any(has_fix), "{fixed}");
            assert_eq!(folder.manifests(), fixed);
            assert_eq!(fixed.matches('\n').count(), fixed.matches(line_break).count());
            assert_eq!(fixed.matches("# kept").count(), text.matches("# kept").count());
            objects(&fixed)
        });
        prop_assert_eq!(from_yaml, from_json);
    }
}
