use serde_json::json;

use super::limit::Limit;
use super::startup_cpu_starved::starved_jvm;
use crate::Quantity;
use crate::behavior::startup::jvm::estimated_start_seconds;
use crate::behavior::startup::measurement::Measurement;
use crate::behavior::startup::probe::{KillWindow, gates_readiness};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "liveness-kills-startup",
    &[Error, Warning],
    include_str!("liveness_kills_startup.md"),
    Check::Pods(check),
);

/// How long a container takes to start, and what that rests on.
struct Start<'a> {
    seconds: u64,
    /// The CPU limit, where it makes the start longer.
    limit: Option<Limit<'a>>,
    /// `None` for an estimate.
    measured: Option<Measurement<'a>>,
    /// The rule set from which the container is known to start slowly.
    ruleset: u32,
}

/// The containers that a pod waits for before it is Ready.
struct Awaited {
    count: usize,
    /// The most CPU time that one of them takes to start.
    most_work: Option<Quantity>,
}

impl Awaited {
    fn of<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Self {
        let containers = || workload.spec.pod.long_running().filter(|it| gates_readiness(it));
        let works = containers().filter_map(|it| work(Measurement::of(scope, workload, it)?));
        Self { count: containers().count(), most_work: works.max() }
    }

    fn has_other_than(&self, container: &Container) -> bool {
        self.count > usize::from(gates_readiness(container))
    }
}

fn work(measured: Measurement<'_>) -> Option<Quantity> {
    Some(measured.startup.cpu?.scaled(measured.startup.burst_seconds?.into(), 1))
}

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let awaited = Awaited::of(scope, workload);
    for container in workload.spec.pod.long_running() {
        let Some((window, start)) = late_start(scope, workload, container, &awaited) else {
            continue;
        };
        let (severity, consequence) = match start.measured {
            None => (Warning, "so it is likely to be restarted before it is up"),
            Some(_) if start.seconds <= window.latest => (Warning, "so some starts are killed"),
            Some(measured) if may_answer_before_ready(&awaited, container, measured, window) => (
                Warning,
                "so it is restarted for ever unless this probe passes before the pod is Ready",
            ),
            Some(_) => (Error, "so it is restarted for ever"),
        };
        let under = start
            .limit
            .as_ref()
            .map_or_else(String::new, |limit| format!(" under its {}", limit.phrase()));
        let message = format!(
            "the {} kills {container} after {} to {}s, but it takes about {}s to start{under}, \
             {consequence} {}",
            window.field,
            window.earliest,
            window.latest,
            start.seconds,
            start.measured.map_or_else(
                || "(an estimate for a JVM)".to_owned(),
                |measured| measured.source_note()
            )
        );
        let probe = workload.container_pointer(container, pointer![window.field]);
        let finding = out.raise(severity, probe, message);
        let (help, fix) = remedy(&workload, container, window, start.seconds);
        finding.part(container.name.as_str()).help(help).unsafe_fix(fix);
        finding.since_ruleset(start.ruleset);
        if let Some(limit) = &start.limit {
            limit.explain(finding);
        }
    }
}

/// The field of the first probe that may kill its container before it has started.
pub(super) fn killing_probe<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
) -> Option<PointerBuf> {
    let awaited = Awaited::of(scope, workload);
    workload.spec.pod.long_running().find_map(|container| {
        let (window, start) = late_start(scope, workload, container, &awaited)?;
        let counts = scope.context.config.opts_into(start.ruleset);
        counts.then(|| workload.container_pointer(container, pointer![window.field]))
    })
}

/// The container's probe and its start, if the start may take longer than the probe waits.
fn late_start<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    container: &'a Container,
    awaited: &Awaited,
) -> Option<(KillWindow<'a>, Start<'a>)> {
    let window = KillWindow::of(container)?;
    let start = start(scope, workload, container, awaited)?;
    // An estimate is rough, so it counts only when it is past the latest moment of the kill.
    let waited = if start.measured.is_some() { window.earliest } else { window.latest };
    (start.seconds > waited).then_some((window, start))
}

fn start<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    container: &'a Container,
    awaited: &Awaited,
) -> Option<Start<'a>> {
    let Some(measured) =
        Measurement::of(scope, workload, container).filter(|it| it.startup.ready_seconds.is_some())
    else {
        let (limit, evidence) = starved_jvm(scope, workload, container)?;
        return Some(Start {
            seconds: estimated_start_seconds(limit.amount),
            limit: Some(limit),
            measured: None,
            ruleset: evidence.ruleset,
        });
    };
    // A profile has the whole pod's time to Ready. If another container does more work to start,
    // the time is that container's, and says nothing of this one.
    if measured.profile.is_some() && awaited.most_work > work(measured) {
        return None;
    }
    let limit = Limit::of(scope, workload, container, CPU).known();
    let seconds = measured.ready_seconds(limit.as_ref().map(|limit| limit.amount))?;
    let limit = if measured.is_slowed_to(seconds) { limit } else { None };
    Some(Start { seconds, limit, measured: Some(measured), ruleset: 1 })
}

/// Whether the probe may pass earlier than the measured time to Ready. It may if readiness is a
/// different check, or if the pod was also waiting for another container.
fn may_answer_before_ready(
    awaited: &Awaited,
    container: &Container,
    measured: Measurement<'_>,
    window: KillWindow<'_>,
) -> bool {
    container.readiness.as_ref().is_some_and(|readiness| readiness.check != window.probe.check)
        || (measured.profile.is_some() && awaited.has_other_than(container))
}

/// A startup probe that waits twice as long as the start.
fn remedy(
    workload: &Workload,
    container: &Container,
    window: KillWindow<'_>,
    seconds: u64,
) -> (String, Vec<Edit>) {
    let field = |rest: &'static str| workload.container_pointer(container, rest);
    let failures =
        seconds.saturating_mul(2).div_ceil(window.period.max(1)).min(i32::MAX as u64 - 1) + 1;
    let threshold = Edit::add(field("/startupProbe/failureThreshold"), json!(failures));
    if window.field == "startupProbe" {
        return (format!("set failureThreshold: {failures}"), vec![threshold]);
    }
    let help = format!(
        "add a startupProbe with the same check, periodSeconds: {} and failureThreshold: \
         {failures}",
        window.period
    );
    (help, vec![Edit::copy(field("/livenessProbe"), field("/startupProbe")), threshold])
}
