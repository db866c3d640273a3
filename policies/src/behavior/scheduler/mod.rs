//! kube-scheduler's default profile: the filters that refuse a node and the scores that choose one.
//!
//! A [`Scheduler`] holds what never changes, reduced to numbers once. An [`Occupancy`] holds where
//! pods are, and is cheap to copy, so that many placements can be tried.

mod compile;
mod filter;
mod inputs;
mod membership;
mod occupancy;
mod refusal;
mod score;
mod shape;
#[cfg(test)]
mod tests;

use fastrand::Rng;

use self::filter::Filter;
pub(crate) use self::inputs::{Applicant, Machine, Site};
pub(crate) use self::membership::LabelIndex;
pub(crate) use self::occupancy::{NodeState, Occupancy};
pub(crate) use self::refusal::{Cause, Reason, Refusal};
use self::shape::{Shape, Topology};
use crate::Quantity;
use crate::model::Text;

/// A node's position in the list that the scheduler was built from.
pub(crate) type NodeId = usize;
/// An applicant's position in the list that the scheduler was built from.
pub(crate) type ShapeId = usize;

#[derive(Default)]
pub(crate) struct Scheduler {
    nodes: Vec<Site>,
    /// CPU, memory, the pod count, then whatever else a pod requests.
    resources: Vec<Text>,
    /// One row of `resources` for each node.
    allocatable: Vec<i64>,
    topologies: Vec<Topology>,
    classes: Vec<shape::Class>,
    shapes: Vec<Shape>,
    tallies: usize,
}

const CPU: usize = 0;
const MEMORY: usize = 1;
const PODS: usize = 2;

impl Scheduler {
    /// The best of the nodes that fit, with ties broken by `rng`.
    pub(crate) fn choose(
        &self,
        state: &mut Occupancy,
        shape: ShapeId,
        rng: &mut Rng,
    ) -> Option<NodeId> {
        let filter = Filter::new(self, state, shape);
        let enough = enough_candidates(state.present());
        let mut candidates = Vec::with_capacity(enough);
        let mut next = state.search_start;
        for node in (next..self.nodes.len()).chain(0..next) {
            if filter.passes(node) {
                candidates.push(node);
                if candidates.len() == enough {
                    next = (node + 1) % self.nodes.len();
                    break;
                }
            }
        }
        state.search_start = next;
        if candidates.len() < 2 {
            return candidates.pop();
        }
        let scores = score::score(self, state, shape, &candidates);
        let best = *scores.iter().max()?;
        let mut scores = scores.iter();
        candidates.retain(|_| scores.next() == Some(&best));
        rng.choice(candidates)
    }

    pub(crate) fn fits(&self, state: &Occupancy, shape: ShapeId, node: NodeId) -> bool {
        Filter::new(self, state, shape).passes(node)
    }

    /// Whether the pod's selector, node affinity and tolerations accept the node, room aside.
    pub(crate) fn is_eligible(&self, state: &Occupancy, shape: ShapeId, node: NodeId) -> bool {
        self.attitude(shape).objection(state, node).is_none()
    }

    /// The same, whatever state the node is in.
    pub(crate) fn accepts(&self, shape: ShapeId, node: NodeId) -> bool {
        let view = self.attitude(shape).views[node];
        view.selected && view.tolerated
    }

    /// The name of the resource in a [`Reason::Room`], and how much of it the pod requests.
    pub(crate) fn request(&self, shape: ShapeId, resource: usize) -> (&str, Quantity) {
        let amount = self.shapes[shape].request(resource);
        let amount = if resource == CPU {
            Quantity::from_millis(amount)
        } else {
            Quantity::from_units(amount)
        };
        (&self.resources[resource], amount)
    }

    /// Whether another pod's arrival can let this one in.
    pub(crate) fn waits_on_neighbours(&self, shape: ShapeId) -> bool {
        let shape = &self.shapes[shape];
        !shape.hard_spread.is_empty() || shape.company.is_some()
    }

    /// Requests over allocatable, for CPU and for memory.
    pub(crate) fn usage(&self, state: &Occupancy, node: NodeId) -> [f64; 2] {
        [CPU, MEMORY].map(|resource| self.share(state, node, resource))
    }

    /// Requests over allocatable for a named resource, if the node has any of it.
    pub(crate) fn usage_of(&self, state: &Occupancy, node: NodeId, name: &str) -> Option<f64> {
        let resource = self.resources.iter().position(|known| known == name)?;
        (self.allocatable[self.cell(node, resource)] > 0).then(|| self.share(state, node, resource))
    }

    fn share(&self, state: &Occupancy, node: NodeId, resource: usize) -> f64 {
        let cell = self.cell(node, resource);
        state.requested[cell] as f64 / self.allocatable[cell].max(1) as f64
    }

    fn cell(&self, node: NodeId, resource: usize) -> usize {
        node * self.resources.len() + resource
    }
}

/// In a large cluster the scheduler stops looking once it has this many nodes that fit.
fn enough_candidates(nodes: usize) -> usize {
    let percent = 50_usize.saturating_sub(nodes / 125).max(5);
    (nodes * percent / 100).max(100)
}
