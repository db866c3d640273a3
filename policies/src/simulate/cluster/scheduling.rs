//! The scheduler's queue: places pods, and tries the unschedulable ones again when the cluster
//! changes.

use super::{Cluster, LogEntry, PodId, SchedulingKey, SimulatedPod, Task};
use crate::behavior::scheduler::{FitError, NodeId};
use crate::simulate::scenario::PodState;

impl Cluster<'_, '_> {
    pub(super) fn schedule(&mut self, pod: PodId) {
        let SimulatedPod { info, target_node, state: PodState::Unscheduled, .. } = self.pods[pod]
        else {
            // The pod was deleted while it was queued. A retry queues only one pod for each key, so
            // others may have been waiting behind it, and they need a retry of their own.
            return self.request_retry();
        };
        let Some(node) = self.select_node(pod) else {
            return self.unschedulable_pods.entry((info, target_node)).or_default().push(pod);
        };
        self.place(pod, node);
        self.set_state(pod, PodState::Starting);
        self.log.push(LogEntry::Scheduled(pod));
        self.enqueue(Task::Start(pod));
        if !self.unschedulable_pods.is_empty() {
            self.requeue_one((info, target_node));
            self.enqueue(Task::Retry);
        }
    }

    /// The node that the pod would go to now.
    pub(crate) fn select_node(&mut self, pod: PodId) -> Option<NodeId> {
        let SimulatedPod { owner, revision, info, target_node, .. } = self.pods[pod];
        let scheduler = &self.scenario.scheduler;
        match target_node {
            // A pod with a `nodeName` skips the scheduler, and so all its filters.
            Some(node)
                if self.owner_states[owner].revisions[revision].named_node == target_node =>
            {
                (!self.snapshot.nodes[node].absent).then_some(node)
            }
            Some(node) => scheduler.fits(&self.snapshot, info, node).then_some(node),
            None => scheduler.schedule_pod(&mut self.snapshot, info, &mut self.rng),
        }
    }

    pub(super) fn place(&mut self, pod: PodId, node: NodeId) {
        self.pods[pod].node = Some(node);
        self.pods_on_node[node].push(pod);
        self.snapshot.add_pod(&self.scenario.scheduler, self.pods[pod].info, node);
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
            self.unschedulable_pods.keys().copied().filter(|(info, _)| may_fit(*info)).collect();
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
        self.scenario.scheduler.fit_error(
            &self.snapshot,
            self.pods[pod].info,
            self.pods[pod].target_node,
        )
    }
}
