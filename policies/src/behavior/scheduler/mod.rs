//! kube-scheduler's default profile: the filters that reject a node and the scores that choose one.
//! Names follow `pkg/scheduler` in Kubernetes, so that they can be searched for there.
//!
//! A [`Scheduler`] holds what never changes during a simulation, compiled to numbers once. A
//! [`Snapshot`] holds where the pods are, and is cheap to copy, so that many placements can be
//! tried.

mod compile;
mod compiled;
mod filter;
mod fit_error;
mod label_index;
mod pod_info;
mod score;
mod snapshot;
#[cfg(test)]
mod tests;

use fastrand::Rng;

use self::compiled::{CompiledPod, EquivalenceClass, Topology};
use self::filter::CycleState;
pub(crate) use self::fit_error::{ErrReason, FitError, FitErrorCause, VolumeReason};
pub(crate) use self::label_index::LabelIndex;
pub(crate) use self::pod_info::PodInfo;
pub(crate) use self::snapshot::Snapshot;
use crate::behavior::node_fit::NodeInfo;
use crate::model::{CompactString, Quantity, Taint};

/// A node's position in the list that the scheduler was built from.
pub(crate) type NodeId = usize;
/// A [`PodInfo`]'s position in the list that the scheduler was built from.
pub(crate) type PodInfoId = usize;
/// A resource's position in the scheduler's list of resources.
pub(crate) type ResourceId = usize;

/// Why a node cannot have one pod's volumes. What is bound and attached is kept by the caller.
pub(crate) type VolumeFilter<'f> = &'f dyn Fn(NodeId) -> Option<VolumeReason>;

const CPU: ResourceId = 0;
const MEMORY: ResourceId = 1;
const PODS: ResourceId = 2;

#[derive(Default)]
pub(crate) struct Scheduler<'a> {
    nodes: Vec<NodeInfo<'a>>,
    /// CPU, memory and the pod count, followed by any other resource that a pod requests.
    resources: Vec<CompactString>,
    /// A table with a row for each node and a column for each of `resources`.
    allocatable: Vec<i64>,
    topologies: Vec<Topology>,
    classes: Vec<EquivalenceClass<'a>>,
    pods: Vec<CompiledPod>,
    /// How many counters a [`Snapshot`] has to keep.
    counters: usize,
}

impl<'a> Scheduler<'a> {
    pub(crate) fn nodes(&self) -> &[NodeInfo<'a>] {
        &self.nodes
    }

    /// The feasible node with the best score, with ties broken by `rng`.
    pub(crate) fn schedule_pod(
        &self,
        snapshot: &mut Snapshot,
        pod: PodInfoId,
        volumes: VolumeFilter<'_>,
        rng: &mut Rng,
    ) -> Option<NodeId> {
        let mut feasible = self.find_nodes_that_fit_pod(snapshot, pod, volumes);
        if feasible.len() < 2 {
            return feasible.pop();
        }
        let scores = score::prioritize_nodes(self, snapshot, pod, &feasible);
        let best = *scores.iter().max()?;
        let mut scores = scores.iter();
        feasible.retain(|_| scores.next() == Some(&best));
        rng.choice(feasible)
    }

    /// A search that stops early leaves the next one to start at the following node, so that in a
    /// large cluster every node gets its turn.
    fn find_nodes_that_fit_pod(
        &self,
        snapshot: &mut Snapshot,
        pod: PodInfoId,
        volumes: VolumeFilter<'_>,
    ) -> Vec<NodeId> {
        let cycle = CycleState::pre_filter(self, snapshot, pod);
        let enough = num_feasible_nodes_to_find(snapshot.num_nodes());
        let mut feasible = Vec::with_capacity(enough);
        let start = snapshot.next_start_node_index;
        for node in (start..self.nodes.len()).chain(0..start) {
            if cycle.filter(node, volumes).is_none() {
                feasible.push(node);
                if feasible.len() == enough {
                    snapshot.next_start_node_index = (node + 1) % self.nodes.len();
                    break;
                }
            }
        }
        feasible
    }

    /// Whether the node passes every filter.
    pub(crate) fn fits(
        &self,
        snapshot: &Snapshot,
        pod: PodInfoId,
        volumes: VolumeFilter<'_>,
        node: NodeId,
    ) -> bool {
        CycleState::pre_filter(self, snapshot, pod).filter(node, volumes).is_none()
    }

    /// Whether the node is open to the pod now, however much room it has.
    pub(crate) fn is_eligible(&self, snapshot: &Snapshot, pod: PodInfoId, node: NodeId) -> bool {
        self.class_matches(pod).mismatch(snapshot, node).is_none()
    }

    /// Whether the pod accepts the node's own labels and taints, even if it is cordoned or down.
    pub(crate) fn accepts(&self, pod: PodInfoId, node: NodeId) -> bool {
        let node_match = self.class_matches(pod).nodes[node].node_match;
        node_match.matches_node_affinity && node_match.tolerates_taints
    }

    /// The first of the node's own taints that keeps the pod off it.
    pub(crate) fn untolerated_taint(&self, pod: PodInfoId, node: NodeId) -> Option<&'a Taint> {
        self.classes[self.pods[pod].class].fit.untolerated_taint(&self.nodes[node])
    }

    /// The name of a resource, and how much of it the pod requests.
    pub(crate) fn request(&self, pod: PodInfoId, resource: ResourceId) -> (&str, Quantity) {
        let amount = self.pods[pod].request(resource);
        let amount = if resource == CPU {
            Quantity::from_millis(amount)
        } else {
            Quantity::from_units(amount)
        };
        (&self.resources[resource], amount)
    }

    /// Whether placing another pod can make this one schedulable.
    pub(crate) fn depends_on_other_pods(&self, pod: PodInfoId) -> bool {
        let pod = &self.pods[pod];
        !pod.hard_spread.is_empty() || !pod.required_affinity_terms.is_empty()
    }

    /// Requests over allocatable, for CPU and for memory.
    pub(crate) fn utilization(&self, snapshot: &Snapshot, node: NodeId) -> [f64; 2] {
        [CPU, MEMORY].map(|resource| self.requested_fraction(snapshot, node, resource))
    }

    /// Requests over allocatable for a named resource, if the node has any of it.
    pub(crate) fn utilization_of(
        &self,
        snapshot: &Snapshot,
        node: NodeId,
        name: &str,
    ) -> Option<f64> {
        let resource = self.resources.iter().position(|known| known == name)?;
        if self.allocatable[self.cell(node, resource)] == 0 {
            return None;
        }
        Some(self.requested_fraction(snapshot, node, resource))
    }

    fn requested_fraction(&self, snapshot: &Snapshot, node: NodeId, resource: ResourceId) -> f64 {
        let cell = self.cell(node, resource);
        snapshot.requested[cell] as f64 / self.allocatable[cell].max(1) as f64
    }

    /// The position of a node's resource in `allocatable`, and in a snapshot's `requested`.
    fn cell(&self, node: NodeId, resource: ResourceId) -> usize {
        node * self.resources.len() + resource
    }
}

/// In a large cluster the scheduler stops looking once it has this many feasible nodes.
fn num_feasible_nodes_to_find(nodes: usize) -> usize {
    let percent = 50_usize.saturating_sub(nodes / 125).max(5);
    (nodes * percent / 100).max(100)
}
