//! Plays one run of an event.

use super::Outcome;
use super::cast::{Cast, Control, OwnerId, Plot};
use super::scale_down::{self, Verdict};
use super::world::{Entry, PodId, Stage, Task, World};
use crate::behavior::budget::Eviction;
use crate::behavior::scheduler::NodeId;

pub(super) struct Run<'c, 'a> {
    pub(super) seed: u64,
    pub(super) outcome: Outcome,
    pub(super) pending: usize,
    pub(super) before: World<'c, 'a>,
    /// For an upgrade that fails, the cluster at its worst.
    pub(super) after: World<'c, 'a>,
    /// The pods that could not be evicted.
    pub(super) refused: Vec<PodId>,
    pub(super) verdicts: Vec<Verdict<'a>>,
}

/// `node_done` is called as an upgrade finishes each node.
pub(super) fn play<'c, 'a>(
    cast: &'c Cast<'a>,
    seed: u64,
    node_done: &mut dyn FnMut(),
) -> Run<'c, 'a> {
    let mut world = World::new(cast, seed);
    let is_apply = matches!(cast.plot, Plot::Apply);
    if !is_apply {
        world.apply_all();
        world.log.clear();
    }
    world.first_new = world.pods.len();
    let before = world.clone();
    let (mut refused, mut verdicts) = (Vec::new(), Vec::new());
    let outcome = match &cast.plot {
        Plot::Apply => {
            world.apply_all();
            world.unless_pending(Outcome::Schedules, Outcome::Pending)
        }
        Plot::Drain(node) => {
            refused = world.drain(*node);
            world.drain_outcome(&refused)
        }
        Plot::Upgrade { nodes, surge } => {
            refused = world.upgrade(*nodes, *surge, node_done);
            world.drain_outcome(&refused)
        }
        Plot::Rollout(owner) => world.restart(*owner),
        Plot::ZoneLoss(nodes) => world.lose(nodes),
        Plot::ScaleDown => {
            verdicts = scale_down::judge(&world);
            let is_held = verdicts.iter().any(|verdict| verdict.holder.is_some());
            if is_held { Outcome::Blocked } else { Outcome::Completes }
        }
    };
    Run { seed, outcome, pending: world.pending().len(), before, after: world, refused, verdicts }
}

impl World<'_, '_> {
    fn apply_all(&mut self) {
        (0..self.cast.owners.len()).for_each(|owner| self.apply(owner));
    }

    fn unless_pending(&self, all_placed: Outcome, otherwise: Outcome) -> Outcome {
        if self.pending().is_empty() { all_placed } else { otherwise }
    }

    /// As `kubectl drain` does: evicts every pod at once, and tries the refused ones again for as
    /// long as that helps. Returns those that are left.
    fn drain(&mut self, node: NodeId) -> Vec<PodId> {
        self.log.push(Entry::Cordoned(node));
        self.change_node(node, |state| state.cordoned = true);
        let mut left = self.on_node[node].clone();
        left.retain(|pod| !self.cast.owners[self.pods[*pod].owner].is_node_bound());
        loop {
            let before = left.len();
            left.iter().for_each(|pod| self.plan(Task::Evict(*pod)));
            self.settle();
            left.retain(|pod| self.pods[*pod].is_active());
            let may_go =
                |pod: &PodId| matches!(self.eviction(*pod), Eviction::Free | Eviction::Spends);
            if left.len() == before && !left.iter().any(may_go) {
                return left;
            }
        }
    }

    fn drain_outcome(&self, refused: &[PodId]) -> Outcome {
        if refused.iter().any(|pod| self.eviction(*pod) == Eviction::SeveralBudgets) {
            Outcome::Error500
        } else if refused.is_empty() {
            self.unless_pending(Outcome::Completes, Outcome::CompletesPending)
        } else {
            Outcome::Blocked429
        }
    }

    /// Without surge a drained node comes back. With it, its replacement has joined beforehand and
    /// the node leaves. Stops at a refused drain, or else rewinds to the one that left most Pending.
    fn upgrade(&mut self, nodes: usize, surge: usize, node_done: &mut dyn FnMut()) -> Vec<PodId> {
        let (mut worst, mut most_pending, mut joined) = (None, 0, 0);
        for node in 0..nodes {
            while surge > 0 && joined < node.saturating_add(surge).min(nodes) {
                self.log.push(Entry::Joined(nodes + joined));
                self.change_node(nodes + joined, |state| state.absent = false);
                joined += 1;
            }
            let (start, was_cordoned) = (self.log.len(), self.snapshot.nodes[node].cordoned);
            self.settle();
            let refused = self.drain(node);
            if !refused.is_empty() {
                return refused;
            }
            let pending = self.pending().len();
            if pending > most_pending {
                (worst, most_pending) = (Some(self.clone()), pending);
            }
            if surge == 0 {
                self.change_node(node, |state| state.cordoned = was_cordoned);
            } else {
                self.on_node[node].clone().into_iter().for_each(|pod| self.plan(Task::Lose(pod)));
                self.change_node(node, |state| state.absent = true);
            }
            self.settle();
            let evicted =
                self.log.drain(start..).filter(|it| matches!(it, Entry::Evicted(_))).count();
            self.log.push(Entry::Upgraded(node, evicted));
            node_done();
        }
        if let Some(worst) = worst {
            *self = worst;
        }
        Vec::new()
    }

    fn restart(&mut self, owner: OwnerId) -> Outcome {
        self.log.push(Entry::Restarted(owner));
        self.sets[owner].revisions.extend(self.cast.owners[owner].restart);
        self.wake(owner);
        self.settle();
        if self.progress(owner).is_complete { Outcome::Completes } else { Outcome::Stalls }
    }

    fn lose(&mut self, nodes: &[NodeId]) -> Outcome {
        for &node in nodes {
            self.log.push(Entry::Lost(node));
            self.change_node(node, |state| state.down = true);
            for pod in self.on_node[node].clone() {
                if self.pods[pod].is_ready() {
                    self.set_stage(pod, Stage::Unready);
                }
                self.plan(Task::Lose(pod));
            }
        }
        self.settle();
        self.unless_pending(Outcome::Recovers, Outcome::Pending)
    }

    /// How far a rollout has come, as `kubectl rollout status` judges it.
    pub(super) fn progress(&self, owner: OwnerId) -> RolloutProgress {
        let latest = self.latest(owner);
        let (replicas, control) =
            (self.cast.owners[owner].replicas as usize, self.cast.owners[owner].control);
        let is_daemon = matches!(control, Control::DaemonSet);
        let is_wanted =
            |node: Option<NodeId>| !is_daemon || node.is_some_and(|it| self.should_run(owner, it));
        let pods = self.pods_of(owner, |pod| pod.is_active() && is_wanted(pod.only));
        let updated = pods.iter().filter(|pod| self.pods[**pod].revision == latest).count();
        let ready = pods.iter().filter(|pod| self.pods[**pod].is_ready()).count();
        let (wanted, held_back) = match control {
            Control::DaemonSet => {
                ((0..self.on_node.len()).filter(|node| is_wanted(Some(*node))).count(), 0)
            }
            Control::StatefulSet(details) => (replicas, details.partition as usize),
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
