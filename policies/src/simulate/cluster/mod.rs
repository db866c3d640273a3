//! The cluster during one run: its pods, and the loop in which the controllers, the scheduler and
//! the kubelets take turns.

mod daemon_set;
mod deployment;
mod eviction;
mod pod_lifecycle;
mod scheduling;
mod stateful_set;
mod work_queue;

use std::collections::BTreeMap;

use fastrand::Rng;

pub(super) use self::work_queue::Task;
use self::work_queue::WorkQueue;
use super::scenario::{Controller, OwnerId, PodState, Revision, Scenario};
use crate::Object;
use crate::behavior::node_fit::NodeState;
use crate::behavior::scheduler::{NodeId, PodInfoId, Snapshot};

pub(super) type PodId = usize;

#[derive(Clone, Copy)]
pub(super) struct SimulatedPod<'a> {
    pub(super) owner: OwnerId,
    pub(super) revision: usize,
    pub(super) info: PodInfoId,
    /// A StatefulSet's ordinal, or else a serial number within its owner.
    pub(super) number: u32,
    pub(super) node: Option<NodeId>,
    /// The one node that it may run on, for a DaemonSet's pod or a template with a `nodeName`.
    pub(super) target_node: Option<NodeId>,
    pub(super) state: PodState,
    /// The Pod in the input, if it is one.
    pub(super) source: Option<&'a Object>,
}

/// Something that happened, to be put into words if this run is the one shown.
#[derive(Clone, Copy)]
pub(super) enum LogEntry {
    Cordoned(NodeId),
    Lost(NodeId),
    Joined(NodeId),
    /// With the number of pods that were evicted from it.
    Upgraded(NodeId, usize),
    Restarted(OwnerId),
    Evicted(PodId),
    Deleted(PodId),
    Scheduled(PodId),
}

#[derive(Clone)]
pub(super) struct Cluster<'c, 'a> {
    pub(super) scenario: &'c Scenario<'a>,
    pub(super) snapshot: Snapshot,
    /// Every pod of the run so far. One that is gone stays here, so that ids do not change.
    pub(super) pods: Vec<SimulatedPod<'a>>,
    /// Pods from this one on were created by the event.
    pub(super) first_new_pod: PodId,
    pub(super) log: Vec<LogEntry>,
    pub(super) rng: Rng,
    pub(super) owner_states: Vec<OwnerState>,
    /// For each node, its pods that are not gone.
    pub(super) pods_on_node: Vec<Vec<PodId>>,
    budget_counts: Vec<BudgetCounts>,
    /// The pods that fitted on no node when they were last tried.
    unschedulable_pods: BTreeMap<SchedulingKey, Vec<PodId>>,
    /// Whether a pod has left or a node has changed since the last retry. Any unschedulable pod may
    /// then fit, whereas a newly placed pod helps only those with affinity or spread constraints.
    should_retry_all: bool,
    work_queue: WorkQueue,
}

/// A pod's description and its target node. The scheduler treats pods with the same key alike.
type SchedulingKey = (PodInfoId, Option<NodeId>);

/// How many pods a budget selects, and how many of those are ready.
#[derive(Clone, Copy, Default)]
struct BudgetCounts {
    selected: u32,
    healthy: u32,
}

/// The part of an owner that changes during a run.
#[derive(Clone)]
pub(super) struct OwnerState {
    /// Its pods that are not gone.
    pub(super) pods: Vec<PodId>,
    pub(super) revisions: Vec<Revision>,
    /// How many pods it has created, which numbers the next one.
    created: u32,
    /// Its controller does nothing until the workload has been applied.
    is_applied: bool,
}

impl<'c, 'a> Cluster<'c, 'a> {
    /// The nodes, with the Pods of the input where they are. No controller has acted yet.
    pub(super) fn new(scenario: &'c Scenario<'a>, seed: u64) -> Self {
        // The seeds are 0, 1, 2 and so on. Multiplying spreads them over all 64 bits.
        let mut rng = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let owner_states = scenario.owners.iter().map(|owner| OwnerState {
            pods: Vec::new(),
            revisions: owner.revisions.clone(),
            created: 0,
            is_applied: false,
        });
        let mut cluster = Self {
            scenario,
            snapshot: Snapshot::new(&scenario.scheduler),
            pods: Vec::with_capacity(scenario.pods),
            first_new_pod: 0,
            log: Vec::new(),
            work_queue: WorkQueue::new(&mut rng),
            rng,
            owner_states: owner_states.collect(),
            pods_on_node: vec![Vec::new(); scenario.nodes().len()],
            budget_counts: vec![BudgetCounts::default(); scenario.budgets.len()],
            unschedulable_pods: BTreeMap::new(),
            should_retry_all: false,
        };
        for owner in 0..scenario.owners.len() {
            cluster.add_input_pods(owner);
        }
        cluster
    }

    fn add_input_pods(&mut self, owner: OwnerId) {
        let scenario = self.scenario;
        let is_node_bound = scenario.owners[owner].is_node_bound();
        for input_pod in &scenario.owners[owner].input_pods {
            let object = input_pod.pod.object;
            let ordinal = object.id().name().rsplit('-').next().and_then(|last| last.parse().ok());
            let pod = self.add(SimulatedPod {
                owner,
                revision: input_pod.revision,
                info: input_pod.info,
                number: ordinal.unwrap_or(u32::MAX),
                node: None,
                target_node: if is_node_bound { input_pod.target_node } else { None },
                state: PodState::Unscheduled,
                source: Some(object),
            });
            if let Some(node) = input_pod.node {
                self.place(pod, node);
            }
            match input_pod.state {
                PodState::Terminating => self.terminate(pod),
                state => self.set_state(pod, state),
            }
        }
    }

