use super::limit::Limit;
use crate::Quantity;
use crate::behavior::startup::measurement::Measurement;
use crate::behavior::startup::probe::gates_readiness;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "hpa-startup-flapping",
    &[Warning],
    include_str!("hpa_startup_flapping.md"),
    Check::Autoscaler(check),
);

/// The length of one CPU reading. The HPA discards a reading that began before the pod was Ready,
/// so it never sees a burst that ends sooner than this after.
const READING_SECONDS: u64 = 15;

/// The part of a container's burst that comes after its pod is Ready.
struct Overrun<'a> {
    container: &'a Container,
    measured: Measurement<'a>,
    cpu: Quantity,
    seconds: u64,
}

fn check<'a>(scope: &Scope<'a>, autoscaler: Of<'a, Autoscaler>, out: &mut Findings<'a>) {
    let cannot_scale = autoscaler
        .max_replicas
        .known()
        .is_some_and(|most| Some(most) <= autoscaler.min_replicas.or(1));
    if cannot_scale || autoscaler.scale_up_stabilization_seconds.or(0) != Some(0) {
        return;
    }
    let Some(workload) = scope.target_of(autoscaler) else { return };
    let is_gated = workload.pod.long_running().any(gates_readiness);
    for metric in autoscaler.spec.metrics.iter().filter(|metric| metric.resource == CPU) {
        let is_counted = |container: &&Container| {
            metric.container.as_ref().is_none_or(|name| *name == container.name)
        };
        let counted = workload.spec.pod.long_running().filter(is_counted);
        let overruns: Vec<_> = counted
            .clone()
            .filter_map(|container| overrun(scope, workload, container, is_gated))
            .collect();
        let Some(worst) = overruns.iter().max_by_key(|overrun| overrun.cpu) else { continue };
        let used: Quantity = overruns.iter().map(|overrun| overrun.cpu).sum();
        // The HPA tolerates a tenth over its target.
        let Some(target) =
            target(scope, workload, metric, counted).filter(|target| used > target.scaled(11, 10))
        else {
            continue;
        };
        if !runs_pods(scope, workload) {
            return;
        }
        let message = format!(
            "each new pod of {workload} uses {} CPU for about {}s after it is Ready, against a \
             target of {}, so a start adds replicas, whose starts add more {}",
            used.as_cpu(),
            worst.seconds,
            target.as_cpu(),
            worst.measured.source_note()
        );
        let window = worst.seconds.saturating_add(60).div_ceil(60).saturating_mul(60).min(3600);
        out.raise(Warning, &metric.pointer, message)
            .part(metric.container.as_deref().unwrap_or_default())
            .help(format!(
                "{}: {window}, which delays every scale-up by as much, or keep the pod unready \
                 until the burst is over",
                window_setting(autoscaler)
            ))
            .because(
                workload.object,
                workload.container_pointer(worst.container, ""),
                "is Ready before its burst is over",
            );
    }
}

/// The server drops or refuses `behavior` where the kind or the version has no such field.
fn window_setting(autoscaler: Of<'_, Autoscaler>) -> String {
    let start = if autoscaler.object.kind == Kind::ScaledObject {
        "set advanced.horizontalPodAutoscalerConfig."
    } else if autoscaler.object.id().api_version() == "autoscaling/v1" {
        "move to autoscaling/v2 and set "
    } else {
        "set "
    };
    format!("{start}behavior.scaleUp.stabilizationWindowSeconds")
}

fn overrun<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    container: &'a Container,
    is_gated: bool,
) -> Option<Overrun<'a>> {
    let measured = Measurement::of(scope, workload, container)?;
    let startup = measured.startup;
    // With no probe to wait for, a pod is Ready as soon as it runs.
    let ready = if is_gated { startup.ready_seconds? } else { 0 };
    let after_ready = startup.burst_seconds.or(startup.ready_seconds)?.checked_sub(ready)?;
    let limit = Limit::of(scope, workload, container, CPU).known().map(|limit| limit.amount);
    let (cpu, seconds) =
        (startup.cpu?.min(limit.unwrap_or(startup.cpu?)), measured.stretched(after_ready, limit));
    (seconds >= READING_SECONDS).then_some(Overrun { container, measured, cpu, seconds })
}

/// The CPU use of one pod above which the autoscaler adds replicas.
fn target<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    metric: &Metric,
    counted: impl Iterator<Item = &'a Container>,
) -> Option<Quantity> {
    let percent = match metric.target {
        MetricTarget::AverageValue(value) => return value,
        MetricTarget::Utilization(percent) => percent?,
    };
    let defaults = Defaults::of_workload(scope, workload.object);
    let request = match defaults.pod_resources(&workload.pod).requests.get(CPU) {
        Setting::Is(of_pod) if metric.container.is_none() => of_pod,
        _ => {
            counted.map(|container| defaults.request(container, CPU).known()).sum::<Option<_>>()?
        }
    };
    Some(request.scaled(percent.into(), 100)).filter(|target| *target > Quantity::ZERO)
}
