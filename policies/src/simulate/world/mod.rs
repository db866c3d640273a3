//! One run's cluster: its pods, and the loop that does the waiting work.

mod agenda;
mod daemon_set;
mod deployment;
mod eviction;
mod life;
mod scheduling;
mod stateful_set;

use std::collections::BTreeMap;

use fastrand::Rng;

use self::agenda::Agenda;
pub(super) use self::agenda::Task;
use super::cast::{Cast, Control, OwnerId, Revision};
use crate::Object;
use crate::behavior::node_fit::NodeState;
use crate::behavior::scheduler::{NodeId, PodInfoId, Snapshot};

pub(super) type PodId = usize;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Stage {
    /// It has no node.
    Queued,
    /// It has a node, and its phase is still Pending.
    Starting,
    Unready,
    Ready,
    Terminating,
    Gone,
}

#[derive(Clone, Copy)]
pub(super) struct Pod<'a> {
    pub(super) owner: OwnerId,
    pub(super) revision: usize,
    pub(super) shape: PodInfoId,
    /// A StatefulSet's ordinal, or else a serial number within its owner.
    pub(super) number: u32,
    pub(super) node: Option<NodeId>,
    /// The one node that it may run on.
    pub(super) only: Option<NodeId>,
    pub(super) stage: Stage,
    /// The Pod in the input, if it is one.
    pub(super) source: Option<&'a Object>,
}

/// Something that happened, to be put into words if this run is the one shown.
#[derive(Clone, Copy)]
pub(super) enum Entry {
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
pub(super) struct World<'c, 'a> {
    pub(super) cast: &'c Cast<'a>,
    pub(super) snapshot: Snapshot,
    /// Every pod that there has been.
    pub(super) pods: Vec<Pod<'a>>,
    /// Pods from this one on were created by the event.
    pub(super) first_new: PodId,
    pub(super) log: Vec<Entry>,
    pub(super) rng: Rng,
    pub(super) sets: Vec<Set>,
    pub(super) on_node: Vec<Vec<PodId>>,
    /// For each budget, the pods that it selects and those of them that are healthy.
    guarded: Vec<(u32, u32)>,
    /// The pods that fitted nowhere. Those with one key are refused alike.
    waiting: BTreeMap<(PodInfoId, Option<NodeId>), Vec<PodId>>,
    /// Since the last retry, more has changed than that pods were placed.
    has_new_room: bool,
    agenda: Agenda,
}

/// The changing part of an owner.
#[derive(Clone)]
pub(super) struct Set {
    /// Those that are not gone.
    pub(super) pods: Vec<PodId>,
    pub(super) revisions: Vec<Revision>,
    created: u32,
    is_applied: bool,
}

impl<'c, 'a> World<'c, 'a> {
    /// The nodes, with the Pods of the input where they are. No controller has acted yet.
    pub(super) fn new(cast: &'c Cast<'a>, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let sets = cast.owners.iter().map(|owner| Set {
            pods: Vec::new(),
            revisions: owner.revisions.clone(),
            created: 0,
            is_applied: false,
        });
        let mut world = Self {
            cast,
            snapshot: Snapshot::new(&cast.scheduler),
            pods: Vec::with_capacity(cast.pods),
            first_new: 0,
            log: Vec::new(),
            agenda: Agenda::new(&mut rng),
            rng,
            sets: sets.collect(),
            on_node: vec![Vec::new(); cast.nodes().len()],
            guarded: vec![(0, 0); cast.budgets.len()],
            waiting: BTreeMap::new(),
            has_new_room: false,
        };
        (0..cast.owners.len()).for_each(|owner| world.add_residents(owner));
        world
    }

    fn add_residents(&mut self, owner: OwnerId) {
        let cast = self.cast;
        for resident in &cast.owners[owner].residents {
            let object = resident.pod.object;
            let ordinal = object.id().name().rsplit('-').next().and_then(|last| last.parse().ok());
            let pod = self.add(Pod {
                owner,
                revision: resident.revision,
                shape: resident.shape,
                number: ordinal.unwrap_or(u32::MAX),
                node: None,
                only: resident.only.filter(|_| cast.owners[owner].is_node_bound()),
                stage: Stage::Queued,
                source: Some(object),
            });
            if let Some(node) = resident.node {
                self.place(pod, node);
            }
            match resident.stage {
                Stage::Terminating => self.terminate(pod),
                stage => self.set_stage(pod, stage),
            }
        }
    }

