//! Will it survive a cold start?

pub(super) mod crash_loop;
mod heap_advice;
mod heap_exceeds_limit;
mod heap_exceeds_request;
mod heap_unset;
mod hpa_startup_flapping;
mod limit;
mod limit_below_startup_peak;
mod liveness_kills_startup;
mod requests_sized_for_startup;
mod runtime_option_invalid;
mod startup_cpu_starved;
mod startup_stalls_rollout;

use crate::rules::prelude::*;

pub(super) const RULES: &[Definition] = &[
    limit_below_startup_peak::RULE,
    startup_cpu_starved::RULE,
    heap_exceeds_limit::RULE,
    heap_unset::RULE,
    liveness_kills_startup::RULE,
    requests_sized_for_startup::RULE,
    startup_stalls_rollout::RULE,
    hpa_startup_flapping::RULE,
    heap_exceeds_request::RULE,
    runtime_option_invalid::RULE,
];

/// Advice on giving a container more CPU only while it starts.
fn boost_advice(scope: &Scope<'_>) -> &'static str {
    // In-place resize is on by default from this release.
    if scope.context.version >= KubeVersion::minor(33) {
        "; to have it only while starting, resize the pod in place once it is Ready, as a startup \
         CPU boost does"
    } else {
        ""
    }
}
