//! The default Score plugins. Their weights and rounding are upstream's, because ties depend on
//! them.

use super::compiled::{CompiledPod, TopologySpreadConstraint};
use super::{CPU, MEMORY, NodeId, PodInfoId, Scheduler, Snapshot};
use crate::model::HOSTNAME;

const MAX_NODE_SCORE: i64 = 100;

// The weights of the default profile. Both resource plugins have a weight of 1.
const TAINT_TOLERATION_WEIGHT: i64 = 3;
const NODE_AFFINITY_WEIGHT: i64 = 2;
const POD_TOPOLOGY_SPREAD_WEIGHT: i64 = 2;
const INTER_POD_AFFINITY_WEIGHT: i64 = 2;

/// The total score of each feasible node. Only the differences between them matter, so a plugin
/// that has nothing to say returns no scores at all.
pub(super) fn prioritize_nodes(
    scheduler: &Scheduler<'_>,
    snapshot: &Snapshot,
    id: PodInfoId,
    feasible: &[NodeId],
) -> Vec<i64> {
    let scorer = Scorer { scheduler, snapshot, id, pod: &scheduler.pods[id], feasible };
    let mut totals: Vec<_> = feasible
        .iter()
        .map(|&node| scorer.least_allocated(node) + scorer.balanced_allocation(node))
        .collect();
    let nodes = scheduler.class_matches(id).nodes;
    let plugins = [
        // Upstream reverses this score, which ranks the nodes just as subtracting it does.
        (-TAINT_TOLERATION_WEIGHT, scorer.normalize(|node| nodes[node].intolerable_soft_taints)),
        (NODE_AFFINITY_WEIGHT, scorer.normalize(|node| nodes[node].preferred_weight)),
        (POD_TOPOLOGY_SPREAD_WEIGHT, scorer.pod_topology_spread()),
        (INTER_POD_AFFINITY_WEIGHT, scorer.inter_pod_affinity()),
    ];
    for (weight, scores) in plugins {
        for (total, score) in totals.iter_mut().zip(scores) {
            *total += weight * score;
        }
    }
    totals
}

struct Scorer<'s> {
    scheduler: &'s Scheduler<'s>,
    snapshot: &'s Snapshot,
    id: PodInfoId,
    pod: &'s CompiledPod,
    feasible: &'s [NodeId],
}

