//! What a budget's rules need to know of all its workloads, as numbers that can be added up.

use super::covered::{Member, is_job};
use crate::behavior::budget::Scale;
use crate::behavior::replicas::is_long_running;
use crate::scope::Sum;

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    /// These two also count the workloads that are at zero. The rest count only members.
    pub(super) workloads: u64,
    pub(super) paused: u64,

    pub(super) members: u64,
    /// Those whose pods a drain evicts.
    pub(super) drained: u64,
    pub(super) autoscaled: u64,
    pub(super) jobs: u64,
    pub(super) long_running: u64,
    /// Those whose [`Scale`] is `Replicas`, `Ownerless` and `Missing`.
    pub(super) scalable: u64,
    pub(super) ownerless: u64,
    pub(super) without_scale: u64,
    /// Those whose number of selected pods is unknown.
    pub(super) uncounted: u64,

    pub(super) pods: u64,
    pub(super) long_running_pods: u64,
    /// The pods that have a controller.
    pub(super) owned_pods: u64,
}

impl Totals {
    pub(super) fn of(member: &Member<'_>) -> Self {
        let paused = member.replicas.is_paused().into();
        if member.replicas.lowest == Some(0) {
            return Self { workloads: 1, paused, ..Self::default() };
        }
        let pods = member.pods().unwrap_or(0).into();
        let is_long_running = is_long_running(member.workload);
        Self {
            workloads: 1,
            paused,
            members: 1,
            drained: member.is_evicted_by_drain().into(),
            autoscaled: member.replicas.autoscaler.is_some().into(),
            jobs: is_job(member.workload).into(),
            long_running: is_long_running.into(),
            scalable: (member.scale == Scale::Replicas).into(),
            ownerless: (member.scale == Scale::Ownerless).into(),
            without_scale: (member.scale == Scale::Missing).into(),
            uncounted: member.pods().is_none().into(),
            pods,
            long_running_pods: if is_long_running { pods } else { 0 },
            owned_pods: if member.scale == Scale::Ownerless { 0 } else { pods },
        }
    }
}

impl Sum for Totals {
    fn combine(self, other: Self, with: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            workloads: with(self.workloads, other.workloads),
            paused: with(self.paused, other.paused),
            members: with(self.members, other.members),
            drained: with(self.drained, other.drained),
            autoscaled: with(self.autoscaled, other.autoscaled),
            jobs: with(self.jobs, other.jobs),
            long_running: with(self.long_running, other.long_running),
            scalable: with(self.scalable, other.scalable),
            ownerless: with(self.ownerless, other.ownerless),
            without_scale: with(self.without_scale, other.without_scale),
            uncounted: with(self.uncounted, other.uncounted),
            pods: with(self.pods, other.pods),
            long_running_pods: with(self.long_running_pods, other.long_running_pods),
            owned_pods: with(self.owned_pods, other.owned_pods),
        }
    }
}
