//! The fixes of the rules, alone and together.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use seaworthy_document::yaml::read_documents;
use serde_json::Value;

use crate::{Folder, stderr};

const EVERY_FIX: [&str; 4] = ["--fix", "--unsafe-fixes", "--min-severity", "note"];

/// The bad example on a rule's page.
#[derive(Debug, Clone)]
struct Example {
    rule: String,
    manifests: String,
    profiles: Option<String>,
}

fn examples() -> Vec<Example> {
    let rules = Path::new(env!("CARGO_MANIFEST_DIR")).join("../policies/src/rules");
    let files = ignore::WalkBuilder::new(rules).sort_by_file_path(Path::cmp).build().flatten();
    let example = |page: &Path| {
        let text = fs::read_to_string(page).ok()?;
        let bad = text.split_once("## Bad")?.1.split_once("## Good")?.0;
        let mut blocks = bad.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next());
        Some(Example {
            rule: page.file_stem()?.to_str()?.replace('_', "-"),
            manifests: blocks.next()?.to_owned(),
            profiles: blocks.next().map(str::to_owned),
        })
    };
    files.filter_map(|file| example(file.path())).collect()
}

fn fixable(folder: &Folder, flags: &[&str]) -> usize {
    let output = folder.lint(&[flags, &["--format", "json"]].concat());
    let report: Value = serde_json::from_slice(&output.stdout).expect("a report");
    assert_eq!(report["errors"], Value::Array(Vec::new()));
    let findings = report["findings"].as_array().expect("findings");
    findings.iter().filter(|finding| !finding["fix"].is_null()).count()
}

#[test]
fn each_fix_cures_its_rules_example() {
    let mut cured = 0;
    for Example { rule, manifests, profiles } in examples() {
        let folder = Folder::with(&manifests);
        folder.write("profiles.yaml", profiles.as_deref().unwrap_or("version: 1"));
        let flags = ["--select", &rule, "--profiles", "profiles.yaml"];
        if fixable(&folder, &flags) > 0 {
            let output = folder.lint(&[&flags[..], &EVERY_FIX].concat());
            assert_eq!(fixable(&folder, &flags), 0, "{rule}: {}", stderr(&output));
            cured += 1;
        }
    }
    assert!(cured >= 15, "only {cured} examples have a fix");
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

    /// The examples share names and labels, so their findings and fixes meet.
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
            assert_eq!(fixable(&folder, &EVERY_FIX), 0, "{fixed}");
            assert_eq!(folder.manifests(), fixed);
            assert_eq!(fixed.matches('\n').count(), fixed.matches(line_break).count());
            assert_eq!(fixed.matches("# kept").count(), text.matches("# kept").count());
            objects(&fixed)
        });
        prop_assert_eq!(from_yaml, from_json);
    }
}
