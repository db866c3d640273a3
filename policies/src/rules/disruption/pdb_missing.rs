use crate::behavior::flagger::has_primary_budget;
use crate::behavior::replicas::is_long_running;
use crate::rules::prelude::*;

pub(super) const RULE: Definition =
    Definition::new("pdb-missing", &[Note], include_str!("pdb_missing.md"), Check::Pods(check))
        .needing(&[Kind::PodDisruptionBudget]);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let Some(replicas @ 2..) = Replicas::of(scope, workload).lowest else { return };
    if !is_long_running(workload)
        || !scope.budgets_of(workload).is_empty()
        || scope.has_unread_budget(workload)
        || has_primary_budget(scope, workload)
    {
        return;
    }
    let message = format!(
        "no budget in view covers these {replicas} replicas, so drains may evict them all at once"
    );
    out.raise(Note, workload.replicas_pointer(), message).resting_on_others().help(
        "add a PodDisruptionBudget with maxUnavailable: 1 and unhealthyPodEvictionPolicy: \
         AlwaysAllow",
    );
}
