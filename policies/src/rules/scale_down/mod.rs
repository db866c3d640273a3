//! Can the autoscaler remove the node?

mod requests_pin_node;
mod scale_down_blocked;

use super::definition::Definition;

pub(super) const RULES: &[Definition] = &[scale_down_blocked::RULE, requests_pin_node::RULE];
