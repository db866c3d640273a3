//! Creates, starts, terminates and removes pods, and keeps the counts of them in step.

use foldhash::HashSet;

use super::{Cluster, LogEntry, PodId, SimulatedPod, Task};
use crate::behavior::scheduler::{NodeId, PodInfoId};
use crate::simulate::scenario::{Controller, OwnerId, PodState, Revision};

impl<'a> Cluster<'_, 'a> {
    /// Tells whether the API server admitted the pod.
    pub(super) fn create(
        &mut self,
        owner: OwnerId,
        revision: usize,
        ordinal: Option<u32>,
        target_node: Option<NodeId>,
    ) -> bool {
        let Revision { info, named_node, .. } = self.owner_states[owner].revisions[revision];
        if !self.admit(owner, info, ordinal) {
            return false;
        }
        let owner_state = &mut self.owner_states[owner];
        owner_state.created += 1;
        let (number, target_node) =
            (ordinal.unwrap_or(owner_state.created), target_node.or(named_node));
        let state = PodState::Unscheduled;
        let pod = self.add(SimulatedPod {
            owner,
            revision,
            info,
            claims_from: self.unused_claims(owner).unwrap_or(info),
            number,
            node: None,
            target_node,
            state,
            source: None,
            preemptions: 0,
        });
        for claim in self.claims_of(pod) {
            self.volumes.provision_at_once(claim, &mut self.rng);
        }
        self.enqueue(Task::Schedule(pod));
        true
    }

    /// An operator gives each of its pods claims of its own, and a replacement takes over those of
    /// a pod that has gone.
    fn unused_claims(&self, id: OwnerId) -> Option<PodInfoId> {
        let owner = &self.scenario.owners[id];
        let has_claims = |info: &PodInfoId| !self.scenario.pod_specs[*info].claims.is_empty();
        let mut given = owner.input_pods.iter().map(|pod| pod.info).filter(has_claims).peekable();
        if !matches!(owner.controller, Controller::Replicas) || given.peek().is_none() {
            return None;
        }
        let active = self.pods_of(id, SimulatedPod::is_active);
        let used: HashSet<_> = active.iter().map(|pod| self.pods[*pod].claims_from).collect();
        given.find(|info| !used.contains(info))
    }

    pub(super) fn add(&mut self, pod: SimulatedPod<'a>) -> PodId {
        for budget in &self.scenario.pod_specs[pod.info].budgets {
            self.budget_counts[*budget].selected += 1;
        }
        self.charge(pod.info, 1);
        self.owner_states[pod.owner].pods.push(self.pods.len());
        self.pods.push(pod);
        self.pods.len() - 1
    }

    pub(super) fn start(&mut self, pod: PodId) {
        let SimulatedPod { owner, revision, state, node, .. } = self.pods[pod];
        let is_up = |node: &NodeId| !self.snapshot.nodes[*node].down;
        let (PodState::Starting, Some(node)) = (state, node.filter(is_up)) else { return };
        let claims = self.claims_of(pod);
        if self.volumes.held_elsewhere(&claims, node).is_some() {
            self.unattached_pods.insert(pod);
            return;
        }
        self.volumes.attach(&claims, node);
        let crashes = self.owner_states[owner].revisions[revision].crashes;
        self.set_state(pod, if crashes { PodState::Unready } else { PodState::Ready });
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
        self.withdraw_nomination(pod);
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
        self.charge(info, -1);
        for budget in &self.scenario.pod_specs[info].budgets {
            self.budget_counts[*budget].selected -= 1;
        }
        self.owner_states[owner].pods.retain(|other| *other != pod);
        if let Some(node) = node {
            self.pods_on_node[node].retain(|other| *other != pod);
            self.snapshot.remove_terminating_pod(&self.scenario.scheduler, info, node);
            self.volumes.remove_user(&self.claims_of(pod), node);
            self.request_retry();
            for waiting in std::mem::take(&mut self.unattached_pods) {
                self.enqueue(Task::Start(waiting));
            }
        }
    }

    pub(crate) fn set_state(&mut self, pod: PodId, state: PodState) {
        let SimulatedPod { owner, info, state: before, .. } = self.pods[pod];
        self.pods[pod].state = state;
        let counts = &mut self.owner_states[owner];
        counts.ready = counts.ready + u32::from(state == PodState::Ready)
            - u32::from(before == PodState::Ready);
        counts.lowest_ready = counts.lowest_ready.min(counts.ready);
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
