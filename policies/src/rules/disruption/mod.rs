//! Will a node drain finish?

mod covered;
mod pdb_blocks_eviction;

pub(super) const RULES: &[crate::Rule] = &[pdb_blocks_eviction::RULE];
