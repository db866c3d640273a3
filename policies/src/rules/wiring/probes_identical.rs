use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "probes-identical",
    &[Note],
    include_str!("probes_identical.md"),
    Check::Pods(check),
);

fn check<'a>(_: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let seconds_to_fail =
        |probe: &Probe| Some(probe.period?.saturating_mul(probe.failure_threshold?));
    for container in workload.pod.long_running() {
        let (Some(liveness), Some(readiness)) = (&container.liveness, &container.readiness) else {
            continue;
        };
        let (Some(kill), Some(unready)) = (seconds_to_fail(liveness), seconds_to_fail(readiness))
        else {
            continue;
        };
        if liveness.check == readiness.check
            && kill <= unready
            && liveness.timeout <= readiness.timeout
        {
            let message = format!(
                "{container} is restarted after {kill} s of the failure that takes it out of \
                 service after {unready} s, so an overload becomes a restart"
            );
            out.raise(Note, workload.container_pointer(container, "/livenessProbe"), message)
                .part(container.name.as_str())
                .see(
                    workload.object,
                    workload.container_pointer(container, "/readinessProbe"),
                    "the same check",
                )
                .help(
                    "give the liveness probe a higher failureThreshold, or a check of the process \
                     alone",
                );
        }
    }
}
