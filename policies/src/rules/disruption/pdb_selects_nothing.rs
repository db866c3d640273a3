use crate::behavior::flagger::{canary_of, has_primary_budget, primary_label, selects_primary};
use crate::rules::near_miss::selects_nothing;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "pdb-selects-nothing",
    &[Warning, Note],
    include_str!("pdb_selects_nothing.md"),
    Check::Budget(check),
)
.mostly_needing(&[Kind::Deployment]);

fn check<'a>(scope: &Scope<'a>, budget: Of<'a, Budget>, out: &mut Findings<'a>) {
    match &budget.spec.selector {
        Some(_) if scope.view(Kind::Deployment) == View::Absent => {}
        Some(selector) if selects_primary(scope, selector) => {}
        Some(selector) => {
            selects_only_canary(scope, selector, out);
            selects_nothing(
                scope,
                selector,
                (Note, "the budget protects nothing"),
                |workload| {
                    !scope.budgets_of(workload).is_empty() || has_primary_budget(scope, workload)
                },
                out,
            );
        }
        None => {
            out.raise(
                Warning,
                "/spec/selector",
                "with no selector the budget selects no pod and protects nothing",
            )
            .help("add a selector with the pods' labels");
        }
    }
}

/// Reports a budget on a Canary's target alone, while the primary pods that serve have none.
fn selects_only_canary<'a>(scope: &Scope<'a>, selector: &Selector, out: &mut Findings<'a>) {
    let mut selected = scope.matching(scope.namespace(), selector).map(|(workload, _)| workload);
    let Some(target) = selected.next() else { return };
    let Some(canary) = canary_of(scope, target) else { return };
    let Some((key, value)) = primary_label(&target) else { return };
    if selected.next().is_some() || has_primary_budget(scope, target) {
        return;
    }
    let message = format!(
        "Flagger keeps {target} at 0 replicas between releases, so the budget does not protect \
         the pods that serve"
    );
    out.raise(Note, "/spec/selector", message)
        .part("canary")
        .since_ruleset(2)
        .because(canary, "/spec/targetRef", "moves the pods to a copy with another label")
        .help(format!("select {key}: {value}"));
}
