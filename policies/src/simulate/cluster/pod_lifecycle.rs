//! Creates, starts, terminates and removes pods, and keeps the budgets' counts in step.

use super::{Cluster, LogEntry, PodId, SimulatedPod, Task};
use crate::behavior::scheduler::NodeId;
use crate::simulate::scenario::{OwnerId, PodState, Revision};

impl<'a> Cluster<'_, 'a> {
    pub(super) fn create(
        &mut self,
        owner: OwnerId,
        revision: usize,
        ordinal: Option<u32>,
        target_node: Option<NodeId>,
    ) {
        let owner_state = &mut self.owner_states[owner];
        owner_state.created += 1;
        let Revision { info, named_node, .. } = owner_state.revisions[revision];
        let (number, target_node) =
            (ordinal.unwrap_or(owner_state.created), target_node.or(named_node));
        let state = PodState::Unscheduled;
        let pod = self.add(SimulatedPod {
            owner,
            revision,
            info,
            number,
            node: None,
            target_node,
            state,
            source: None,
        });
        self.enqueue(Task::Schedule(pod));
    }

    pub(super) fn add(&mut self, pod: SimulatedPod<'a>) -> PodId {
        for budget in &self.scenario.pod_specs[pod.info].budgets {
            self.budget_counts[*budget].selected += 1;
        }
        self.owner_states[pod.owner].pods.push(self.pods.len());
        self.pods.push(pod);
        self.pods.len() - 1
    }

    pub(super) fn start(&mut self, pod: PodId) {
        let SimulatedPod { owner, revision, state, node, .. } = self.pods[pod];
        if state == PodState::Starting && node.is_some_and(|node| !self.snapshot.nodes[node].down) {
            let crashes = self.owner_states[owner].revisions[revision].crashes;
            self.set_state(pod, if crashes { PodState::Unready } else { PodState::Ready });
        }
    }

    /// Deletes a pod as a controller does. Unlike an eviction, this ignores budgets.
    pub(crate) fn delete(&mut self, pod: PodId) {
        if self.pods[pod].is_active() {
            self.log.push(LogEntry::Deleted(pod));
            self.terminate(pod);
        }
    }

    pub(super) fn terminate(&mut self, pod: PodId) {
        self.set_state(pod, PodState::Terminating);
        let SimulatedPod { info, node: Some(node), .. } = self.pods[pod] else {
            return self.remove(pod);
        };
        self.snapshot.terminate_pod(&self.scenario.scheduler, info, node);
        self.request_retry();
        self.enqueue(Task::Remove(pod));
    }

    pub(super) fn remove(&mut self, pod: PodId) {
        let SimulatedPod { owner, info, node, state: PodState::Terminating, .. } = self.pods[pod]
        else {
            return;
        };
        self.set_state(pod, PodState::Gone);
        for budget in &self.scenario.pod_specs[info].budgets {
            self.budget_counts[*budget].selected -= 1;
        }
        self.owner_states[owner].pods.retain(|other| *other != pod);
        if let Some(node) = node {
            self.pods_on_node[node].retain(|other| *other != pod);
            self.snapshot.remove_terminating_pod(&self.scenario.scheduler, info, node);
            self.request_retry();
        }
    }

    pub(crate) fn set_state(&mut self, pod: PodId, state: PodState) {
        let SimulatedPod { owner, info, state: before, .. } = self.pods[pod];
        self.pods[pod].state = state;
        for budget in &self.scenario.pod_specs[info].budgets {
            let healthy = &mut self.budget_counts[*budget].healthy;
            *healthy = *healthy + u32::from(state == PodState::Ready)
                - u32::from(before == PodState::Ready);
        }
        // Getting a node changes nothing that a controller acts on.
        if state != PodState::Starting {
            self.enqueue_sync(owner);
        }
    }
}
