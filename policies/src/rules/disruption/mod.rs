//! Will a node drain finish?

mod covered;
mod operator_budget_blocks_eviction;
mod pairs;
mod pdb_blocks_eviction;
mod pdb_invalid;
mod pdb_missing;
mod pdb_overlap;
mod pdb_selects_nothing;
mod pdb_unhealthy_pods_stuck;
mod pdb_unscalable_owner;
mod protection_removed;
mod tolerates_cordon;
mod totals;

use super::definition::Definition;

pub(super) const RULES: &[Definition] = &[
    pdb_blocks_eviction::RULE,
    pdb_unhealthy_pods_stuck::RULE,
    pdb_overlap::RULE,
    pdb_unscalable_owner::RULE,
    pdb_invalid::RULE,
    pdb_selects_nothing::RULE,
    pdb_missing::RULE,
    operator_budget_blocks_eviction::RULE,
    protection_removed::RULE,
    tolerates_cordon::RULE,
];
