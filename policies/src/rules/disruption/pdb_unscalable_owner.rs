use super::covered::{Covered, Member, demand_pointer};
use crate::behavior::budget::{Demand, Scale};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "pdb-unscalable-owner",
    &[Error, Warning],
    include_str!("pdb_unscalable_owner.md"),
    Check::Budget(check),
)
.needing(&[Kind::Deployment]);

fn check<'a>(scope: &Scope<'a>, budget: Of<'a, Budget>, out: &mut Findings<'a>) {
    let Some(demand) = Demand::of(&budget) else { return };
    let covered = Covered::by(scope, budget);
    let unscalable = covered.unscalable(demand);
    let Some(first) = unscalable.first() else { return };
    // `pdb-blocks-eviction` reports a budget that would allow nothing even with a scale.
    if covered.is_blocked(demand) {
        return;
    }

    let field =
        if matches!(demand, Demand::MaxUnavailable(_)) { "maxUnavailable" } else { "a percentage" };
    let owners = list(unscalable.iter().map(|member| member.workload));
    let lack = if first.scale == Scale::Ownerless {
        "no controller gives one for"
    } else {
        "there is none for the pods of"
    };
    let (severity, consequence) = if covered.members.iter().any(Member::is_evicted_by_drain) {
        (Error, "while they exist the budget allows no eviction")
    } else {
        (
            Warning,
            "the budget never works: drains skip these pods, and any other eviction is refused",
        )
    };
    let finding = out.raise(
        severity,
        demand_pointer(demand),
        format!("{field} needs a replica count and {lack} {owners}, so {consequence}"),
    );
    finding.help(if unscalable.len() == covered.members.len() {
        "use an integer minAvailable, or remove the budget"
    } else {
        "narrow the selector so that it leaves those pods out, or use an integer minAvailable"
    });
    for member in unscalable.iter().take(8) {
        finding.because(
            member.workload.object,
            member.workload.pod_metadata_pointer("/labels"),
            "the budget selects these pods",
        );
    }
}
