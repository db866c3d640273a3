use crate::behavior::replicas::is_long_running;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "spread-missing",
    &[Note],
    include_str!("spread_missing.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let placement = &workload.pod.placement;
    if !placement.spread.is_empty()
        || !placement.anti_affinity.is_empty()
        || !is_long_running(workload)
    {
        return;
    }
    if let Some(replicas @ 2..) = Replicas::of(scope, workload).lowest {
        let message = format!(
            "only the scheduler's weak default keeps these {replicas} replicas apart, so one node \
             or zone may hold them all"
        );
        out.raise(Note, workload.replicas_pointer(), message).help(
            "add a topologySpreadConstraint on topology.kubernetes.io/zone with maxSkew: 1 and \
             ScheduleAnyway",
        );
    }
}
