use crate::behavior::replicas::is_long_running;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "readiness-probe-missing",
    &[Note],
    include_str!("readiness_probe_missing.md"),
    Check::Pods(check),
)
.needing(&[Kind::Service]);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let has_probe = |container: &Container| container.readiness.is_some();
    if !is_long_running(workload) || workload.pod.long_running().any(has_probe) {
        return;
    }
    let services = scope.services_of(workload);
    let gated = services.filter(scope, "ready pods only", |(it, _)| !it.publishes_unready);
    let Some((service, _)) = gated.into_iter().next() else { return };
    let apps = workload.pod.containers.iter().filter(|container| container.role == Role::App);
    let Some(server) = apps.min_by_key(|container| container.ports.is_empty()) else { return };
    let message = format!(
        "the pods have no readiness probe, so {service} sends them traffic whether or not they \
         can answer"
    );
    out.raise(Note, workload.container_pointer(server, "/readinessProbe"), message)
        .because(service.object, "/spec/selector", "selects these pods")
        .help(format!("add a readinessProbe to {server}"));
}