    /// Lets a workload's controller act, and waits for the cluster to settle.
    pub(super) fn apply(&mut self, owner: OwnerId) {
        self.sets[owner].is_applied = true;
        for pod in self.pods_of(owner, |pod| pod.stage == Stage::Queued) {
            self.plan(Task::Schedule(pod));
        }
        self.wake(owner);
        self.settle();
    }

    /// Runs until nothing more will happen.
    pub(super) fn settle(&mut self) {
        while let Some(task) = self.agenda.next() {
            match task {
                Task::Sync(owner) => self.sync(owner),
                Task::Scale(owner, revision) => self.scale(owner, revision),
                Task::Schedule(pod) => self.schedule(pod),
                Task::Retry => self.retry(),
                Task::Start(pod) => self.start(pod),
                Task::Remove(pod) => self.remove(pod),
                Task::Evict(pod) => self.evict(pod),
                Task::Lose(pod) => {
                    self.delete(pod);
                    self.remove(pod);
                }
            }
        }
    }

    pub(super) fn plan(&mut self, task: Task) {
        // The scheduler takes longer to come round to a pod again when many kinds are waiting.
        let slowness = if task == Task::Retry { 1 + self.waiting.len() as u64 / 16 } else { 1 };
        self.agenda.add(task, slowness, &mut self.rng);
    }

    pub(super) fn change_node(&mut self, node: NodeId, change: impl FnOnce(&mut NodeState)) {
        let before = self.snapshot.nodes[node];
        change(&mut self.snapshot.nodes[node]);
        let after = self.snapshot.nodes[node];
        self.made_room();
        if (before.absent, before.down) != (after.absent, after.down) {
            let owners = self.cast.owners.iter().enumerate();
            let daemons = owners.filter(|(_, owner)| matches!(owner.control, Control::DaemonSet));
            daemons.for_each(|(owner, _)| self.wake(owner));
        }
    }

    /// Pods that have no node, or a lost one that will never start them.
    pub(super) fn pending(&self) -> Vec<PodId> {
        let lost = (0..self.on_node.len()).filter(|node| self.snapshot.nodes[*node].down);
        let stranded = lost.flat_map(|node| &self.on_node[node]).filter(|pod| {
            let Pod { stage, owner, .. } = self.pods[**pod];
            stage == Stage::Starting && !self.cast.owners[owner].is_node_bound()
        });
        let refused =
            self.waiting.values().flatten().filter(|pod| self.pods[**pod].stage == Stage::Queued);
        refused.chain(stranded).copied().collect()
    }

    pub(super) fn pod_name(&self, pod: PodId) -> String {
        let Pod { owner, number, source, .. } = self.pods[pod];
        let owner = &self.cast.owners[owner];
        match (source, owner.control) {
            (Some(object), _) => object.id().name().to_owned(),
            (None, Control::StatefulSet(_)) => format!("{}-{number}", owner.id.name()),
            (None, _) if owner.residents.is_empty() => format!("{}-{number}", owner.id.name()),
            (None, _) => format!("{}-new-{number}", owner.id.name()),
        }
    }

    pub(super) fn pods_of(&self, owner: OwnerId, wanted: impl Fn(&Pod<'a>) -> bool) -> Vec<PodId> {
        self.sets[owner].pods.iter().copied().filter(|pod| wanted(&self.pods[*pod])).collect()
    }

    pub(super) fn wake(&mut self, owner: OwnerId) {
        if !self.sets[owner].is_applied {
            return;
        }
        self.plan(Task::Sync(owner));
        if matches!(self.cast.owners[owner].control, Control::Count | Control::Deployment) {
            (0..self.sets[owner].revisions.len()).for_each(|it| self.plan(Task::Scale(owner, it)));
        }
    }

    fn sync(&mut self, owner: OwnerId) {
        match self.cast.owners[owner].control {
            Control::None => {}
            Control::Count | Control::Deployment => self.sync_deployment(owner),
            Control::StatefulSet(details) => self.sync_stateful_set(owner, details),
            Control::DaemonSet => self.sync_daemon_set(owner),
        }
    }

    /// The index of the revision that the controller is moving to.
    pub(super) fn latest(&self, owner: OwnerId) -> usize {
        self.sets[owner].revisions.len() - 1
    }
}

impl Pod<'_> {
    pub(super) fn is_active(&self) -> bool {
        self.stage < Stage::Terminating
    }

    pub(super) fn is_ready(&self) -> bool {
        self.stage == Stage::Ready
    }
}
