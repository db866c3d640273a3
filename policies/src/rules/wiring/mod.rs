//! Is it connected to what it needs?

mod api_version_removed;
mod cronjob_can_pile_up;
mod env_duplicate;
mod kubelet_insecure_tls;
mod listening;
mod missing_keys;
mod object_duplicate;
mod probe_port_unknown;
mod probes_identical;
mod readiness_probe_missing;
mod reference_missing;
mod removed_apis;
mod selector_mismatch;
mod service_port_undeclared;
mod service_publishes_unready;
mod service_selects_nothing;
mod service_selects_too_much;
mod single_replica;

use super::definition::Definition;

pub(super) const RULES: &[Definition] = &[
    selector_mismatch::RULE,
    api_version_removed::RULE,
    probe_port_unknown::RULE,
    probes_identical::RULE,
    readiness_probe_missing::RULE,
    single_replica::RULE,
    service_selects_nothing::RULE,
    reference_missing::RULE,
    env_duplicate::RULE,
    object_duplicate::RULE,
    cronjob_can_pile_up::RULE,
    kubelet_insecure_tls::RULE,
    service_selects_too_much::RULE,
    service_publishes_unready::RULE,
    service_port_undeclared::RULE,
];
