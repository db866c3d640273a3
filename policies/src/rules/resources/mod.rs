//! Does the scheduler know what the pod needs?

mod autoscaler_overlap;
mod dropped_pod_resources;
mod hpa_replicas_conflict;
mod hpa_without_requests;
mod memory_limit_missing;
mod quantity_suspicious;
mod requests_exceed_limits;
mod requests_missing;
mod resources_misspelt;
mod vpa_hpa_conflict;

use super::definition::Definition;

pub(super) const RULES: &[Definition] = &[
    requests_missing::RULE,
    resources_misspelt::RULE,
    requests_exceed_limits::RULE,
    quantity_suspicious::RULE,
    memory_limit_missing::RULE,
    hpa_without_requests::RULE,
    hpa_replicas_conflict::RULE,
    autoscaler_overlap::RULE,
    vpa_hpa_conflict::RULE,
];
