use super::covered::Covered;
use crate::model::pod_labels::Coverage;
use crate::rules::prelude::*;

pub(super) const RULE: Definition =
    Definition::new("pdb-overlap", &[Error], include_str!("pdb_overlap.md"), Check::Budget(check))
        .needing(&[Kind::PodDisruptionBudget, Kind::Deployment]);

fn check<'a>(scope: &Scope<'a>, budget: Of<'a, Budget>, out: &mut Findings<'a>) {
    let mut reported = foldhash::HashSet::default();
    for member in
        Covered::by(scope, budget).members.iter().filter(|member| member.is_evicted_by_drain())
    {
        let workload = member.workload;
        // If each budget selects only some of the pods, they may have none in common.
        let shares_a_pod = |coverage: Coverage| coverage.max(member.coverage) == Coverage::All;
        let mut others = scope.budgets_of(workload).into_iter().filter(|(other, coverage)| {
            !std::ptr::eq(other.object, budget.object)
                && shares_a_pod(*coverage)
                && scope.is_applied_with(other.object, workload.object)
        });
        // A pair is reported once, on the broader budget, which is the likelier mistake.
        let Some((other, _)) = others.find(|(other, _)| breadth(budget) > breadth(*other)) else {
            continue;
        };
        if !reported.insert(other.object.id()) {
            continue;
        }
        let name = other.object.id().name();
        out.raise(
            Error,
            "/spec/selector",
            format!(
                "this budget and {name} both select the pods of {workload}, so evicting one fails \
                 with a 500"
            ),
        )
        .part(name)
        .because(other.object, "/spec/selector", "the other budget")
        .because(
            workload.object,
            workload.pod_metadata_pointer("/labels"),
            "both match these labels",
        )
        .help("narrow one selector, or remove one budget");
    }
}

/// A selector with fewer requirements is broader. The name breaks a tie.
fn breadth(budget: Of<'_, Budget>) -> impl Ord {
    (
        std::cmp::Reverse(budget.selector.as_ref().map(|selector| selector.0.len())),
        budget.object.id(),
    )
}
