use super::boost_advice;
use super::limit::Limit;
use crate::Quantity;
use crate::behavior::startup::measurement::Measurement;
use crate::profiles::Resource;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "limit-below-startup-peak",
    &[Error, Warning],
    include_str!("limit_below_startup_peak.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for container in &workload.spec.pod.containers {
        let Some(measured) = Measurement::of(scope, workload, container) else { continue };
        let limit = |resource| Limit::of(scope, workload, container, resource).known();
        if let Some((peak, limit)) = measured.startup.memory.zip(limit(MEMORY)) {
            check_memory(scope, container, measured, peak, &limit, out);
        }
        if let Some((peak, limit)) = measured.startup.cpu.zip(limit(CPU)) {
            check_cpu(scope, container, measured, peak, &limit, out);
        }
    }
}

/// The field of the first memory limit that gets its container OOMKilled at every start.
pub(super) fn fatal_memory_limit<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
) -> Option<PointerBuf> {
    workload.spec.pod.containers.iter().find_map(|container| {
        let measured = Measurement::of(scope, workload, container)?;
        let limit = Limit::of(scope, workload, container, MEMORY).known()?;
        is_fatal(measured, measured.startup.memory?, &limit).then_some(limit.pointer)
    })
}

fn is_fatal(measured: Measurement<'_>, peak: Quantity, limit: &Limit<'_>) -> bool {
    if measured.is_lower_bound(Resource::Memory) {
        return limit.amount <= peak;
    }
    // The profiles file rounds sizes up to a mebibyte, so a peak may read higher than a limit that
    // the container has in fact run under.
    let has_run_under_it = measured.profile.is_some_and(|profile| {
        let limit_then = profile.measured.limits.memory;
        profile.measured.oom_kills == Some(0)
            && limit_then.is_some_and(|then| then < limit.amount + Quantity::mebibytes(1))
    });
    limit.amount < peak && !has_run_under_it
}

fn check_memory<'a>(
    scope: &Scope<'a>,
    container: &Container,
    measured: Measurement<'a>,
    peak: Quantity,
    limit: &Limit<'a>,
    out: &mut Findings<'a>,
) {
    let options = &scope.context.config.options;
    if limit.amount > plus_percent(peak, options.memory_margin_percent) {
        return;
    }
    let is_bound = measured.is_lower_bound(Resource::Memory);
    let (severity, consequence) = if is_fatal(measured, peak, limit) {
        (Error, format!("so its {} gets it OOMKilled with exit 137", limit.phrase()))
    } else {
        (
            Warning,
            format!(
                "which leaves its {} too little room: a heavier start is OOMKilled",
                limit.phrase()
            ),
        )
    };
    let need = format!("{}{}", if is_bound { "more than " } else { "" }, peak.as_memory());
    let message =
        format!("{container} needs {need} to start, {consequence} {}", measured.source_note());

    let steady = measured.profile.and_then(|profile| profile.steady.memory).unwrap_or_default();
    let headroom = options.headroom_percent.max(options.memory_margin_percent.saturating_add(1));
    let enough =
        plus_percent(peak.max(steady), headroom).rounded_up_to(Quantity::mebibytes(1)).to_string();
    let finding =
        out.raise(severity, &limit.pointer, message).part(format!("{}/memory", container.name));
    finding.help(format!(
        "raise the limit to {enough}{}",
        if is_bound { " and measure again" } else { "" }
    ));
    limit.explain(finding.unsafe_fix(limit.set_to(enough)));
}

fn check_cpu<'a>(
    scope: &Scope<'a>,
    container: &Container,
    measured: Measurement<'a>,
    peak: Quantity,
    limit: &Limit<'a>,
    out: &mut Findings<'a>,
) {
    let is_bound = measured.is_lower_bound(Resource::Cpu);
    // A throttled start is measured a little under its limit, so a limit that is only just above
    // that figure still throttles it.
    if limit.amount >= if is_bound { plus_percent(peak, 2) } else { peak } {
        return;
    }
    let timings = |before: Option<u32>, after: Option<u64>| {
        before.zip(after).filter(|(before, after)| u64::from(*before) < *after)
    };
    let burst = measured.startup.burst_seconds;
    let ready = timings(measured.startup.ready_seconds, measured.ready_seconds(Some(limit.amount)));
    let burst =
        timings(burst, burst.map(|seconds| measured.stretched(seconds, Some(limit.amount))));
    let consequence = match (ready, burst) {
        (Some((before, after)), _) => format!("stretches its {before}s start to about {after}s"),
        (None, Some((before, after))) => format!("stretches its {before}s burst to about {after}s"),
        (None, None) => "throttles every start".to_owned(),
    };
    let need = format!("{}{}", if is_bound { "at least " } else { "" }, peak.as_cpu());
    let message = format!(
        "{container} uses {need} CPU to start, so its {} {consequence} {}",
        limit.phrase(),
        measured.source_note()
    );

    let headroom = scope.context.config.options.headroom_percent.max(3);
    let enough = plus_percent(peak, headroom).rounded_up_to(Quantity::from_millis(10)).as_cpu();
    let finding =
        out.raise(Warning, &limit.pointer, message).part(format!("{}/cpu", container.name));
    let again = if is_bound { " and measure again" } else { "" };
    let change = match limit.removal(scope) {
        Some(removal) => format!("{removal} or raise it"),
        None => "raise the limit".to_owned(),
    };
    finding.help(format!("{change} to {enough}{again}{}", boost_advice(scope)));
    limit.explain(finding.unsafe_fix(limit.set_to(enough)));
}

fn plus_percent(amount: Quantity, percent: u32) -> Quantity {
    amount.scaled(100 + i128::from(percent), 100)
}
