//! Will the pods be scheduled?

mod affinity_selector_mismatch;
mod constraint;
mod daemon_set_surge;
mod daemonset_priority_missing;
mod exclusion;
mod exclusive_claim;
mod pods_unschedulable;
mod rollout_deadlock;
mod spread_key_unknown;
mod spread_missing;
mod spread_selector_mismatch;
mod spread_selector_too_broad;
mod spread_too_strict;
mod too_few_nodes;

use super::definition::Definition;

pub(super) const RULES: &[Definition] = &[
    spread_too_strict::RULE,
    spread_selector_mismatch::RULE,
    spread_selector_too_broad::RULE,
    spread_key_unknown::RULE,
    spread_missing::RULE,
    rollout_deadlock::RULE,
    pods_unschedulable::RULE,
    affinity_selector_mismatch::RULE,
    daemonset_priority_missing::RULE,
];
