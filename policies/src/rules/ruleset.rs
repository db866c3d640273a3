//! Which rule set each rule belongs to. Only a set that the user has opted into can fail a check.

/// The set that is still open. A rule that no list below names belongs to it, so a new rule cannot
/// fail an existing pipeline.
pub(crate) const NEWEST_RULESET: u32 = 2;

/// Frozen.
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

pub(super) fn ruleset_of(id: &str) -> u32 {
    if RULESET_1.contains(&id) { 1 } else { NEWEST_RULESET }
}
