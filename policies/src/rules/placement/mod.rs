//! Will the pods be scheduled?

mod constraint;
mod exclusive_claim;
mod pods_unschedulable;
mod rollout_deadlock;
mod spread_key_unknown;
mod spread_missing;
mod spread_selector_mismatch;
mod spread_selector_too_broad;
mod spread_too_strict;

use super::definition::Definition;

pub(super) const RULES: &[Definition] = &[
    spread_too_strict::RULE,
    spread_selector_mismatch::RULE,
    spread_selector_too_broad::RULE,
    spread_key_unknown::RULE,
    spread_missing::RULE,
    rollout_deadlock::RULE,
    pods_unschedulable::RULE,
];
