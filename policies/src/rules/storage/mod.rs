//! Does the data follow the pod?

mod emptydir_exceeds_limit;
mod state_without_volume;
mod volume_binding_immediate;
mod volume_single_node_shared;

use super::definition::Definition;

pub(super) const RULES: &[Definition] = &[
    volume_single_node_shared::RULE,
    volume_binding_immediate::RULE,
    emptydir_exceeds_limit::RULE,
    state_without_volume::RULE,
];
