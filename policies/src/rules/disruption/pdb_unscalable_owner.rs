use super::covered::{Covered, MOST_CITED, demand_pointer};
use crate::behavior::budget::{Demand, Scale};
use crate::rules::prelude::*;
use crate::wording::list_of;

pub(super) const RULE: Definition = Definition::new(
    "pdb-unscalable-owner",
    &[Error, Warning],
    include_str!("pdb_unscalable_owner.md"),
    Check::Budget(check),
)
.needing(&[Kind::Deployment]);

fn check<'a>(scope: &Scope<'a>, budget: Of<'a, Budget>, out: &mut Findings<'a>) {
    let Some(demand) = Demand::of(&budget).filter(|demand| demand.needs_scale()) else { return };
    let covered = Covered::by(scope, budget);
    let Some((scale, count)) = covered.unscalable(demand) else { return };
    // `pdb-blocks-eviction` reports a budget that would allow nothing even with a scale.
    if covered.is_blocked(demand) {
        return;
    }

    let field =
        if matches!(demand, Demand::MaxUnavailable(_)) { "maxUnavailable" } else { "a percentage" };
    let (question, lack) = if scale == Scale::Ownerless {
        ("ownerless", "no controller gives one for")
    } else {
        ("without a scale", "there is none for the pods of")
    };
    let unscalable = covered.members_where(scope, question, |member| member.scale == scale);
    let cited: Vec<_> = unscalable.take(MOST_CITED).map(|member| member.workload).collect();
    let (severity, consequence) = if covered.holds_only_jobs() {
        (Warning, "the budget allows no eviction, and a drain waits for each run to end")
    } else if covered.totals.drained > 0 {
        (Error, "while they exist the budget allows no eviction")
    } else {
        (
            Warning,
            "the budget never works: drains skip these pods, and any other eviction is refused",
        )
    };
    let owners = list_of(count, &cited);
    let finding = out.raise(
        severity,
        demand_pointer(demand),
        format!("{field} needs a replica count and {lack} {owners}, so {consequence}"),
    );
    finding.help(if count == covered.totals.members {
        "use an integer minAvailable, or remove the budget"
    } else {
        "narrow the selector so that it leaves those pods out, or use an integer minAvailable"
    });
    for workload in cited {
        finding.because(
            workload.object,
            workload.pod_metadata_pointer("/labels"),
            "the budget selects these pods",
        );
    }
}
