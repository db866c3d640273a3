//! Can the autoscaler remove the node?

mod requests_pin_node;
mod scale_down_blocked;

pub(super) const RULES: &[crate::Rule] = &[scale_down_blocked::RULE, requests_pin_node::RULE];
