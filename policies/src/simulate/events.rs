//! Plays one run of an event.

use std::rc::Rc;

use super::cluster::{Cluster, LogEntry, PodId, Task};
use super::scale_down::{self, Verdict};
use super::scenario::{Controller, OwnerId, PodState, ResolvedEvent, Scenario};
use super::{Outcome, Tried};
use crate::behavior::budget::Eviction;
use crate::behavior::scheduler::NodeId;

pub(super) struct Run<'c, 'a> {
    pub(super) seed: u64,
    pub(super) outcome: Outcome,
    pub(super) pending: usize,
    pub(super) missing: usize,
    pub(super) before: Rc<Cluster<'c, 'a>>,
    /// For an upgrade that fails, the cluster at its worst.
    pub(super) after: Cluster<'c, 'a>,
    /// The pods that could not be evicted.
    pub(super) refused: Vec<PodId>,
    pub(super) verdicts: Vec<Verdict<'a>>,
}

impl Run<'_, '_> {
    pub(super) fn tried(&self) -> Tried {
        Tried { outcome: self.outcome, pending: self.pending, missing: self.missing, runs: 1 }
    }
}

/// Plays the scenario's own event. `node_done` is called as an upgrade finishes each node.
pub(super) fn play<'c, 'a>(
    scenario: &'c Scenario<'a>,
    seed: u64,
    node_done: &mut dyn FnMut(),
) -> Run<'c, 'a> {
    play_from(starting_point(scenario, seed), &scenario.event, seed, node_done)
}

/// Every event but an apply starts from a cluster in which the workloads are already running.
pub(super) fn starting_point<'c, 'a>(scenario: &'c Scenario<'a>, seed: u64) -> Rc<Cluster<'c, 'a>> {
    let mut cluster = Cluster::new(scenario, seed);
    if !matches!(scenario.event, ResolvedEvent::Apply) {
        cluster.apply_all();
        cluster.log.clear();
    }
    cluster.first_new_pod = cluster.pods.len();
    for state in &mut cluster.owner_states {
        state.lowest_ready = state.ready;
    }
    Rc::new(cluster)
}

pub(super) fn play_from<'c, 'a>(
    before: Rc<Cluster<'c, 'a>>,
    event: &'c ResolvedEvent,
    seed: u64,
    node_done: &mut dyn FnMut(),
) -> Run<'c, 'a> {
    let mut cluster = Cluster::clone(&before);
    cluster.event = event;
    let (mut refused, mut verdicts) = (Vec::new(), Vec::new());
    let outcome = match event {
        ResolvedEvent::Apply => {
            cluster.apply_all();
            // A workload that is only now created has had no pods to lose.
            for (state, first) in cluster.owner_states.iter_mut().zip(&before.owner_states) {
                if first.ready == 0 {
                    state.lowest_ready = state.ready;
                }
            }
            cluster.unless_pending(Outcome::Schedules, Outcome::Pending)
        }
        ResolvedEvent::Nothing => Outcome::Completes,
        ResolvedEvent::Drain(node) => {
            refused = cluster.drain(*node);
            cluster.drain_outcome(&refused)
        }
        ResolvedEvent::Upgrade { nodes, surge } => {
            refused = cluster.upgrade(*nodes, *surge, node_done);
            cluster.drain_outcome(&refused)
        }
        ResolvedEvent::Rollout(owner) => cluster.restart(*owner),
        ResolvedEvent::ZoneLoss(nodes) => {
            // Half the runs try each answer, so the outcome is `depends` just where it matters.
            cluster.volumes.assumes_zonal = seed.is_multiple_of(2);
            cluster.lose_nodes(nodes)
        }
        ResolvedEvent::ScaleDown => {
            verdicts = scale_down::judge(&cluster);
            let is_held = verdicts.iter().any(|verdict| verdict.blocking_pod.is_some());
            if is_held { Outcome::Blocked } else { Outcome::Completes }
        }
    };
    Run {
        seed,
        outcome,
        pending: cluster.pending().len(),
        missing: cluster.missing(),
        before,
        after: cluster,
        refused,
        verdicts,
    }
}

impl Cluster<'_, '_> {
    fn apply_all(&mut self) {
        for owner in 0..self.scenario.owners.len() {
            self.apply(owner);
        }
    }

    fn unless_pending(&self, all_placed: Outcome, otherwise: Outcome) -> Outcome {
        if self.unplaced() == 0 { all_placed } else { otherwise }
    }

    fn unplaced(&self) -> usize {
        self.pending().len() + self.missing()
    }

    /// As `kubectl drain` does: evicts every pod at once, and tries the refused ones again for as
    /// long as that helps. Returns those that are left.
    fn drain(&mut self, node: NodeId) -> Vec<PodId> {
        self.log.push(LogEntry::Cordoned(node));
        self.change_node(node, |state| state.cordoned = true);
        let mut left = self.pods_on_node[node].clone();
        left.retain(|pod| !self.scenario.owners[self.pods[*pod].owner].is_node_bound());
        loop {
            let before = left.len();
            for pod in &left {
                self.enqueue(Task::Evict(*pod));
            }
            self.settle();
            left.retain(|pod| self.pods[*pod].is_active());
            let may_go =
                |pod: &PodId| matches!(self.eviction(*pod), Eviction::Free | Eviction::Spends);
            if left.len() == before && !left.iter().any(may_go) {
                return left;
            }
        }
    }

    pub(super) fn drain_outcome(&self, refused: &[PodId]) -> Outcome {
        if refused.iter().any(|pod| self.eviction(*pod) == Eviction::SeveralBudgets) {
            Outcome::Error500
        } else if refused.is_empty() {
            self.unless_pending(Outcome::Completes, Outcome::CompletesPending)
        } else {
            Outcome::Blocked429
        }
    }

