//! The scheduler's DefaultPreemption plugin: a pod that fits nowhere takes the place of pods of
//! lower priority.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::{Cluster, LogEntry, PodId, SimulatedPod};
use crate::behavior::scheduler::NodeId;
use crate::simulate::scenario::PodState;

/// The search stops at this many nodes, as upstream's `minCandidateNodesAbsolute` has it.
const MOST_CANDIDATES: usize = 100;
/// Pods whose constraints work against each other could take turns for ever.
const MOST_ATTEMPTS: u8 = 8;

struct Candidate {
    node: NodeId,
    victims: Vec<PodId>,
    /// How many of the victims a budget would not let go.
    violations: usize,
}

impl Cluster<'_, '_> {
    /// Deletes the victims on the best node, and nominates the pod for it. Tells whether it did.
    pub(super) fn preempt(&mut self, pod: PodId) -> bool {
        let spec = &self.scenario.pod_specs[self.pods[pod].info];
        let may_preempt = !spec.never_preempts
            && spec.priority > self.scenario.lowest_priority
            && self.pods[pod].preemptions < MOST_ATTEMPTS;
        if !may_preempt || self.awaits_victims(pod) {
            return false;
        }
        let candidates = self.with_nominated(pod, |cluster| cluster.find_candidates(pod));
        let best = candidates.into_iter().min_by_key(|it| {
            let priorities = || it.victims.iter().filter_map(|victim| self.priority(*victim));
            // Each term is made positive, so that more victims never sum to less.
            let sum: i64 = priorities().map(|it| i64::from(it) - i64::from(i32::MIN)).sum();
            (it.violations, priorities().max(), sum, it.victims.len())
        });
        let Some(Candidate { node, victims, .. }) = best else {
            self.withdraw_nomination(pod);
            return false;
        };
        for victim in victims {
            if self.pods[victim].is_active() {
                self.log.push(LogEntry::Preempted(victim, pod));
                self.terminate(victim);
            }
        }
        let mut nominated = std::mem::take(&mut self.nominated);
        nominated.retain(|other, at| *at != node || !self.outranks(pod, *other));
        self.nominated = nominated;
        self.nominated.insert(pod, node);
        self.pods[pod].preemptions += 1;
        true
    }

    pub(super) fn withdraw_nomination(&mut self, pod: PodId) {
        if self.nominated.remove(&pod).is_some() {
            self.request_retry();
        }
    }

    fn priority(&self, pod: PodId) -> Option<i32> {
        self.scenario.pod_specs[self.pods[pod].info].priority
    }

    /// A pod whose class is not in view neither outranks another nor is outranked.
    fn outranks(&self, pod: PodId, other: PodId) -> bool {
        self.priority(pod).zip(self.priority(other)).is_some_and(|(own, other)| own > other)
    }

    fn awaits_victims(&self, pod: PodId) -> bool {
        let Some(node) = self.nominated.get(&pod) else { return false };
        let is_leaving = |other: &PodId| self.pods[*other].state == PodState::Terminating;
        self.pods_on_node[*node].iter().any(|it| is_leaving(it) && self.outranks(pod, *it))
    }

    /// Runs `act` while the nominated pods that this one does not outrank hold their room.
    pub(super) fn with_nominated<T>(&mut self, pod: PodId, act: impl FnOnce(&mut Self) -> T) -> T {
        let others =
            self.nominated.iter().filter(|(it, _)| **it != pod && !self.outranks(pod, **it));
        let others: Vec<_> = others.map(|(it, node)| (self.pods[*it].info, *node)).collect();
        for &(info, node) in &others {
            self.snapshot.add_pod(&self.scenario.scheduler, info, node);
        }
        let result = act(self);
        for &(info, node) in &others {
            self.snapshot.remove_pod(&self.scenario.scheduler, info, node);
        }
        result
    }

    /// Upstream breaks the last ties by when the victims started, which is left to chance here.
    fn find_candidates(&mut self, pod: PodId) -> Vec<Candidate> {
        let SimulatedPod { info, target_node, .. } = self.pods[pod];
        let mut nodes: Vec<_> = match target_node {
            Some(node) => vec![node],
            None => (0..self.pods_on_node.len()).collect(),
        };
        nodes.retain(|node| self.scenario.scheduler.is_eligible(&self.snapshot, info, *node));
        self.rng.shuffle(&mut nodes);
        let found = nodes.into_iter().filter_map(|node| self.select_victims(pod, node));
        found.take(MOST_CANDIDATES).collect()
    }

    /// Takes away every pod of lower priority, and then puts back as many as there is room for:
    /// first those that a budget guards, and the most important of each kind first.
    fn select_victims(&mut self, pod: PodId, node: NodeId) -> Option<Candidate> {
        let mut lower = self.pods_on_node[node].clone();
        lower.retain(|other| self.outranks(pod, *other));
        if lower.is_empty() {
            return None;
        }
        self.rng.shuffle(&mut lower);
        lower.sort_by_key(|other| Reverse(self.priority(*other)));
        for other in &lower {
            self.take_off(*other, node);
        }
        let mut candidate = Candidate { node, victims: Vec::new(), violations: 0 };
        if self.fits(pod, node) {
            for (is_violation, other) in self.guarded_first(lower) {
                self.put_back(other, node);
                if !self.fits(pod, node) {
                    self.take_off(other, node);
                    candidate.victims.push(other);
                    candidate.violations += usize::from(is_violation);
                }
            }
            lower = candidate.victims.clone();
        }
        for other in lower {
            self.put_back(other, node);
        }
        (!candidate.victims.is_empty()).then_some(candidate)
    }

    /// Each pod, with whether deleting it after those before it would break a budget.
    fn guarded_first(&self, pods: Vec<PodId>) -> Vec<(bool, PodId)> {
        let mut allowed = HashMap::default();
        let mut marked = Vec::new();
        for pod in pods {
            let mut is_violation = false;
            for &budget in self.budgets_of(pod) {
                // The scheduler takes an empty selector to match nothing.
                if self.scenario.budgets[budget].budget.selector.iter().all(|it| it.is_empty()) {
                    continue;
                }
                let left =
                    allowed.entry(budget).or_insert_with(|| self.budget_status(budget).allowed);
                is_violation |= *left == 0;
                *left = left.saturating_sub(1);
            }
            marked.push((is_violation, pod));
        }
        marked.sort_by_key(|(is_violation, _)| !is_violation);
        marked
    }

    fn take_off(&mut self, pod: PodId, node: NodeId) {
        let (scheduler, info) = (&self.scenario.scheduler, self.pods[pod].info);
        if self.pods[pod].is_active() {
            self.snapshot.terminate_pod(scheduler, info, node);
        }
        self.snapshot.remove_terminating_pod(scheduler, info, node);
        self.volumes.remove_user(&self.claims_of(pod), node);
    }

    fn put_back(&mut self, pod: PodId, node: NodeId) {
        let (scheduler, info) = (&self.scenario.scheduler, self.pods[pod].info);
        self.snapshot.add_pod(scheduler, info, node);
        if !self.pods[pod].is_active() {
            self.snapshot.terminate_pod(scheduler, info, node);
        }
        self.volumes.add_user(&self.claims_of(pod), node);
    }
}
