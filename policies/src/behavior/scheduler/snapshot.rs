//! Where the pods are, and the state of each node.

use foldhash::HashMap;

use super::compiled::{CounterId, TopologyCounter};
use super::{NodeId, PodInfoId, Scheduler};
use crate::behavior::node_fit::{NodeInfo, NodeState};

#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) nodes: Vec<NodeState>,
    /// The sum of the requests on each node, laid out like the scheduler's `allocatable`.
    pub(super) requested: Vec<i64>,
    /// Each node's CPU and memory as scoring counts them.
    pub(super) non_zero_requested: Vec<[i64; 2]>,
    /// A counter has no entry for a node where it is zero.
    counters: Vec<HashMap<NodeId, PodCount>>,
    pub(super) next_start_node_index: NodeId,
}

#[derive(Clone, Copy, Default)]
pub(super) struct PodCount {
    /// Affinity and host ports count every pod.
    pub(super) all: i64,
    /// Topology spread leaves out the pods that are terminating.
    pub(super) active: i64,
}

impl Snapshot {
    /// The scheduler's nodes, with no pod on any.
    pub(crate) fn new(scheduler: &Scheduler<'_>) -> Self {
        Self {
            nodes: scheduler.nodes.iter().map(NodeInfo::state).collect(),
            requested: vec![0; scheduler.allocatable.len()],
            non_zero_requested: vec![[0; 2]; scheduler.nodes.len()],
            counters: vec![HashMap::default(); scheduler.counters],
            next_start_node_index: 0,
        }
    }

    pub(crate) fn add_pod(&mut self, scheduler: &Scheduler<'_>, pod: PodInfoId, node: NodeId) {
        self.update_requested(scheduler, pod, node, 1);
        self.update_counters(scheduler, pod, node, PodCount { all: 1, active: 1 });
    }

    /// Keeps room for a pod that is not there yet, or with a `sign` of -1 gives it back.
    pub(crate) fn reserve(
        &mut self,
        scheduler: &Scheduler<'_>,
        pod: PodInfoId,
        node: NodeId,
        sign: i64,
    ) {
        for &(resource, amount) in &scheduler.pods[pod].requests {
            let requested = &mut self.requested[scheduler.cell(node, resource)];
            *requested = requested.saturating_add(sign * amount);
        }
    }

    /// A terminating pod still holds its resources and its ports.
    pub(crate) fn terminate_pod(
        &mut self,
        scheduler: &Scheduler<'_>,
        pod: PodInfoId,
        node: NodeId,
    ) {
        self.update_counters(scheduler, pod, node, PodCount { all: 0, active: -1 });
    }

    pub(crate) fn remove_terminating_pod(
        &mut self,
        scheduler: &Scheduler<'_>,
        pod: PodInfoId,
        node: NodeId,
    ) {
        self.update_requested(scheduler, pod, node, -1);
        self.update_counters(scheduler, pod, node, PodCount { all: -1, active: 0 });
    }

    /// Undoes [`Self::add_pod`].
    pub(crate) fn remove_pod(&mut self, scheduler: &Scheduler<'_>, pod: PodInfoId, node: NodeId) {
        self.terminate_pod(scheduler, pod, node);
        self.remove_terminating_pod(scheduler, pod, node);
    }

    /// How many nodes are in the cluster now.
    pub(super) fn num_nodes(&self) -> usize {
        self.nodes.iter().filter(|node| !node.absent).count()
    }

    /// The nodes where a counter is not zero, in no particular order.
    pub(super) fn counts(&self, counter: CounterId) -> impl Iterator<Item = (NodeId, PodCount)> {
        self.counters[counter].iter().map(|(node, count)| (*node, *count))
    }

    /// How many of these pods each domain holds, terminating ones included.
    pub(super) fn count_by_domain(
        &self,
        scheduler: &Scheduler<'_>,
        pods: TopologyCounter,
    ) -> Vec<i64> {
        let topology = &scheduler.topologies[pods.topology];
        let mut counts = vec![0; topology.values.len()];
        for (node, count) in self.counts(pods.counter) {
            if let Some(domain) = topology.domain_of[node] {
                counts[domain] += count.all;
            }
        }
        counts
    }

    pub(super) fn is_zero(&self, counter: CounterId) -> bool {
        self.counters[counter].is_empty()
    }

    pub(super) fn has_pod_on(&self, counter: CounterId, node: NodeId) -> bool {
        self.counters[counter].contains_key(&node)
    }

    fn update_requested(
        &mut self,
        scheduler: &Scheduler<'_>,
        pod: PodInfoId,
        node: NodeId,
        sign: i64,
    ) {
        self.reserve(scheduler, pod, node, sign);
        let pod = &scheduler.pods[pod];
        for (total, amount) in self.non_zero_requested[node].iter_mut().zip(pod.non_zero_requests) {
            *total = total.saturating_add(sign * amount);
        }
    }

    fn update_counters(
        &mut self,
        scheduler: &Scheduler<'_>,
        pod: PodInfoId,
        node: NodeId,
        change: PodCount,
    ) {
        for &counter in &scheduler.pods[pod].counted_in {
            let count = self.counters[counter].entry(node).or_default();
            count.all += change.all;
            count.active += change.active;
            if count.all == 0 {
                self.counters[counter].remove(&node);
            }
        }
    }
}
