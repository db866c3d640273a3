//! Will it survive a cold start?

mod heap_exceeds_limit;
mod heap_unset;
mod hpa_startup_flapping;
mod limit;
mod limit_below_startup_peak;
mod liveness_kills_startup;
mod requests_sized_for_startup;
mod startup_cpu_starved;
mod startup_stalls_rollout;

use crate::rules::prelude::*;

pub(super) const RULES: &[Rule] = &[
    limit_below_startup_peak::RULE,
    startup_cpu_starved::RULE,
    heap_exceeds_limit::RULE,
    heap_unset::RULE,
    liveness_kills_startup::RULE,
    requests_sized_for_startup::RULE,
    startup_stalls_rollout::RULE,
    hpa_startup_flapping::RULE,
];

/// The field and the cause of a finding that predicts a crash loop, unless the user has set it aside.
pub(super) fn predicted_crash_loop<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
) -> Option<(String, String)> {
    let predictors = [
        (limit_below_startup_peak::RULE.id, Error, "its memory limit is under its startup peak"),
        (heap_exceeds_limit::RULE.id, Error, "its heap reaches its memory limit"),
        (liveness_kills_startup::RULE.id, Warning, "its probe may kill it before it has started"),
    ];
    let (config, ignored) = (scope.context.config, workload.object.ignore_annotations());
    predictors.into_iter().find_map(|(id, least, cause)| {
        let rule = Rule::named(id).ok()?;
        let is_set_aside = config.severity(rule, least).is_none()
            || config.excludes(rule, workload.object)
            || ignored.iter().any(|(_, name)| [rule.id, rule.family].contains(name));
        let (Check::Pods(check), false) = (rule.check, is_set_aside) else { return None };
        let mut out = Findings { rule, object: workload.object, found: Vec::new() };
        check(scope, workload, &mut out);
        let finding = out.found.into_iter().find(|finding| finding.severity >= least)?;
        Some((finding.pointer, cause.to_owned()))
    })
}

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
