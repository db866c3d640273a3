//! The default scoring plugins, with their weights and their rounding, on which ties depend.

use super::shape::{Constraint, Shape};
use super::{CPU, MEMORY, NodeId, Occupancy, Scheduler, ShapeId};
use crate::model::HOSTNAME;

const FULL: i64 = 100;

/// The total score of each candidate. A plugin that would give all the same is left out.
pub(super) fn score(
    scheduler: &Scheduler,
    state: &Occupancy,
    id: ShapeId,
    candidates: &[NodeId],
) -> Vec<i64> {
    let scoring = Scoring { scheduler, state, id, shape: &scheduler.shapes[id], candidates };
    let mut totals: Vec<_> = candidates
        .iter()
        .map(|&node| scoring.least_allocated(node) + scoring.balance(node))
        .collect();
    let views = scheduler.attitude(id).views;
    let plugins = [
        (-3, scoring.share_of_most(|node| views[node].dislikes)),
        (2, scoring.share_of_most(|node| views[node].likes)),
        (2, scoring.spread()),
        (2, scoring.neighbours()),
    ];
    for (weight, scores) in plugins {
        totals.iter_mut().zip(scores).for_each(|(total, score)| *total += weight * score);
    }
    totals
}

struct Scoring<'s> {
    scheduler: &'s Scheduler,
    state: &'s Occupancy,
    id: ShapeId,
    shape: &'s Shape,
    candidates: &'s [NodeId],
}

impl Scoring<'_> {
    fn least_allocated(&self, node: NodeId) -> i64 {
        let (mut sum, mut resources) = (0, 0);
        for resource in [CPU, MEMORY] {
            let room = self.scheduler.allocatable[self.scheduler.cell(node, resource)];
            if room > 0 {
                let used =
                    self.state.weight[node][resource].saturating_add(self.shape.weight[resource]);
                sum += (room - used).max(0).saturating_mul(FULL) / room;
                resources += 1;
            }
        }
        if resources == 2 { sum / 2 } else { sum }
    }

    /// Favours the node whose CPU and memory would be equally full.
    fn balance(&self, node: NodeId) -> i64 {
        let requests = [CPU, MEMORY].map(|resource| self.shape.request(resource));
        if requests == [0, 0] {
            return 0;
        }
        let fullness = [CPU, MEMORY].map(|resource| {
            let cell = self.scheduler.cell(node, resource);
            let used = self.state.requested[cell].saturating_add(requests[resource]);
            let room = self.scheduler.allocatable[cell];
            (room > 0).then(|| (used as f64 / room as f64).min(1.0))
        });
        let [Some(cpu), Some(memory)] = fullness else { return FULL };
        ((1.0 - ((cpu - memory) / 2.0).abs()) * FULL as f64) as i64
    }

    fn share_of_most(&self, amount: impl Fn(NodeId) -> u16) -> Vec<i64> {
        let amounts = self.candidates.iter().map(|&node| i64::from(amount(node)));
        match amounts.clone().max() {
            None | Some(0) => Vec::new(),
            Some(most) => amounts.map(|amount| FULL * amount / most).collect(),
        }
    }

    fn spread(&self) -> Vec<i64> {
        if self.shape.soft_spread.is_empty() {
            return Vec::new();
        }
        let mut crowding: Vec<_> =
            self.candidates.iter().map(|&node| self.is_labelled(node).then_some(0.0)).collect();
        for constraint in &self.shape.soft_spread {
            self.add_crowding(constraint, &mut crowding);
        }
        let rounded: Vec<_> =
            crowding.iter().map(|sum| sum.map(|sum| sum.round() as i64)).collect();
        let least = rounded.iter().flatten().copied().min().unwrap_or(0);
        let most = rounded.iter().flatten().copied().max().unwrap_or(0);
        let normalized = |sum| if most == 0 { FULL } else { FULL * (most + least - sum) / most };
        rounded.iter().map(|sum| sum.map_or(0, normalized)).collect()
    }

    fn add_crowding(&self, constraint: &Constraint, crowding: &mut [Option<f64>]) {
        let topology = &self.scheduler.topologies[constraint.pods.topology];
        let attitude = self.scheduler.attitude(self.id);
        let by_node = topology.key == HOSTNAME;
        // Nodes without the label make one more domain.
        let unlabelled = topology.values.len();
        let slot = |node: NodeId| {
            if by_node { node } else { topology.domain_of[node].unwrap_or(unlabelled) }
        };
        let mut counts =
            vec![None; if by_node { topology.domain_of.len() } else { unlabelled + 1 }];
        for (&node, _) in self.candidates.iter().zip(&*crowding).filter(|(_, sum)| sum.is_some()) {
            counts[slot(node)] = Some(0);
        }
        for (node, count) in self.state.tally(constraint.pods.tally) {
            let is_counted =
                by_node || self.is_labelled(node) && attitude.counts(constraint, self.state, node);
            if is_counted && let Some(total) = &mut counts[slot(node)] {
                *total += count.active;
            }
        }
        let per_pod = (counts.iter().flatten().count() as f64 + 2.0).ln();
        for (&node, sum) in self.candidates.iter().zip(crowding) {
            if let (Some(sum), Some(_)) = (sum, topology.domain_of[node]) {
                let pods = counts[slot(node)].unwrap_or(0) as f64;
                *sum += pods * per_pod + (constraint.max_skew - 1) as f64;
            }
        }
    }

    fn is_labelled(&self, node: NodeId) -> bool {
        let has =
            |it: &Constraint| self.scheduler.topologies[it.pods.topology].domain_of[node].is_some();
        self.shape.spreads_by_default || self.shape.soft_spread.iter().all(has)
    }

    fn neighbours(&self) -> Vec<i64> {
        let mut sums = Vec::new();
        for (pods, weight) in
            self.shape.leanings.iter().filter(|(it, _)| !self.state.is_empty(it.tally))
        {
            sums.resize(self.candidates.len(), 0);
            let counts = self.state.per_domain(self.scheduler, *pods);
            let domain_of = &self.scheduler.topologies[pods.topology].domain_of;
            for (sum, &node) in sums.iter_mut().zip(self.candidates) {
                *sum += domain_of[node].map_or(0, |domain| counts[domain] * weight);
            }
        }
        let least = sums.iter().copied().min().unwrap_or(0);
        let range = (sums.iter().copied().max().unwrap_or(0) - least).max(1);
        sums.iter()
            .map(|sum| (FULL as f64 * ((sum - least) as f64 / range as f64)) as i64)
            .collect()
    }
}

impl Shape {
    pub(super) fn request(&self, resource: usize) -> i64 {
        self.requests.iter().find(|(known, _)| *known == resource).map_or(0, |(_, amount)| *amount)
    }
}
