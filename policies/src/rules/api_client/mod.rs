//! Will the controller be throttled?

mod client_burst_below_qps;
mod client_qps_excessive;
mod client_qps_low;
mod client_qps_workers_mismatch;
mod flowschema_risky;
mod settings;

use super::definition::Definition;

pub(super) const RULES: &[Definition] = &[
    client_qps_low::RULE,
    client_qps_workers_mismatch::RULE,
    client_burst_below_qps::RULE,
    client_qps_excessive::RULE,
    flowschema_risky::RULE,
];
