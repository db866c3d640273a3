//! Will the API server take it, and then its pods?

mod field_errors;
mod field_invalid;
mod field_unknown;
mod immutable_field_changed;
mod immutable_field_versioned;
mod limit_range_breach;
mod pod_security_violated;
mod policy_violated;
mod quota_rejects_pod;
mod webhook_blocks_itself;
mod webhook_single_replica;

pub(crate) use field_errors::read_field_errors;

use super::definition::Definition;

pub(super) const RULES: &[Definition] = &[
    field_unknown::RULE,
    field_invalid::RULE,
    pod_security_violated::RULE,
    quota_rejects_pod::RULE,
    policy_violated::RULE,
    immutable_field_changed::RULE,
    immutable_field_versioned::RULE,
    webhook_blocks_itself::RULE,
    webhook_single_replica::RULE,
];
