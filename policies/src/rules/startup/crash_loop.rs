//! Whether a workload's own numbers predict a crash loop, by the tests that three rules here make.

use super::{heap_exceeds_limit, limit_below_startup_peak, liveness_kills_startup};
use crate::rules::prelude::*;

/// Finds the field at fault, if any container has that fault.
type Predictor = for<'a> fn(&Scope<'a>, Of<'a, Workload>) -> Option<PointerBuf>;

const PREDICTORS: [(&Definition, Predictor, &str); 3] = [
    (
        &limit_below_startup_peak::RULE,
        limit_below_startup_peak::fatal_memory_limit,
        "its memory limit is under its startup peak",
    ),
    (
        &heap_exceeds_limit::RULE,
        heap_exceeds_limit::fatal_heap_setting,
        "its heap reaches its memory limit",
    ),
    (
        &liveness_kills_startup::RULE,
        liveness_kills_startup::killing_probe,
        "its probe may kill it before it has started",
    ),
];

/// The field and the cause of a predicted crash loop.
pub(in crate::rules) fn predicted_crash_loop<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
) -> Option<(PointerBuf, &'static str)> {
    for (definition, predict, cause) in PREDICTORS {
        if let Some(pointer) = predict(scope, workload)
            && !is_dismissed(scope, definition, workload.object)
        {
            return Some((pointer, cause));
        }
    }
    None
}

/// A user who has silenced the rule that reports a fault does not want to hear of it from another.
/// Leaving the rule out of one run says nothing of the kind, so the host's filter is not consulted.
fn is_dismissed(scope: &Scope<'_>, definition: &Definition, object: &Object) -> bool {
    let (config, rule) = (scope.context.config, definition.rule());
    config.is_off(rule)
        || config.excludes(rule, object)
        || object.ignore_annotations().iter().any(|(_, name)| rule.is_named_by(name))
}
