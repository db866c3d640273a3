//! The work that is waiting to happen, in an order that differs from run to run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use foldhash::HashSet;

use super::PodId;
use crate::simulate::cast::OwnerId;

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) enum Task {
    /// A workload's controller takes one step.
    Sync(OwnerId),
    /// The ReplicaSet of one revision creates or deletes pods.
    Scale(OwnerId, usize),
    Schedule(PodId),
    /// The scheduler looks again at the pods that fitted nowhere.
    Retry,
    Start(PodId),
    /// A terminating pod goes.
    Remove(PodId),
    Evict(PodId),
    /// A pod on a lost node is deleted by force.
    Lose(PodId),
}

#[derive(Clone)]
pub(super) struct Agenda {
    now: u64,
    due: BinaryHeap<Reverse<(u64, Task)>>,
    listed: HashSet<Task>,
    /// The longest that each kind of work takes, relative to the others.
    controller: u64,
    scheduler: u64,
    start: u64,
    stop: u64,
    deletion: u64,
}

impl Agenda {
    /// Each run has a pace of its own: pods may start before old ones have gone, or long after.
    pub(super) fn new(rng: &mut Rng) -> Self {
        let mut pace = |choices: [u64; 3]| choices[rng.usize(..3)] * 1000;
        Self {
            now: 0,
            due: BinaryHeap::new(),
            listed: HashSet::default(),
            controller: pace([3, 10, 10]),
            scheduler: pace([3, 10, 10]),
            start: pace([10, 100, 1000]),
            stop: pace([10, 100, 1000]),
            deletion: pace([1, 3, 30]),
        }
    }

    /// Does nothing if the task is already waiting.
    pub(super) fn add(&mut self, task: Task, slowness: u64, rng: &mut Rng) {
        let longest = match task {
            Task::Sync(_) | Task::Scale(..) => self.controller,
            Task::Schedule(_) | Task::Retry => self.scheduler,
            Task::Start(_) => self.start,
            Task::Remove(_) => self.stop,
            Task::Evict(_) | Task::Lose(_) => self.deletion,
        };
        if self.listed.insert(task) {
            self.due.push(Reverse((self.now + rng.u64(1..=longest * slowness), task)));
        }
    }

    pub(super) fn next(&mut self) -> Option<Task> {
        let Reverse((time, task)) = self.due.pop()?;
        self.now = time;
        self.listed.remove(&task);
        Some(task)
    }
}
