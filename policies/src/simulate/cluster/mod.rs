//! The cluster during one run: its pods, and the loop in which the controllers, the scheduler and
//! the kubelets take turns.

mod admission;
mod daemon_set;
mod deployment;
mod eviction;
mod pod_lifecycle;
mod preemption;
mod scheduling;
mod stateful_set;
mod volumes;
mod work_queue;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use self::admission::RefusedPod;
pub(super) use self::scheduling::Hold;
pub(super) use self::volumes::{Claims, Volume, Volumes};
pub(super) use self::work_queue::Task;
use self::work_queue::WorkQueue;
use super::Outcome;
use super::scenario::{Controller, OwnerId, PodState, ResolvedEvent, Revision, Scenario};
use crate::behavior::node_fit::NodeState;
use crate::behavior::scheduler::{NodeId, PodInfoId, Snapshot};
use crate::{Object, Quantity};

pub(super) type PodId = usize;

#[derive(Clone, Copy)]
pub(super) struct SimulatedPod<'a> {
    pub(super) owner: OwnerId,
    pub(super) revision: usize,
    pub(super) info: PodInfoId,
    /// The description whose claims it has. That is `info`, unless it replaces an operator's pod.
    claims_from: PodInfoId,
    /// A StatefulSet's ordinal, or else a serial number within its owner.
    pub(super) number: u32,
    pub(super) node: Option<NodeId>,
    /// The one node that it may run on, for a DaemonSet's pod or a template with a `nodeName`.
    pub(super) target_node: Option<NodeId>,
    pub(super) state: PodState,
    /// The Pod in the input, if it is one.
    pub(super) source: Option<&'a Object>,
    /// How often it has preempted others.
    preemptions: u8,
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
    /// The victim, and the pod that takes its place.
    Preempted(PodId, PodId),
    Scheduled(PodId),
}

#[derive(Clone)]
pub(super) struct Cluster<'c, 'a> {
    pub(super) scenario: &'c Scenario<'a>,
    pub(super) event: &'c ResolvedEvent,
    pub(super) snapshot: Snapshot,
    pub(super) volumes: Volumes<'c, 'a>,
    /// For each of the scenario's quota entries.
    pub(super) quota_used: Vec<Quantity>,
    /// The owners that will try again once some quota is freed.
    refused_owners: BTreeSet<OwnerId>,
    /// The pods that have preempted others, each with the node that is being cleared for it.
    nominated: BTreeMap<PodId, NodeId>,
    /// The pods that cannot start until another node lets go of their disk.
    unattached_pods: BTreeSet<PodId>,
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

/// A pod's description and its target node, and the pod itself if it has claims or a nominated node
/// of its own. The scheduler treats pods with the same key alike.
type SchedulingKey = (PodInfoId, Option<NodeId>, Option<PodId>);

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
    pub(super) ready: u32,
    /// The fewest ready pods since the event began.
    pub(super) lowest_ready: u32,
    /// How one of an upgrade's drains has failed for its pods.
    pub(super) failure: Option<Outcome>,
    pub(super) refused: Option<RefusedPod>,
    /// The ordinals for which a StatefulSet has created claims.
    ordinals_with_claims: BTreeSet<u32>,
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
            ready: 0,
            lowest_ready: 0,
            failure: None,
            refused: None,
            ordinals_with_claims: BTreeSet::new(),
        });
        let mut cluster = Self {
            scenario,
            event: &scenario.event,
            snapshot: Snapshot::new(&scenario.scheduler),
            volumes: Volumes::new(scenario),
            quota_used: scenario.quotas.entries.iter().map(|entry| entry.used).collect(),
            refused_owners: BTreeSet::new(),
            nominated: BTreeMap::new(),
            unattached_pods: BTreeSet::new(),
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
        for (id, owner) in scenario.owners.iter().enumerate() {
            if owner.is_new_pod() {
                cluster.reserve(id, 1);
            } else {
                cluster.add_input_pods(id);
            }
        }
        cluster
    }

    /// Keeps room for a Pod that names its node. If others took it, the kubelet would fail the Pod.
    fn reserve(&mut self, owner: OwnerId, sign: i64) {
        for pod in &self.scenario.owners[owner].input_pods {
            if let Some(node) = pod.node {
                self.snapshot.reserve(&self.scenario.scheduler, pod.info, node, sign);
            }
        }
    }

    /// Creates the owner's Pod, if it is a bare one that does not exist yet.
    pub(super) fn create_new_pod(&mut self, id: OwnerId) {
        let owner = &self.scenario.owners[id];
        if owner.is_new_pod() {
            self.reserve(id, -1);
            if owner.input_pods.iter().all(|pod| self.admit(id, pod.info, None)) {
                self.add_input_pods(id);
            }
        }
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
                claims_from: input_pod.info,
                number: ordinal.unwrap_or(u32::MAX),
                node: None,
                target_node: if is_node_bound { input_pod.target_node } else { None },
                state: PodState::Unscheduled,
                source: Some(object),
                preemptions: 0,
            });
            if let Some(node) = input_pod.node {
                self.place(pod, node);
                if input_pod.state > PodState::Starting {
                    self.volumes.attach(&self.claims_of(pod), node);
                }
            }
            match input_pod.state {
                PodState::Terminating => self.terminate(pod),
                state => self.set_state(pod, state),
            }
        }
    }

    /// Lets a workload's controller act, and waits for the cluster to settle.
    pub(super) fn apply(&mut self, owner: OwnerId) {
        self.create_new_pod(owner);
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

    /// The pods that have no node, and those whose node is down or cannot attach their disk.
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
        let unattached = self.unattached_pods.iter().filter(|pod| self.pods[**pod].is_active());
        let mut pending: Vec<_> =
            unschedulable.chain(never_started).chain(unattached).copied().collect();
        pending.sort_unstable();
        pending.dedup();
        pending
    }

    /// The claims that a pod names, and those of its ordinal if a StatefulSet has just made it.
    pub(super) fn claims_of(&self, pod: PodId) -> Claims {
        let SimulatedPod { owner, claims_from, number, source, .. } = self.pods[pod];
        let mut claims = Claims::from_slice(&self.scenario.pod_specs[claims_from].claims);
        if source.is_none() {
            claims.extend_from_slice(self.scenario.owners[owner].claims_of_ordinal(number));
        }
        claims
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