    /// Drains each node in turn. Without surge the node then comes back. With surge its copy has
    /// joined beforehand, and the node leaves.
    ///
    /// If a drain is refused, the upgrade stops there and returns the pods that are left. Otherwise
    /// the cluster is put back to the drain that left the most pods Pending, if any did, so that
    /// the report shows the worst moment.
    ///
    /// When all events are played, it goes on past a refused drain, or the workloads on later nodes
    /// would seem unharmed. The cluster is then put back to the first such drain.
    fn upgrade(&mut self, nodes: usize, surge: usize, node_done: &mut dyn FnMut()) -> Vec<PodId> {
        let (mut worst, mut most_pending, mut joined) = (None, 0, 0);
        let mut first_refused = Vec::new();
        for node in 0..nodes {
            while surge > 0 && joined < node.saturating_add(surge).min(nodes) {
                self.log.push(LogEntry::Joined(nodes + joined));
                self.change_node(nodes + joined, |state| state.absent = false);
                joined += 1;
            }
            let (start, was_cordoned) = (self.log.len(), self.snapshot.nodes[node].cordoned);
            self.settle();
            let refused = self.drain(node);
            if !refused.is_empty() && !self.scenario.is_for_all_events {
                return refused;
            }
            let (pending, is_emptied) = (self.unplaced(), refused.is_empty());
            if pending > 0 || !is_emptied {
                self.mark_failures(&refused);
            }
            if first_refused.is_empty() && (pending > most_pending || !is_emptied) {
                (worst, most_pending, first_refused) = (Some(self.clone()), pending, refused);
            }
            if surge == 0 || !is_emptied {
                self.change_node(node, |state| state.cordoned = was_cordoned);
            } else {
                for pod in self.pods_on_node[node].clone() {
                    self.enqueue(Task::ForceDelete(pod));
                }
                self.change_node(node, |state| state.absent = true);
            }
            self.settle();
            // A drain that went through is reported as one step, however many pods it moved.
            let evicted =
                self.log.drain(start..).filter(|it| matches!(it, LogEntry::Evicted(_))).count();
            self.log.push(LogEntry::Upgraded(node, evicted));
            node_done();
        }
        if let Some(mut worst) = worst {
            for (state, last) in worst.owner_states.iter_mut().zip(&self.owner_states) {
                (state.lowest_ready, state.failure) = (last.lowest_ready, last.failure);
            }
            *self = worst;
        }
        first_refused
    }

    /// Remembers whom this drain has failed, since a later one may be the one that is shown.
    fn mark_failures(&mut self, refused: &[PodId]) {
        let short = (0..self.owner_states.len()).filter(|owner| self.missing_of(*owner) > 0);
        let waiting = self.pending().into_iter().map(|pod| self.pods[pod].owner);
        for owner in short.chain(waiting).collect::<Vec<_>>() {
            self.owner_states[owner].failure.get_or_insert(Outcome::CompletesPending);
        }
        for &pod in refused {
            self.owner_states[self.pods[pod].owner].failure = Some(self.drain_outcome(&[pod]));
        }
    }

    fn restart(&mut self, owner: OwnerId) -> Outcome {
        // kubectl refuses to restart a paused Deployment.
        if self.scenario.owners[owner].workload.update.paused {
            return Outcome::Stalls;
        }
        self.log.push(LogEntry::Restarted(owner));
        self.owner_states[owner].revisions.extend(self.scenario.owners[owner].restart);
        self.enqueue_sync(owner);
        self.settle();
        if self.progress(owner).is_complete { Outcome::Completes } else { Outcome::Stalls }
    }

    fn lose_nodes(&mut self, nodes: &[NodeId]) -> Outcome {
        for &node in nodes {
            self.log.push(LogEntry::Lost(node));
            self.change_node(node, |state| state.down = true);
            for pod in self.pods_on_node[node].clone() {
                if self.pods[pod].is_ready() {
                    self.set_state(pod, PodState::Unready);
                }
                self.enqueue(Task::ForceDelete(pod));
            }
        }
        self.settle();
        self.unless_pending(Outcome::Recovers, Outcome::Pending)
    }

    /// How far a rollout has come, as `kubectl rollout status` judges it.
    pub(super) fn progress(&self, owner: OwnerId) -> RolloutProgress {
        let latest = self.latest_revision(owner);
        let (replicas, controller) =
            (self.scenario.owners[owner].replicas as usize, self.scenario.owners[owner].controller);
        let is_daemon = matches!(controller, Controller::DaemonSet);
        let is_wanted =
            |node: Option<NodeId>| !is_daemon || node.is_some_and(|it| self.should_run(owner, it));
        let pods = self.pods_of(owner, |pod| pod.is_active() && is_wanted(pod.target_node));
        let updated = pods.iter().filter(|pod| self.pods[**pod].revision == latest).count();
        let ready = pods.iter().filter(|pod| self.pods[**pod].is_ready()).count();
        let (wanted, held_back) = match controller {
            Controller::DaemonSet => {
                ((0..self.pods_on_node.len()).filter(|node| is_wanted(Some(*node))).count(), 0)
            }
            Controller::StatefulSet(details) => (replicas, details.partition as usize),
            _ => (replicas, 0),
        };
        let is_complete = pods.len() == wanted && ready == wanted && updated + held_back >= wanted;
        RolloutProgress { wanted, updated, ready, is_complete }
    }
}

pub(super) struct RolloutProgress {
    pub(super) wanted: usize,
    pub(super) updated: usize,
    pub(super) ready: usize,
    is_complete: bool,
}