impl Scorer<'_> {
    /// Favours the node that would have the largest share of its CPU and memory left.
    fn least_allocated(&self, node: NodeId) -> i64 {
        let (mut sum, mut resources) = (0, 0);
        for resource in [CPU, MEMORY] {
            let allocatable = self.scheduler.allocatable[self.scheduler.cell(node, resource)];
            if allocatable > 0 {
                let requested = self.snapshot.non_zero_requested[node][resource]
                    .saturating_add(self.pod.non_zero_requests[resource]);
                let left = (allocatable - requested).max(0);
                sum += left.saturating_mul(MAX_NODE_SCORE) / allocatable;
                resources += 1;
            }
        }
        if resources == 2 { sum / 2 } else { sum }
    }

    /// Favours the node whose CPU and memory would be equally full.
    fn balanced_allocation(&self, node: NodeId) -> i64 {
        let requests = [CPU, MEMORY].map(|resource| self.pod.request(resource));
        if requests == [0, 0] {
            return 0;
        }
        let fractions = [CPU, MEMORY].map(|resource| {
            let cell = self.scheduler.cell(node, resource);
            let requested = self.snapshot.requested[cell].saturating_add(requests[resource]);
            let allocatable = self.scheduler.allocatable[cell];
            (allocatable > 0).then(|| (requested as f64 / allocatable as f64).min(1.0))
        });
        let [Some(cpu), Some(memory)] = fractions else { return MAX_NODE_SCORE };
        ((1.0 - ((cpu - memory) / 2.0).abs()) * MAX_NODE_SCORE as f64) as i64
    }

    /// Scales raw scores so that the highest gets full marks, as `DefaultNormalizeScore` does.
    fn normalize(&self, raw_score: impl Fn(NodeId) -> u16) -> Vec<i64> {
        let scores = self.feasible.iter().map(|&node| i64::from(raw_score(node)));
        match scores.clone().max() {
            None | Some(0) => Vec::new(),
            Some(highest) => scores.map(|score| MAX_NODE_SCORE * score / highest).collect(),
        }
    }

    /// A node's raw score grows with the matching pods in its domains, so the lowest raw score gets
    /// full marks. A node that lacks a topology label has no raw score, and gets nothing.
    fn pod_topology_spread(&self) -> Vec<i64> {
        if self.pod.soft_spread.is_empty() {
            return Vec::new();
        }
        let initial = |&node: &NodeId| if self.is_ignored(node) { None } else { Some(0.0) };
        let mut raw_scores: Vec<_> = self.feasible.iter().map(initial).collect();
        for constraint in &self.pod.soft_spread {
            self.add_spread_scores(constraint, &mut raw_scores);
        }
        let rounded: Vec<_> =
            raw_scores.iter().map(|score| score.map(|score| score.round() as i64)).collect();
        let min = rounded.iter().flatten().copied().min().unwrap_or(0);
        let max = rounded.iter().flatten().copied().max().unwrap_or(0);
        let normalize = |score: &Option<i64>| match score {
            None => 0,
            Some(_) if max == 0 => MAX_NODE_SCORE,
            Some(score) => MAX_NODE_SCORE * (max + min - score) / max,
        };
        rounded.iter().map(normalize).collect()
    }

    fn add_spread_scores(
        &self,
        constraint: &TopologySpreadConstraint,
        raw_scores: &mut [Option<f64>],
    ) {
        let topology = &self.scheduler.topologies[constraint.matching_pods.topology];
        let class = self.scheduler.class_matches(self.id);
        // For the hostname key, upstream counts each node's own pods and never compares labels.
        let by_node = topology.key == HOSTNAME;
        // For other keys, the nodes that lack the label together make one more domain.
        let unlabelled = topology.values.len();
        let domain = |node: NodeId| {
            if by_node { node } else { topology.domain_of[node].unwrap_or(unlabelled) }
        };
        let domains = if by_node { topology.domain_of.len() } else { unlabelled + 1 };
        let mut pod_counts = vec![None; domains];
        for (&node, score) in self.feasible.iter().zip(&*raw_scores) {
            if score.is_some() {
                pod_counts[domain(node)] = Some(0);
            }
        }
        for (node, count) in self.snapshot.counts(constraint.matching_pods.counter) {
            let is_counted = by_node
                || (!self.is_ignored(node)
                    && class.match_node_inclusion_policies(constraint, self.snapshot, node));
            if is_counted && let Some(total) = &mut pod_counts[domain(node)] {
                *total += count.active;
            }
        }
        let topology_normalizing_weight = (pod_counts.iter().flatten().count() as f64 + 2.0).ln();
        for (&node, score) in self.feasible.iter().zip(raw_scores) {
            if let (Some(score), Some(_)) = (score, topology.domain_of[node]) {
                let pods = pod_counts[domain(node)].unwrap_or(0) as f64;
                *score += pods * topology_normalizing_weight + (constraint.max_skew - 1) as f64;
            }
        }
    }

    /// A pod's own constraints ignore a node that lacks any of their labels. The defaults do not.
    fn is_ignored(&self, node: NodeId) -> bool {
        let lacks_label = |constraint: &TopologySpreadConstraint| {
            self.scheduler.topologies[constraint.matching_pods.topology].domain_of[node].is_none()
        };
        !self.pod.system_defaulted && self.pod.soft_spread.iter().any(lacks_label)
    }

    /// Adds up each term's weight for each matching pod in the node's domain, and scales the sums
    /// from nothing for the lowest to full marks for the highest.
    fn inter_pod_affinity(&self) -> Vec<i64> {
        let mut sums = Vec::new();
        for (term, weight) in &self.pod.weighted_affinity_terms {
            if self.snapshot.is_zero(term.counter) {
                continue;
            }
            sums.resize(self.feasible.len(), 0);
            let counts = self.snapshot.count_by_domain(self.scheduler, *term);
            let domain_of = &self.scheduler.topologies[term.topology].domain_of;
            for (sum, &node) in sums.iter_mut().zip(self.feasible) {
                *sum += domain_of[node].map_or(0, |domain| counts[domain] * weight);
            }
        }
        let min = sums.iter().copied().min().unwrap_or(0);
        let range = (sums.iter().copied().max().unwrap_or(0) - min).max(1);
        sums.iter()
            .map(|sum| (MAX_NODE_SCORE as f64 * ((sum - min) as f64 / range as f64)) as i64)
            .collect()
    }
}
