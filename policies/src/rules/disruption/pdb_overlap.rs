use super::covered::is_job;
use super::pairs::pairs;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "pdb-overlap",
    &[Error, Warning],
    include_str!("pdb_overlap.md"),
    Check::Budget(check),
)
.needing(&[Kind::PodDisruptionBudget, Kind::Deployment]);

fn check<'a>(scope: &Scope<'a>, budget: Of<'a, Budget>, out: &mut Findings<'a>) {
    let Some(selector) = &budget.spec.selector else { return };
    let mut pairs = pairs(scope, budget, &scope.workloads_of(scope.namespace(), selector));
    // Where two budgets share several workloads, the finding is about one that never ends.
    pairs.sort_by_key(|(_, workload)| is_job(*workload));
    let mut reported = foldhash::HashSet::default();
    for (other, workload) in pairs {
        if !reported.insert(other.object.id()) {
            continue;
        }
        let name = other.object.id().name();
        let (severity, end) = if is_job(workload) {
            (Warning, ", and a drain must wait for the run to end")
        } else {
            (Error, "")
        };
        out.raise(
            severity,
            "/spec/selector",
            format!(
                "this budget and {name} both select the pods of {workload}, so evicting one fails \
                 with a 500{end}"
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
