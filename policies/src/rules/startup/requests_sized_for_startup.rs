use super::boost_advice;
use crate::Quantity;
use crate::behavior::replicas::is_long_running;
use crate::behavior::startup::measurement::{profile_of, source_note};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "requests-sized-for-startup",
    &[Note],
    include_str!("requests_sized_for_startup.md"),
    Check::Pods(check),
);

/// Less than this for each pod is not worth a change.
const LEAST_IDLE: Quantity = Quantity::from_millis(200);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    if !is_long_running(workload) {
        return;
    }
    for container in workload.spec.pod.long_running() {
        let Some(profile) = profile_of(scope, workload, container) else { continue };
        let request = Defaults::of(scope, scope.namespace()).request(container, CPU).known();
        let Some((request, steady)) = request.zip(profile.steady.cpu) else { continue };
        let (idle, factor) =
            (request - steady, scope.context.config.options.oversized_request_factor);
        if idle < LEAST_IDLE || request < steady.scaled(factor.into(), 1) {
            continue;
        }
        let waste = match Replicas::of(scope, workload).lowest {
            Some(replicas) => format!(
                "{} over {}",
                cores(idle.scaled(replicas.into(), 1)),
                count(replicas, "replica")
            ),
            None => format!("{} for each pod", cores(idle)),
        };
        let message = format!(
            "{container} requests {} CPU and uses {} once started, which leaves {waste} idle {}",
            request.as_cpu(),
            steady.as_cpu(),
            source_note(profile, container)
        );
        let written =
            if container.resources.requests.get(CPU).is_unset() { "limits" } else { "requests" };
        let pointer = workload.container_pointer(container, pointer!["resources", written, "cpu"]);
        let help = format!(
            "request about {}, and leave the limit high or unset so that a start can use spare CPU",
            steady.as_cpu()
        );
        out.raise(Note, pointer, message)
            .part(container.name.as_str())
            .help(help + boost_advice(scope));
    }
}

/// `1 core`, `1.8 cores`.
fn cores(amount: Quantity) -> String {
    let number = format!("{}.{:03}", amount.millis() / 1000, amount.millis() % 1000);
    format!(
        "{} core{}",
        number.trim_end_matches('0').trim_end_matches('.'),
        if amount.millis() == 1000 { "" } else { "s" }
    )
}
