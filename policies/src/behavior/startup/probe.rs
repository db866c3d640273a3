//! How long the kubelet waits for a container that does not answer yet.

use crate::model::{Container, Probe};

/// The ages, in seconds, between which the kubelet kills a container that never passes its probe.
/// It is a range because a probe's ticks are not aligned with the container's start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KillWindow<'a> {
    pub(crate) probe: &'a Probe,
    pub(crate) field: &'static str,
    pub(crate) period: u64,
    pub(crate) earliest: u64,
    pub(crate) latest: u64,
}

impl<'a> KillWindow<'a> {
    /// `None` when no probe can kill the container, or a placeholder hides the numbers.
    pub(crate) fn of(container: &'a Container) -> Option<Self> {
        // Liveness is not checked until the startup probe has passed.
        let startup = container.startup_probe.as_deref().map(|probe| (probe, "startupProbe"));
        let (probe, field) =
            startup.or_else(|| Some((container.liveness.as_deref()?, "livenessProbe")))?;
        let [delay, period, timeout, failures] =
            [probe.initial_delay?, probe.period?, probe.timeout?, probe.failure_threshold?]
                .map(u64::from);
        let earliest = delay.saturating_add(failures.saturating_sub(1) * period);
        // A check that hangs for longer than the period delays the next one.
        let latest = (delay + period + timeout)
            .saturating_add(failures.saturating_sub(1) * period.max(timeout));
        Some(Self { probe, field, period, earliest, latest })
    }
}

/// Whether the pod becomes Ready only after this container has passed a probe.
pub(crate) fn gates_readiness(container: &Container) -> bool {
    container.readiness.is_some() || container.startup_probe.is_some()
}
