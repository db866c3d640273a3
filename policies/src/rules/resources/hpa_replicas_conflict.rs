use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "hpa-replicas-conflict",
    &[Warning],
    include_str!("hpa_replicas_conflict.md"),
    Check::Workload(check),
)
.needing(&[Kind::HorizontalPodAutoscaler])
.for_files_only();

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    // `replicas: 0` is a deliberate way to stop a workload, and it switches the HPA off too.
    let Setting::Is(written @ 1..) = workload.replicas else { return };
    let Some(autoscaler) = scope.own_autoscaler(workload) else { return };
    let (floor, ceiling) = (autoscaler.min_replicas.or(1), autoscaler.max_replicas.known());
    if floor == Some(written) && ceiling == Some(written) {
        return;
    }
    let reach = ceiling.map_or(String::new(), |ceiling| format!(" up to {ceiling}"));
    let message = format!(
        "{autoscaler} scales this workload{reach}, but each apply resets it to {}",
        count(written, "replica")
    );
    out.raise(Warning, workload.replicas_pointer(), message)
        .because(autoscaler.object, "/spec/scaleTargetRef", "owns the replica count")
        .help(
            "remove replicas, and run `kubectl apply set-last-applied -f` on the new manifest \
             before you apply it, or the count drops to 1 once",
        )
        .unsafe_fix([Edit::remove(workload.replicas_pointer())]);
}
