//! The PreFilter and Filter steps of the default plugins.

use super::compiled::{ClassMatches, CompiledPod, TopologyCounter, TopologySpreadConstraint};
use super::{ErrReason, NodeId, PodInfoId, ResourceId, Scheduler, Snapshot, VolumeFilter};

/// What PreFilter works out once for a pod, so that Filter is cheap for each node.
pub(super) struct CycleState<'s> {
    scheduler: &'s Scheduler<'s>,
    snapshot: &'s Snapshot,
    pod: &'s CompiledPod,
    class: ClassMatches<'s>,
    pub(super) spread_counts: Vec<SpreadCounts<'s>>,
    affinity_counts: Vec<TopologyToMatchedTermCount<'s>>,
    /// No placed pod matches the required affinity, but the pod itself does. The scheduler then
    /// lets it through, or else pods with affinity to each other could never start.
    is_first_pod_in_series: bool,
    /// The anti-affinity terms that some placed pod is involved in, each with the reason to give.
    anti_affinity_counts: Vec<(TopologyToMatchedTermCount<'s>, ErrReason)>,
}

/// The PreFilter state of one `DoNotSchedule` constraint.
pub(super) struct SpreadCounts<'s> {
    pub(super) constraint: &'s TopologySpreadConstraint,
    /// The matching pods in each domain, or `None` for a domain with no eligible node.
    pub(super) tp_pair_to_match_num: Vec<Option<i64>>,
    pub(super) min_match_num: i64,
}

/// How many pods match an affinity term in each domain.
struct TopologyToMatchedTermCount<'s> {
    domain_of: &'s [Option<usize>],
    counts: Vec<i64>,
}

impl<'s> TopologyToMatchedTermCount<'s> {
    fn new(scheduler: &'s Scheduler<'_>, snapshot: &Snapshot, term: TopologyCounter) -> Self {
        Self {
            domain_of: &scheduler.topologies[term.topology].domain_of,
            counts: snapshot.count_by_domain(scheduler, term),
        }
    }

    /// The count in the node's domain, or `None` if the node lacks the topology label.
    fn in_domain_of(&self, node: NodeId) -> Option<i64> {
        self.domain_of[node].map(|domain| self.counts[domain])
    }
}

impl<'s> CycleState<'s> {
    pub(super) fn pre_filter(
        scheduler: &'s Scheduler<'s>,
        snapshot: &'s Snapshot,
        id: PodInfoId,
    ) -> Self {
        let pod = &scheduler.pods[id];
        let count =
            |term: &TopologyCounter| TopologyToMatchedTermCount::new(scheduler, snapshot, *term);
        let affinity_counts: Vec<_> = pod.required_affinity_terms.iter().map(count).collect();
        let is_first_pod_in_series = pod.matches_own_affinity_terms
            && affinity_counts.iter().flat_map(|term| &term.counts).all(|count| *count == 0);
        let mut anti_affinity_counts = Vec::new();
        for (position, term) in pod.required_anti_affinity_terms.iter().enumerate() {
            if !snapshot.is_zero(term.counter) {
                anti_affinity_counts.push((count(term), ErrReason::AntiAffinityRules(position)));
            }
        }
        for term in &pod.existing_anti_affinity_terms {
            if !snapshot.is_zero(term.counter) {
                anti_affinity_counts.push((count(term), ErrReason::ExistingAntiAffinityRules));
            }
        }
        let mut state = Self {
            scheduler,
            snapshot,
            pod,
            class: scheduler.class_matches(id),
            spread_counts: Vec::new(),
            affinity_counts,
            is_first_pod_in_series,
            anti_affinity_counts,
        };
        state.spread_counts = pod.hard_spread.iter().map(|it| state.count_spread(it)).collect();
        state
    }

