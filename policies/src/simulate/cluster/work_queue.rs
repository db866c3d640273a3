//! The work that is waiting to happen, in an order that differs from run to run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use foldhash::HashSet;

use super::PodId;
use crate::simulate::scenario::OwnerId;

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) enum Task {
    /// A workload's controller takes one step.
    Sync(OwnerId),
    /// The ReplicaSet of one revision creates or deletes pods.
    Scale(OwnerId, usize),
    Schedule(PodId),
    /// The scheduler looks again at the pods that fitted nowhere.
    Retry,
    /// The kubelet starts a pod's containers.
    Start(PodId),
    /// A pod finishes terminating.
    Remove(PodId),
    /// A drain asks the eviction API to evict a pod.
    Evict(PodId),
    /// A pod on a lost node is deleted by force.
    ForceDelete(PodId),
}

/// Gives each task a random delay, which is how the races between controllers are explored.
#[derive(Clone)]
pub(super) struct WorkQueue {
    now: u64,
    due: BinaryHeap<Reverse<(u64, Task)>>,
    queued: HashSet<Task>,
    // These are the longest delays for each kind of work. They have no unit: only the ratios
    // matter.
    controller: u64,
    scheduler: u64,
    start: u64,
    stop: u64,
    deletion: u64,
}

impl WorkQueue {
    /// Each run draws its own delays. In some runs new pods start before the old ones have gone,
    /// and in others long after.
    pub(super) fn new(rng: &mut Rng) -> Self {
        let mut draw = |choices: [u64; 3]| choices[rng.usize(..3)] * 1000;
        Self {
            now: 0,
            due: BinaryHeap::new(),
            queued: HashSet::default(),
            controller: draw([3, 10, 10]),
            scheduler: draw([3, 10, 10]),
            start: draw([10, 100, 1000]),
            stop: draw([10, 100, 1000]),
            deletion: draw([1, 3, 30]),
        }
    }

    /// Does nothing if the task is already queued. `slowness` multiplies its longest delay.
    pub(super) fn add(&mut self, task: Task, slowness: u64, rng: &mut Rng) {
        let longest = match task {
            Task::Sync(_) | Task::Scale(..) => self.controller,
            Task::Schedule(_) | Task::Retry => self.scheduler,
            Task::Start(_) => self.start,
            Task::Remove(_) => self.stop,
            Task::Evict(_) | Task::ForceDelete(_) => self.deletion,
        };
        if self.queued.insert(task) {
            self.due.push(Reverse((self.now + rng.u64(1..=longest * slowness), task)));
        }
    }

    pub(super) fn next(&mut self) -> Option<Task> {
        let Reverse((time, task)) = self.due.pop()?;
        self.now = time;
        self.queued.remove(&task);
        Some(task)
    }
}
