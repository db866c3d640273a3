//! Faults that are known to be in other people's manifests, kept beside the repository.

use crate::project::{Run, command_in, in_workspace, place};

#[test]
#[ignore = "needs ../shared and kustomize"]
fn the_known_faults_are_found_at_their_lines() {
    let run = Run::of(&mut command_in(&in_workspace("../shared/corpus"), "lint --format json"));
    let findings = run.list("findings");
    let places_of = |rule: &str| -> Vec<_> {
        findings.iter().filter(|found| found["rule"] == rule).map(place).collect()
    };
    assert_eq!(
        places_of("pdb-blocks-eviction"),
        [
            "googleforgames-agones/install/yaml/install.yaml:48:19",
            "googleforgames-agones/rendered/single-controller/manifests.yaml:35:19",
            "knative-serving/config/core/deployments/activator-hpa.yaml:53:17",
            "knative-serving/config/core/deployments/webhook-hpa.yaml:51:17",
            "knative-serving/third_party/kourier-latest/kourier.yaml:734:17",
            "kubernetes-examples/_archived/cockroachdb/cockroachdb-statefulset.yaml:67:17",
            "strimzi-strimzi-kafka-operator/rendered/operator-pdb/manifests.yaml:11:17",
        ]
    );
    let karpenter = "aws-karpenter-provider-aws/rendered/default/manifests.yaml:444:30";
    assert!(places_of("spread-too-strict").iter().any(|found| found == karpenter));
    assert_eq!(places_of("pdb-overlap"), [""; 0]);

    // Input errors are expected only where the corpus holds part of a project, or a template that
    // kubectl refuses too.
    for error in run.remarks("errors").lines() {
        let is_expected =
            error.contains("no such file or directory") || error.contains("{{ template }}");
        assert!(is_expected, "{error}");
    }
    let is_from_overlay = |found: &&serde_json::Value| found["scopes"][0].is_string();
    assert!(findings.iter().filter(is_from_overlay).any(|found| found["line"].is_u64()));
}

/// A change to the rules or to how files are read shows here as a diff. Messages are left out,
/// because they quote other people's files.
#[test]
#[ignore = "needs ../shared, helm and kustomize"]
fn every_finding_matches_the_snapshot() {
    let line = "lint --format json --min-severity note";
    let run = Run::of(&mut command_in(&in_workspace("../shared/corpus"), line));
    let mut lines = Vec::new();
    for finding in run.list("findings") {
        let text = |key: &str| finding[key].as_str().unwrap().to_owned();
        lines.push(format!("{} {} {}", place(&finding), text("severity"), text("rule")));
    }
    for error in run.list("errors") {
        lines.push(format!("{} input-error", place(&error)));
    }
    insta::assert_snapshot!(lines.join("\n"));
}
