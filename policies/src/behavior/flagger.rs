//! What Flagger does to the workload that a Canary names.
//!
//! It copies the target to `NAME-primary`, appends `-primary` to the value of one of the labels in
//! the copy's selector, and scales the target to zero except while a new version is analysed.

use super::generated::generator_of;
use crate::model::{Of, Operator, Selector, Spec, Workload};
use crate::scope::Scope;
use crate::{Kind, Object};

const PRIMARY: &str = "-primary";

/// Flagger changes the first of these that the target's selector has, unless it is started with
/// other `-selector-labels`.
const SELECTOR_LABELS: [&str; 3] = ["app", "name", "app.kubernetes.io/name"];

/// The Canary whose target is this workload, which is in the subject's namespace.
pub(crate) fn canary_of<'a>(scope: &Scope<'a>, target: Of<'_, Workload>) -> Option<&'a Object> {
    canary_named(scope, target.object.kind, target.object.id().name())
}

fn canary_named<'a>(scope: &Scope<'a>, kind: Kind, target: &str) -> Option<&'a Object> {
    generator_of(scope, kind, &format!("{target}{PRIMARY}"))
}

/// Whether the selector may match the primary pods of a Canary in the subject's namespace.
pub(crate) fn selects_primary(scope: &Scope<'_>, selector: &Selector) -> bool {
    for (at, requirement) in selector.0.iter().enumerate() {
        if requirement.operator != Operator::In {
            continue;
        }
        for value in requirement.values.iter().filter_map(|value| value.strip_suffix(PRIMARY)) {
            let mut of_target = selector.clone();
            of_target.0[at].values = Box::new([value.into()]);
            let mut targets = scope.matching(scope.namespace(), &of_target);
            if targets.any(|(target, _)| canary_of(scope, target).is_some()) {
                return true;
            }
            // The target may come from a chart that is not in view. Its label is usually its name.
            let is_unseen = scope.workloads_named(scope.namespace(), value).next().is_none();
            let mut kinds = [Kind::Deployment, Kind::DaemonSet].into_iter();
            if is_unseen && kinds.any(|kind| canary_named(scope, kind, value).is_some()) {
                return true;
            }
        }
    }
    false
}

/// The key of the label that Flagger changes, and its value on the primary pods.
pub(crate) fn primary_label(target: &Workload) -> Option<(&'static str, String)> {
    let labels = target.selector.as_ref()?.required_labels();
    SELECTOR_LABELS
        .into_iter()
        .find_map(|key| Some((key, format!("{}{PRIMARY}", labels.get(key)?))))
}

/// Whether this workload is a Canary's target, and a budget selects its primary pods.
pub(crate) fn has_primary_budget(scope: &Scope<'_>, target: Of<'_, Workload>) -> bool {
    let Some((key, value)) = canary_of(scope, target).and_then(|_| primary_label(&target)) else {
        return false;
    };
    let mut primary = target.object.clone();
    if let Spec::Workload(workload) = &mut primary.spec {
        workload.pod.labels =
            [(key, value.as_str())].into_iter().chain(target.pod.labels.iter()).collect();
    }
    let scope = Scope::new(scope.context, &primary, None);
    primary.downcast().is_some_and(|primary| !scope.budgets_of(primary).is_empty())
}
