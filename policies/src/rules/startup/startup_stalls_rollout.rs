use super::limit::Limit;
use crate::behavior::startup::measurement::Measurement;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "startup-stalls-rollout",
    &[Warning],
    include_str!("startup_stalls_rollout.md"),
    Check::Pods(check),
);

const DEFAULT_DEADLINE: u32 = 600;
const FIELD: &Pointer = Pointer::from_static("/spec/progressDeadlineSeconds");

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let starts = workload.spec.pod.long_running().filter_map(|container| {
        let measured = Measurement::of(scope, workload, container)?;
        let limit = Limit::of(scope, workload, container, CPU).known();
        Some((
            measured.ready_seconds(limit.as_ref().map(|limit| limit.amount))?,
            container,
            measured,
            limit,
        ))
    });
    let Some((seconds, container, measured, limit)) = starts.max_by_key(|start| start.0) else {
        return;
    };
    let owner = Replicas::of(scope, workload).holder;
    if !matches!(owner.object.kind, Kind::Deployment | Kind::Rollout) {
        return;
    }
    let Some(deadline) = owner.update.progress_deadline_seconds.or(DEFAULT_DEADLINE) else {
        return;
    };
    if seconds <= u64::from(deadline) {
        return;
    }

    let limit = if measured.is_slowed_to(seconds) { limit } else { None };
    let under =
        limit.as_ref().map_or_else(String::new, |limit| format!(" under its {}", limit.phrase()));
    let message = format!(
        "{container} takes about {seconds}s to be Ready{under}, past progressDeadlineSeconds of \
         {deadline}, so every rollout is reported as failed {}",
        measured.source_note()
    );
    let is_own = std::ptr::eq(owner.object, workload.object);
    let finding = out.raise(
        Warning,
        if is_own { FIELD.to_buf() } else { workload.container_pointer(container, "") },
        message,
    );
    let first = if limit.is_some() { "raise the CPU limit, or " } else { "" };
    finding.help(format!("{first}set progressDeadlineSeconds: {}", seconds.saturating_mul(2)));
    if !is_own {
        finding.because(owner.object, FIELD, format!("waits {deadline}s for these pods"));
    }
    if let Some(limit) = limit {
        limit.explain(finding);
    }
}