    /// Runs the filters in the scheduler's order, and gives the reason of the first that rejects
    /// the node. If several resources are insufficient, only one is named.
    pub(super) fn filter(&self, node: NodeId, volumes: VolumeFilter<'_>) -> Option<ErrReason> {
        if let Some(mismatch) = self.class.mismatch(self.snapshot, node) {
            return Some(mismatch.into());
        }
        if self.pod.conflicting_ports.iter().any(|port| self.snapshot.has_pod_on(*port, node)) {
            return Some(ErrReason::NodePorts);
        }
        if let Some(resource) = self.insufficient_resources(node).next() {
            return Some(ErrReason::InsufficientResource(resource));
        }
        if let Some(reason) = volumes(node) {
            return Some(ErrReason::Volume(reason));
        }
        self.filter_topology_spread(node).or_else(|| self.filter_inter_pod_affinity(node))
    }

    pub(super) fn insufficient_resources(&self, node: NodeId) -> impl Iterator<Item = ResourceId> {
        let requests = self.pod.requests.iter().copied();
        requests
            .filter(move |(resource, amount)| *amount > self.free(node, *resource))
            .map(|(resource, _)| resource)
    }

    pub(super) fn free(&self, node: NodeId, resource: ResourceId) -> i64 {
        let cell = self.scheduler.cell(node, resource);
        self.scheduler.allocatable[cell].saturating_sub(self.snapshot.requested[cell])
    }

    fn filter_topology_spread(&self, node: NodeId) -> Option<ErrReason> {
        for SpreadCounts { constraint, tp_pair_to_match_num, min_match_num } in &self.spread_counts
        {
            let Some(domain) = self.domain(constraint, node) else {
                return Some(ErrReason::SpreadNodeLabel(constraint.position));
            };
            let match_num = tp_pair_to_match_num[domain].unwrap_or(0);
            let skew = match_num + i64::from(constraint.self_match) - min_match_num;
            if skew > constraint.max_skew {
                return Some(ErrReason::SpreadConstraint(constraint.position));
            }
        }
        None
    }

    fn filter_inter_pod_affinity(&self, node: NodeId) -> Option<ErrReason> {
        for term in &self.affinity_counts {
            let pods = term.in_domain_of(node);
            if !pods.is_some_and(|pods| pods > 0 || self.is_first_pod_in_series) {
                return Some(ErrReason::AffinityRules);
            }
        }
        for (term, reason) in &self.anti_affinity_counts {
            if term.in_domain_of(node).is_some_and(|pods| pods > 0) {
                return Some(*reason);
            }
        }
        None
    }

    fn count_spread(&self, constraint: &'s TopologySpreadConstraint) -> SpreadCounts<'s> {
        let TopologyCounter { counter, topology } = constraint.matching_pods;
        let mut counts = vec![None; self.scheduler.topologies[topology].values.len()];
        for node in 0..self.scheduler.nodes.len() {
            if let Some(domain) = self.eligible_domain(constraint, node) {
                counts[domain] = Some(0);
            }
        }
        for (node, count) in self.snapshot.counts(counter) {
            if let Some(domain) = self.eligible_domain(constraint, node) {
                *counts[domain].get_or_insert(0) += count.active;
            }
        }
        let eligible = counts.iter().flatten();
        let min_match_num = if eligible.clone().count() < constraint.min_domains {
            0
        } else {
            eligible.copied().min().unwrap_or(0)
        };
        SpreadCounts { constraint, tp_pair_to_match_num: counts, min_match_num }
    }

    /// A node counts for one constraint only if it has the topology labels of all of them.
    fn eligible_domain(
        &self,
        constraint: &TopologySpreadConstraint,
        node: NodeId,
    ) -> Option<usize> {
        let has_all_labels = self.pod.hard_spread.iter().all(|it| self.domain(it, node).is_some());
        if has_all_labels
            && self.class.match_node_inclusion_policies(constraint, self.snapshot, node)
        {
            self.domain(constraint, node)
        } else {
            None
        }
    }

    fn domain(&self, constraint: &TopologySpreadConstraint, node: NodeId) -> Option<usize> {
        self.scheduler.topologies[constraint.matching_pods.topology].domain_of[node]
    }
}
