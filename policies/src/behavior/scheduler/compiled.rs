//! Pods and nodes in the numeric form that the filters and scores read.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::{NodeId, PodInfoId, ResourceId, Scheduler, Snapshot};
use crate::behavior::node_fit::{
    NodeFit, NodeInclusionPolicies, NodeInfo, NodeMatch, NodeMismatch,
};
use crate::model::CompactString;

/// Names one of a snapshot's counters. A counter holds, for each node, how many of its pods match a
/// selector, take a host port or carry an affinity term. Upstream recounts these for every pod that
/// it schedules; here they are kept up to date as pods come and go.
pub(super) type CounterId = usize;
/// A topology key's position in the scheduler's list of them.
pub(super) type TopologyId = usize;

/// Everything about a pod that decides where it goes, or where others go once it is placed.
#[derive(Default)]
pub(super) struct CompiledPod {
    /// The position of its [`EquivalenceClass`].
    pub(super) class: usize,
    /// Resources that the pod does not request are left out.
    pub(super) requests: Vec<(ResourceId, i64)>,
    pub(super) non_zero_requests: [i64; 2],
    /// The counters that go up when this pod is placed.
    pub(super) counted_in: Vec<CounterId>,
    /// The counters of the host ports that conflict with this pod's.
    pub(super) conflicting_ports: Vec<CounterId>,
    /// The `DoNotSchedule` constraints.
    pub(super) hard_spread: Vec<TopologySpreadConstraint>,
    /// The `ScheduleAnyway` constraints, or the scheduler's default ones.
    pub(super) soft_spread: Vec<TopologySpreadConstraint>,
    /// Whether `soft_spread` holds the defaults, which also score nodes that lack a topology label.
    pub(super) system_defaulted: bool,
    /// These share one counter, because an existing pod counts only if it matches all the terms.
    pub(super) required_affinity_terms: Vec<TopologyCounter>,
    pub(super) matches_own_affinity_terms: bool,
    /// In the order in which they are written.
    pub(super) required_anti_affinity_terms: Vec<TopologyCounter>,
    /// Counts the pods whose required anti-affinity selects this pod.
    pub(super) existing_anti_affinity_terms: Vec<TopologyCounter>,
    /// This pod's preferred terms, and the terms of other pods that select it and add to its score.
    /// The weight of an anti-affinity term is negative.
    pub(super) weighted_affinity_terms: Vec<(TopologyCounter, i64)>,
}

impl CompiledPod {
    pub(super) fn request(&self, resource: ResourceId) -> i64 {
        self.requests.iter().find(|(known, _)| *known == resource).map_or(0, |(_, amount)| *amount)
    }
}

/// Which pods to count, and the topology key by which to add them up.
#[derive(Clone, Copy)]
pub(super) struct TopologyCounter {
    pub(super) counter: CounterId,
    pub(super) topology: TopologyId,
}

pub(super) struct TopologySpreadConstraint {
    /// Its index in `topologySpreadConstraints`.
    pub(super) position: usize,
    pub(super) matching_pods: TopologyCounter,
    pub(super) max_skew: i64,
    pub(super) min_domains: usize,
    /// Whether the pod matches the constraint's own selector.
    pub(super) self_match: bool,
    pub(super) policies: NodeInclusionPolicies,
}

/// The nodes, grouped by the value of one label. The key with one of its values is a domain, which
/// upstream calls a `topologyPair`.
pub(super) struct Topology {
    pub(super) key: CompactString,
    pub(super) values: Vec<CompactString>,
    /// For each node, an index into `values`, or `None` if it lacks the label.
    pub(super) domain_of: Vec<Option<usize>>,
}

impl Topology {
    pub(super) fn new(key: &str, nodes: &[NodeInfo<'_>]) -> Self {
        let (mut known, mut values) = (HashMap::default(), Vec::new());
        let domain_of = nodes.iter().map(|node| {
            let value = node.label(key)?;
            Some(*known.entry(value).or_insert_with(|| {
                values.push(value.into());
                values.len() - 1
            }))
        });
        Self { key: key.into(), domain_of: domain_of.collect(), values }
    }
}

/// Pods with the same node selector, node affinity and tolerations, which judge each node alike.
pub(super) struct EquivalenceClass<'a> {
    pub(super) fit: NodeFit<'a>,
    /// Filled when a pod of the class is first scheduled. Most live pods already have a node, so
    /// most classes never need it.
    nodes: OnceCell<Vec<CompiledNode>>,
}

impl<'a> EquivalenceClass<'a> {
    pub(super) fn new(fit: NodeFit<'a>) -> Self {
        Self { fit, nodes: OnceCell::new() }
    }
}

/// What one node's labels and taints mean to the pods of one class.
#[derive(Clone, Copy)]
pub(super) struct CompiledNode {
    pub(super) node_match: NodeMatch,
    pub(super) intolerable_soft_taints: u16,
    pub(super) preferred_weight: u16,
}

impl CompiledNode {
    fn new(fit: &NodeFit<'_>, node: &NodeInfo<'_>) -> Self {
        Self {
            node_match: fit.node_match(node),
            intolerable_soft_taints: u16::try_from(fit.intolerable_soft_taints(node))
                .unwrap_or(u16::MAX),
            preferred_weight: u16::try_from(fit.preferred_weight(node)).unwrap_or(u16::MAX),
        }
    }
}

/// One class, with how it matches each node.
#[derive(Clone, Copy)]
pub(super) struct ClassMatches<'s> {
    fit: &'s NodeFit<'s>,
    pub(super) nodes: &'s [CompiledNode],
}

impl Scheduler<'_> {
    pub(super) fn class_matches(&self, pod: PodInfoId) -> ClassMatches<'_> {
        let EquivalenceClass { fit, nodes } = &self.classes[self.pods[pod].class];
        let compile = || self.nodes.iter().map(|node| CompiledNode::new(fit, node)).collect();
        ClassMatches { fit, nodes: nodes.get_or_init(compile) }
    }
}

impl ClassMatches<'_> {
    pub(super) fn mismatch(self, snapshot: &Snapshot, node: NodeId) -> Option<NodeMismatch> {
        self.fit.mismatch(self.nodes[node].node_match, snapshot.nodes[node])
    }

    /// Whether the node's pods count towards a spread constraint.
    pub(super) fn match_node_inclusion_policies(
        self,
        constraint: &TopologySpreadConstraint,
        snapshot: &Snapshot,
        node: NodeId,
    ) -> bool {
        self.fit.is_included(constraint.policies, self.nodes[node].node_match, snapshot.nodes[node])
    }
}
