//! Where the pods are, and the state of each node.

use foldhash::HashMap;

use super::shape::{Neighbours, TallyId};
use super::{NodeId, Scheduler, ShapeId};

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub(crate) struct NodeState {
    /// It has not joined the cluster yet, or has left it.
    pub(crate) absent: bool,
    pub(crate) cordoned: bool,
    /// Unreachable, but still registered.
    pub(crate) down: bool,
}

#[derive(Clone)]
pub(crate) struct Occupancy {
    pub(crate) nodes: Vec<NodeState>,
    /// Laid out like the scheduler's `allocatable`.
    pub(super) requested: Vec<i64>,
    pub(super) weight: Vec<[i64; 2]>,
    tallies: Vec<HashMap<NodeId, Count>>,
    pub(super) search_start: NodeId,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    /// What affinity and ports count.
    pub(super) all: i64,
    /// What spread counts: terminating pods are left out.
    pub(super) active: i64,
}

impl Occupancy {
    pub(crate) fn new(scheduler: &Scheduler) -> Self {
        Self {
            nodes: scheduler.nodes.iter().map(|node| node.initial).collect(),
            requested: vec![0; scheduler.allocatable.len()],
            weight: vec![[0; 2]; scheduler.nodes.len()],
            tallies: vec![HashMap::default(); scheduler.tallies],
            search_start: 0,
        }
    }

    pub(crate) fn bind(&mut self, scheduler: &Scheduler, shape: ShapeId, node: NodeId) {
        self.reserve(scheduler, shape, node, 1);
        self.count(scheduler, shape, node, Count { all: 1, active: 1 });
    }

    /// A terminating pod keeps its room.
    pub(crate) fn terminate(&mut self, scheduler: &Scheduler, shape: ShapeId, node: NodeId) {
        self.count(scheduler, shape, node, Count { all: 0, active: -1 });
    }

    /// Removes a pod that was terminating.
    pub(crate) fn release(&mut self, scheduler: &Scheduler, shape: ShapeId, node: NodeId) {
        self.reserve(scheduler, shape, node, -1);
        self.count(scheduler, shape, node, Count { all: -1, active: 0 });
    }

    pub(crate) fn unbind(&mut self, scheduler: &Scheduler, shape: ShapeId, node: NodeId) {
        self.terminate(scheduler, shape, node);
        self.release(scheduler, shape, node);
    }

    pub(crate) fn present(&self) -> usize {
        self.nodes.iter().filter(|node| !node.absent).count()
    }

    /// The nodes that hold any of these pods, in no particular order.
    pub(super) fn tally(&self, tally: TallyId) -> impl Iterator<Item = (NodeId, Count)> {
        self.tallies[tally].iter().map(|(node, count)| (*node, *count))
    }

    /// How many of these pods each domain holds, terminating ones included.
    pub(super) fn per_domain(&self, scheduler: &Scheduler, pods: Neighbours) -> Vec<i64> {
        let topology = &scheduler.topologies[pods.topology];
        let mut counts = vec![0; topology.values.len()];
        for (node, count) in self.tally(pods.tally) {
            if let Some(domain) = topology.domain_of[node] {
                counts[domain] += count.all;
            }
        }
        counts
    }

    pub(super) fn is_empty(&self, tally: TallyId) -> bool {
        self.tallies[tally].is_empty()
    }

    pub(super) fn holds(&self, tally: TallyId, node: NodeId) -> bool {
        self.tallies[tally].contains_key(&node)
    }

    fn reserve(&mut self, scheduler: &Scheduler, shape: ShapeId, node: NodeId, sign: i64) {
        let shape = &scheduler.shapes[shape];
        for &(resource, amount) in &shape.requests {
            let requested = &mut self.requested[scheduler.cell(node, resource)];
            *requested = requested.saturating_add(sign * amount);
        }
        for (total, amount) in self.weight[node].iter_mut().zip(shape.weight) {
            *total = total.saturating_add(sign * amount);
        }
    }

    fn count(&mut self, scheduler: &Scheduler, shape: ShapeId, node: NodeId, change: Count) {
        for &tally in &scheduler.shapes[shape].counted_in {
            let count = self.tallies[tally].entry(node).or_default();
            count.all += change.all;
            count.active += change.active;
            if count.all == 0 {
                self.tallies[tally].remove(&node);
            }
        }
    }
}
