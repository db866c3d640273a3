//! The scheduler's queue: places pods, and tries the unschedulable ones again when the cluster
//! changes.

use super::{Cluster, LogEntry, PodId, SchedulingKey, SimulatedPod, Task};
use crate::behavior::scheduler::{FitError, NodeId};
use crate::simulate::scenario::{Binding, ClaimId, PodState};

/// What keeps a pod from being tried on any node.
#[derive(Clone, Copy)]
pub(crate) enum Hold {
    Gates,
    NoScheduler,
    /// The claim does not exist, or is not bound and will not be.
    Claim(ClaimId),
}

impl Cluster<'_, '_> {
    pub(super) fn schedule(&mut self, pod: PodId) {
        if self.pods[pod].state != PodState::Unscheduled {
            // The pod was deleted while it was queued. A retry queues only one pod for each key, so
            // others may have been waiting behind it, and they need a retry of their own.
            return self.request_retry();
        }
        let (key, is_held) = (self.scheduling_key(pod), self.hold(pod).is_some());
        let node = if is_held { None } else { self.with_nominated(pod, |it| it.select_node(pod)) };
        let Some(node) = node else {
            if !is_held && self.preempt(pod) {
                self.requeue_one(key);
            }
            return self.unschedulable_pods.entry(self.scheduling_key(pod)).or_default().push(pod);
        };
        self.withdraw_nomination(pod);
        self.place(pod, node);
        self.set_state(pod, PodState::Starting);
        self.log.push(LogEntry::Scheduled(pod));
        self.enqueue(Task::Start(pod));
        if !self.unschedulable_pods.is_empty() {
            self.requeue_one(key);
            self.enqueue(Task::Retry);
        }
    }

    fn scheduling_key(&self, pod: PodId) -> SchedulingKey {
        let SimulatedPod { owner, number, info, claims_from, target_node, .. } = self.pods[pod];
        let has_claims = claims_from != info
            || !self.scenario.owners[owner].claims_of_ordinal(number).is_empty();
        (info, target_node, (has_claims || self.nominated.contains_key(&pod)).then_some(pod))
    }

    pub(crate) fn hold(&self, pod: PodId) -> Option<Hold> {
        let spec = &self.scenario.pod_specs[self.pods[pod].info];
        if spec.is_gated {
            return Some(Hold::Gates);
        }
        if spec.lacks_scheduler && spec.pod.placement.node_name.is_empty() {
            return Some(Hold::NoScheduler);
        }
        let is_stuck = |id: &ClaimId| {
            let binding = &self.scenario.storage.claims[*id].binding;
            matches!(binding, Binding::NotFound | Binding::Unbound(_))
        };
        self.claims_of(pod).into_iter().find(is_stuck).map(Hold::Claim)
    }

    pub(super) fn fits(&self, pod: PodId, node: NodeId) -> bool {
        let claims = self.claims_of(pod);
        let volumes = |node| self.volumes.filter(&claims, node);
        self.scenario.scheduler.fits(&self.snapshot, self.pods[pod].info, &volumes, node)
    }

    /// The node that the pod would go to now.
    pub(crate) fn select_node(&mut self, pod: PodId) -> Option<NodeId> {
        let SimulatedPod { owner, revision, info, target_node, .. } = self.pods[pod];
        let nominated = self.nominated.get(&pod).copied();
        match target_node {
            // A pod with a `nodeName` skips the scheduler, and so all its filters.
            Some(node)
                if self.owner_states[owner].revisions[revision].named_node == target_node =>
            {
                (!self.snapshot.nodes[node].absent).then_some(node)
            }
            Some(node) => self.fits(pod, node).then_some(node),
            None if nominated.is_some_and(|node| self.fits(pod, node)) => nominated,
            None => {
                let (scheduler, claims) = (&self.scenario.scheduler, self.claims_of(pod));
                let volumes = |node| self.volumes.filter(&claims, node);
                scheduler.schedule_pod(&mut self.snapshot, info, &volumes, &mut self.rng)
            }
        }
    }

    pub(super) fn place(&mut self, pod: PodId, node: NodeId) {
        self.pods[pod].node = Some(node);
        self.pods_on_node[node].push(pod);
        self.snapshot.add_pod(&self.scenario.scheduler, self.pods[pod].info, node);
        self.volumes.add_user(&self.claims_of(pod), node);
    }

    /// Call this after a change that may let any unschedulable pod fit.
    pub(super) fn request_retry(&mut self) {
        self.should_retry_all = true;
        self.enqueue(Task::Retry);
    }

    /// Queues one unschedulable pod for each key. The others would fail in the same way, so the
    /// next is queued only once that one is placed.
    pub(super) fn retry(&mut self) {
        let retry_all = std::mem::take(&mut self.should_retry_all);
        let may_fit = |info| retry_all || self.scenario.scheduler.depends_on_other_pods(info);
        let keys: Vec<_> =
            self.unschedulable_pods.keys().copied().filter(|(info, ..)| may_fit(*info)).collect();
        for key in keys {
            self.requeue_one(key);
        }
    }

    fn requeue_one(&mut self, key: SchedulingKey) {
        let Some(pods) = self.unschedulable_pods.get_mut(&key) else { return };
        let next = std::iter::from_fn(|| pods.pop())
            .find(|pod| self.pods[*pod].state == PodState::Unscheduled);
        if pods.is_empty() {
            self.unschedulable_pods.remove(&key);
        }
        if let Some(pod) = next {
            self.enqueue(Task::Schedule(pod));
        }
    }

    pub(crate) fn fit_error(&self, pod: PodId) -> FitError {
        let claims = self.claims_of(pod);
        self.scenario.scheduler.fit_error(
            &self.snapshot,
            self.pods[pod].info,
            &|node| self.volumes.filter(&claims, node),
            self.pods[pod].target_node,
        )
    }
}
