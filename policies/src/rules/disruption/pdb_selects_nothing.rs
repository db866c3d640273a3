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
        Some(selector) => {
            selects_nothing(
                scope,
                selector,
                (Note, "the budget protects nothing"),
                |workload| !scope.budgets_of(workload).is_empty(),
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
