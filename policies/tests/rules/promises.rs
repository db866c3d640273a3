//! What users have stored must keep its meaning: fingerprints, and the rules that can fail a check.

use std::collections::BTreeSet;

use seaworthy_policies::{Rule, Severity};

use crate::examples::Example;

/// Only these can fail a check under a config that names no `ruleset`.
const RULESET_1: &[&str] = &[
    "api-version-removed",
    "client-burst-below-qps",
    "client-qps-excessive",
    "client-qps-low",
    "client-qps-workers-mismatch",
    "cronjob-can-pile-up",
    "env-duplicate",
    "flowschema-risky",
    "heap-exceeds-limit",
    "heap-unset",
    "hpa-replicas-conflict",
    "hpa-startup-flapping",
    "hpa-without-requests",
    "image-pull-rate-limited",
    "image-tag-floating",
    "kubelet-insecure-tls",
    "limit-below-startup-peak",
    "liveness-kills-startup",
    "memory-limit-missing",
    "object-duplicate",
    "pdb-blocks-eviction",
    "pdb-invalid",
    "pdb-missing",
    "pdb-overlap",
    "pdb-selects-nothing",
    "pdb-unhealthy-pods-stuck",
    "pdb-unscalable-owner",
    "pods-unschedulable",
    "probe-port-unknown",
    "probes-identical",
    "quantity-suspicious",
    "readiness-probe-missing",
    "reference-missing",
    "requests-exceed-limits",
    "requests-missing",
    "requests-pin-node",
    "requests-sized-for-startup",
    "resources-misspelt",
    "rollout-deadlock",
    "scale-down-blocked",
    "selector-mismatch",
    "service-selects-nothing",
    "single-replica",
    "spread-key-unknown",
    "spread-missing",
    "spread-selector-mismatch",
    "spread-selector-too-broad",
    "spread-too-strict",
    "startup-cpu-starved",
    "startup-stalls-rollout",
];

fn pinned(file: &str) -> Vec<&str> {
    file.lines().filter(|line| !line.starts_with('#')).collect()
}

#[test]
fn each_rules_bad_example_keeps_its_fingerprint() {
    let mut actual = Vec::new();
    for rule in Rule::all() {
        let found = Example::bad(rule).map("{}", |it| (it.rule == rule).then(|| it.fingerprint()));
        assert!(!found.is_empty(), "{} is silent on its bad example", rule.id());
        actual.extend(found.iter().map(|fingerprint| format!("{} {fingerprint}", rule.id())));
    }
    actual.sort();
    assert_eq!(actual, pinned(include_str!("promises/examples.txt")));
}

#[test]
fn each_way_of_naming_a_part_keeps_its_fingerprint() {
    let actual = Example::of(include_str!("promises/parts.yaml")).map("{}", |it| {
        Some(format!("{} {} {}", it.rule.id(), it.object.id().name(), it.fingerprint()))
    });
    // Later rules may find more in this file, which breaks no promise.
    for line in pinned(include_str!("promises/parts.txt")) {
        assert!(actual.iter().any(|found| found == line), "no finding is {line}");
    }
}

/// The list has kinds that the model does not know, so that teaching it one is seen to change nothing.
#[test]
fn each_kind_keeps_its_fingerprint() {
    for line in pinned(include_str!("promises/kinds.txt")) {
        let [api_version, kind, fingerprint] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line:?} is not an apiVersion, a kind and a fingerprint");
        };
        let object = format!(
            "apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: sample, namespace: shop}}\n"
        );
        let actual = Example::of(&format!("{object}---\n{object}"))
            .map("{}", |it| (it.rule.id() == "object-duplicate").then(|| it.fingerprint()));
        assert_eq!(actual, [fingerprint], "{api_version} {kind}");
    }
}

#[test]
fn exactly_the_rules_of_set_1_can_fail_a_check_without_an_opt_in() {
    let mut can_fail = BTreeSet::new();
    for rule in Rule::all() {
        // Raising a family makes an error of every finding that is not held back as a note.
        let config = format!("rules: {{{}: error}}", rule.family());
        let is_error = |it: &seaworthy_policies::Finding<'_>| {
            (it.rule == rule && it.severity == Severity::Error).then_some(rule.id())
        };
        // It runs only under `--since`, which no pipeline of rule set 1 passes.
        if rule.id() != "protection-removed" {
            can_fail.extend(Example::bad(rule).map(&config, is_error));
        }
    }
    assert_eq!(can_fail, RULESET_1.iter().copied().collect());
}