    /// Lets a workload's controller act, and waits for the cluster to settle.
    pub(super) fn apply(&mut self, owner: OwnerId) {
        self.owner_states[owner].is_applied = true;
        for pod in self.pods_of(owner, |pod| pod.state == PodState::Unscheduled) {
            self.enqueue(Task::Schedule(pod));
        }
        self.enqueue_sync(owner);
        self.settle();
    }

    /// Runs until nothing more will happen.
    pub(super) fn settle(&mut self) {
        while let Some(task) = self.work_queue.next() {
            match task {
                Task::Sync(owner) => self.sync(owner),
                Task::Scale(owner, revision) => self.scale(owner, revision),
                Task::Schedule(pod) => self.schedule(pod),
                Task::Retry => self.retry(),
                Task::Start(pod) => self.start(pod),
                Task::Remove(pod) => self.remove(pod),
                Task::Evict(pod) => self.evict(pod),
                Task::ForceDelete(pod) => {
                    self.delete(pod);
                    self.remove(pod);
                }
            }
        }
    }

    pub(super) fn enqueue(&mut self, task: Task) {
        // A retry tries one pod for each key, so a real scheduler takes longer when there are many.
        let slowness =
            if task == Task::Retry { 1 + self.unschedulable_pods.len() as u64 / 16 } else { 1 };
        self.work_queue.add(task, slowness, &mut self.rng);
    }

    pub(super) fn change_node(&mut self, node: NodeId, change: impl FnOnce(&mut NodeState)) {
        let before = self.snapshot.nodes[node];
        change(&mut self.snapshot.nodes[node]);
        let after = self.snapshot.nodes[node];
        self.request_retry();
        if (before.absent, before.down) != (after.absent, after.down) {
            for (id, owner) in self.scenario.owners.iter().enumerate() {
                if matches!(owner.controller, Controller::DaemonSet) {
                    self.enqueue_sync(id);
                }
            }
        }
    }

    /// The pods that fit on no node, and those that were placed on a node that is down and will
    /// never start them.
    pub(super) fn pending(&self) -> Vec<PodId> {
        let lost = (0..self.pods_on_node.len()).filter(|node| self.snapshot.nodes[*node].down);
        let never_started = lost.flat_map(|node| &self.pods_on_node[node]).filter(|pod| {
            let SimulatedPod { state, owner, .. } = self.pods[**pod];
            state == PodState::Starting && !self.scenario.owners[owner].is_node_bound()
        });
        let unschedulable = self
            .unschedulable_pods
            .values()
            .flatten()
            .filter(|pod| self.pods[**pod].state == PodState::Unscheduled);
        unschedulable.chain(never_started).copied().collect()
    }

    pub(super) fn pod_name(&self, pod: PodId) -> String {
        let SimulatedPod { owner, number, source, .. } = self.pods[pod];
        let owner = &self.scenario.owners[owner];
        match (source, owner.controller) {
            (Some(object), _) => object.id().name().to_owned(),
            (None, Controller::StatefulSet(_)) => format!("{}-{number}", owner.id.name()),
            (None, _) if owner.input_pods.is_empty() => format!("{}-{number}", owner.id.name()),
            (None, _) => format!("{}-new-{number}", owner.id.name()),
        }
    }

    pub(super) fn pods_of(
        &self,
        owner: OwnerId,
        wanted: impl Fn(&SimulatedPod<'a>) -> bool,
    ) -> Vec<PodId> {
        self.owner_states[owner]
            .pods
            .iter()
            .copied()
            .filter(|pod| wanted(&self.pods[*pod]))
            .collect()
    }

    /// Lets an owner's controllers look at it again, as a watch event would.
    pub(super) fn enqueue_sync(&mut self, owner: OwnerId) {
        if !self.owner_states[owner].is_applied {
            return;
        }
        self.enqueue(Task::Sync(owner));
        if matches!(
            self.scenario.owners[owner].controller,
            Controller::Replicas | Controller::Deployment
        ) {
            for revision in 0..self.owner_states[owner].revisions.len() {
                self.enqueue(Task::Scale(owner, revision));
            }
        }
    }

    fn sync(&mut self, owner: OwnerId) {
        match self.scenario.owners[owner].controller {
            Controller::None => {}
            Controller::Replicas | Controller::Deployment => self.sync_deployment(owner),
            Controller::StatefulSet(details) => self.sync_stateful_set(owner, details),
            Controller::DaemonSet => self.sync_daemon_set(owner),
        }
    }

    /// The index of the revision that the controller is moving to.
    pub(super) fn latest_revision(&self, owner: OwnerId) -> usize {
        self.owner_states[owner].revisions.len() - 1
    }
}

impl SimulatedPod<'_> {
    pub(super) fn is_active(&self) -> bool {
        self.state < PodState::Terminating
    }

    pub(super) fn is_ready(&self) -> bool {
        self.state == PodState::Ready
    }
}
