use super::dropped_pod_resources;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "memory-limit-missing",
    &[Note],
    include_str!("memory_limit_missing.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    if scope.has_unread_kind(Kind::LimitRange) {
        return;
    }
    let defaults = Defaults::of(scope, scope.namespace());
    for container in
        workload.pod.long_running().filter(|container| !container.has_misspelt_resources)
    {
        if defaults.binding_limit(&workload.pod, container, MEMORY).is_unset() {
            let message = format!(
                "{container} has no memory limit, so a leak can exhaust the node and evict its \
                 neighbours"
            );
            let finding = out
                .raise(
                    Note,
                    workload.container_pointer(container, "/resources/limits/memory"),
                    message,
                )
                .part(container.name.as_str())
                .help("set resources.limits.memory above its peak, startup included");
            if workload.pod.resources.limits.get(MEMORY).or(Quantity::ZERO) != Some(Quantity::ZERO)
            {
                dropped_pod_resources::explain(scope, workload, finding);
            }
        }
    }
}
