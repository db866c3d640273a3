use crate::model::pod_labels::meets;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "selector-mismatch",
    &[Error],
    include_str!("selector_mismatch.md"),
    Check::Workload(check),
);

fn check<'a>(_: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    const REFUSED: &str = "so the API server refuses the object";
    let labels = &workload.pod.labels;
    // The manifest that it patches may hold the rest.
    if workload.is_patch() {
        return;
    }
    let Some(selector) = &workload.selector else {
        if workload.object.id().api_version() == "apps/v1" && !labels.is_empty() {
            out.raise(
                Error,
                "/spec/selector",
                format!("apps/v1 needs a selector and there is none, {REFUSED}"),
            )
            .help(format!("add selector.matchLabels with {}", Selector::of(labels)));
        }
        return;
    };
    let Some(unmet) = selector.0.iter().find(|requirement| meets(requirement, workload).is_none())
    else {
        return;
    };
    let actual = labels.get(&unmet.key);
    if selector.has_placeholder() || actual.is_some_and(is_placeholder) {
        return;
    }
    let has =
        actual.map_or(format!("no {}", unmet.key), |actual| format!("{}={actual}", unmet.key));
    out.raise(
        Error,
        "/spec/selector",
        format!("the selector asks for {unmet} and the pod template has {has}, {REFUSED}"),
    )
    .because(workload.object, workload.pod_metadata_pointer("/labels"), "the template's labels")
    .help("change the template's labels; the selector of an existing workload cannot change");
}
