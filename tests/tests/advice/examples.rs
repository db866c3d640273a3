//! Bad manifests, each with the form that following Seaworthy's advice gives it.

use std::fs;
use std::path::{Path, PathBuf};

use seaworthy_builders::yaml::{blocks_under, earlier_block, stored_block};
use seaworthy_document::yaml::read_documents;
use seaworthy_tests::programs::linter;
use seaworthy_tests::workspace_dir;
use serde_json::{Value, json};

#[derive(Clone)]
pub(crate) struct Example {
    /// The rule's id for the example on its page, or `RULE.CASE` for a file in `further/`.
    pub(crate) name: String,
    pub(crate) bad: Vec<Value>,
    pub(crate) fixed: Vec<Value>,
    pub(crate) is_safe_fix: bool,
    /// The help of the rule's findings on the bad form.
    pub(crate) help: String,
}

/// The example on each rule's page, and those in `further/` for fixes that no page shows.
pub(crate) fn all() -> Vec<Example> {
    let mut examples = Vec::new();
    for family in entries(&workspace_dir().join("policies/src/rules")) {
        if !family.is_dir() {
            continue;
        }
        for path in entries(&family) {
            if path.extension().is_some_and(|extension| extension == "md") {
                let page = fs::read_to_string(&path).unwrap();
                if stored_block(&page).or(earlier_block(&page)).is_some() {
                    continue;
                }
                let (bad, good) = (blocks_under(&page, "Bad"), blocks_under(&page, "Good"));
                let rule = stem(&path).replace('_', "-");
                examples.push(follow_advice(&rule, bad[0], bad.get(1).copied(), Some(good[0])));
            }
        }
    }
    for path in entries(&workspace_dir().join("tests/tests/advice/further")) {
        examples.push(follow_advice(stem(&path), &fs::read_to_string(&path).unwrap(), None, None));
    }
    let in_deployments: Vec<_> = examples.iter().filter_map(in_a_deployment).collect();
    examples.extend(in_deployments);
    examples
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

/// The fixed form is what the safe fixes write, or else the unsafe ones, or else it is `good`.
fn follow_advice(name: &str, bad: &str, profiles: Option<&str>, good: Option<&str>) -> Example {
    let rule = name.split('.').next().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let manifest = folder.path().join("app.yaml");
    fs::write(&manifest, bad).unwrap();
    fs::write(folder.path().join("seaworthy.yaml"), "ruleset: 2\n").unwrap();
    let mut flags = vec!["--select", rule, "--min-severity=note", "--format=json"];
    if let Some(profiles) = profiles {
        fs::write(folder.path().join("profiles.yaml"), profiles).unwrap();
        flags.push("--profiles=profiles.yaml");
    }
    let lint = |further: &[&str]| {
        let mut command = linter();
        command.current_dir(folder.path()).args(["lint", "app.yaml"]).args(&flags).args(further);
        let output = command.output().unwrap();
        assert_ne!(output.status.code(), Some(2), "{name}: {output:?}");
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    let fix = |flags: &[&str]| {
        lint(flags);
        Some(fs::read_to_string(&manifest).unwrap()).filter(|text| text != bad)
    };

    let report = lint(&[]);
    let findings = report["findings"].as_array().unwrap();
    let help: Vec<_> = findings.iter().map(|finding| finding["help"].as_str().unwrap()).collect();
    assert!(!help.is_empty(), "{name} has no finding");
    let safely_fixed = fix(&["--fix"]);
    let is_safe_fix = safely_fixed.is_some();
    let fixed = safely_fixed.or_else(|| fix(&["--fix", "--unsafe-fixes"]));
    let fixed = fixed.as_deref().or(good).unwrap_or_else(|| panic!("{name} has no fix"));
    Example {
        name: name.to_owned(),
        bad: objects(bad),
        fixed: objects(fixed),
        is_safe_fix,
        help: help.join("\n"),
    }
}

fn objects(manifests: &str) -> Vec<Value> {
    read_documents(manifests.as_bytes()).unwrap().iter().map(|it| it.root().to_json()).collect()
}

/// Hardly any field of a bare Pod can change, so advice on one is also tried on a pod template.
fn in_a_deployment(example: &Example) -> Option<Example> {
    let wrap = |object: &Value| {
        if object["kind"] != "Pod" {
            return object.clone();
        }
        let labels = json!({"app": object["metadata"]["name"]});
        let template = json!({"metadata": {"labels": labels}, "spec": object["spec"]});
        json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": object["metadata"],
            "spec": {"selector": {"matchLabels": labels}, "template": template},
        })
    };
    example.bad.iter().any(|object| object["kind"] == "Pod").then(|| Example {
        bad: example.bad.iter().map(wrap).collect(),
        fixed: example.fixed.iter().map(wrap).collect(),
        ..example.clone()
    })
}
