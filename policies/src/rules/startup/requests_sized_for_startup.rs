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
        let mut help = format!(
            "request about {}, and leave the limit high or unset so that a start can use spare CPU",
            steady.as_cpu()
        );
        if let Some(autoscaler) = autoscaler_on_request(scope, workload, container) {
            help = format!(
                "first change the CPU target of {} to an average value, since a percentage of a \
                 lower request would add replicas; then {help}",
                autoscaler.object.id().name()
            );
        }
        out.raise(Note, pointer, message)
            .part(container.name.as_str())
            .help(help + boost_advice(scope));
    }
}

/// The workload's autoscaler, if its target is a percentage of this container's CPU request.
fn autoscaler_on_request<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    container: &Container,
) -> Option<Of<'a, Autoscaler>> {
    let is_on_request = |metric: &Metric| {
        metric.resource == CPU
            && matches!(metric.target, MetricTarget::Utilization(_))
            && metric.container.as_ref().is_none_or(|name| *name == container.name)
    };
    scope.autoscaler_of(workload).filter(|autoscaler| autoscaler.metrics.iter().any(is_on_request))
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
