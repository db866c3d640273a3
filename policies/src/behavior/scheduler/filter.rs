//! The filters, in the scheduler's order. A node is refused for the first that objects.

use super::shape::{Attitude, Constraint, Neighbours, Shape};
use super::{NodeId, Occupancy, Reason, Scheduler, ShapeId};

/// One pod's view of the cluster at one moment.
pub(super) struct Filter<'s> {
    scheduler: &'s Scheduler,
    state: &'s Occupancy,
    shape: &'s Shape,
    attitude: Attitude<'s>,
    pub(super) skews: Vec<Skew<'s>>,
    company: Vec<Crowd<'s>>,
    /// No pod gives the required company, and this pod may be the first of them.
    is_pioneer: bool,
    /// Each occupied anti-affinity term, with the refusal that it causes.
    rivals: Vec<(Crowd<'s>, Reason)>,
}

/// A hard spread constraint's counts.
pub(super) struct Skew<'s> {
    pub(super) constraint: &'s Constraint,
    /// `None` for a domain with no eligible node.
    pub(super) counts: Vec<Option<i64>>,
    pub(super) least: i64,
}

struct Crowd<'s> {
    domain_of: &'s [Option<usize>],
    counts: Vec<i64>,
}

impl<'s> Filter<'s> {
    pub(super) fn new(scheduler: &'s Scheduler, state: &'s Occupancy, id: ShapeId) -> Self {
        let (shape, attitude) = (&scheduler.shapes[id], scheduler.attitude(id));
        let crowd = |pods: &Neighbours| Crowd {
            domain_of: &scheduler.topologies[pods.topology].domain_of,
            counts: state.per_domain(scheduler, *pods),
        };
        let company: Vec<_> = shape.company.iter().flat_map(|it| &it.terms).map(crowd).collect();
        let is_pioneer = shape.company.as_ref().is_some_and(|it| it.includes_self)
            && company.iter().flat_map(|crowd| &crowd.counts).all(|count| *count == 0);
        let own =
            shape.avoids.iter().enumerate().map(|(at, pods)| (pods, Reason::AntiAffinity(at)));
        let others = shape.avoided_by.iter().map(|pods| (pods, Reason::OthersAntiAffinity));
        let occupied = own.chain(others).filter(|(pods, _)| !state.is_empty(pods.tally));
        let rivals = occupied.map(|(pods, reason)| (crowd(pods), reason)).collect();
        let mut filter = Self {
            scheduler,
            state,
            shape,
            attitude,
            skews: Vec::new(),
            company,
            is_pioneer,
            rivals,
        };
        filter.skews = shape.hard_spread.iter().map(|constraint| filter.skew(constraint)).collect();
        filter
    }

    pub(super) fn passes(&self, node: NodeId) -> bool {
        self.objection(node).is_none()
    }

    /// For want of room, the first resource that is short.
    pub(super) fn objection(&self, node: NodeId) -> Option<Reason> {
        let port_is_taken =
            || self.shape.port_clashes.iter().any(|port| self.state.holds(*port, node));
        (self.attitude.objection(self.state, node))
            .or_else(|| port_is_taken().then_some(Reason::Ports))
            .or_else(|| self.shortages(node).next())
            .or_else(|| self.spread_objection(node))
            .or_else(|| self.neighbour_objection(node))
    }

    pub(super) fn shortages(&self, node: NodeId) -> impl Iterator<Item = Reason> {
        let short = move |(resource, amount): &&(usize, i64)| *amount > self.free(node, *resource);
        self.shape.requests.iter().filter(short).map(|(resource, _)| Reason::Room(*resource))
    }

    pub(super) fn free(&self, node: NodeId, resource: usize) -> i64 {
        let cell = self.scheduler.cell(node, resource);
        self.scheduler.allocatable[cell].saturating_sub(self.state.requested[cell])
    }

    fn spread_objection(&self, node: NodeId) -> Option<Reason> {
        self.skews.iter().find_map(|Skew { constraint, counts, least }| {
            let Some(domain) = self.domain(constraint, node) else {
                return Some(Reason::SpreadLabel(constraint.position));
            };
            let after = counts[domain].unwrap_or(0) + i64::from(constraint.includes_self);
            (after - least > constraint.max_skew).then_some(Reason::Spread(constraint.position))
        })
    }

    fn neighbour_objection(&self, node: NodeId) -> Option<Reason> {
        let has_company =
            |crowd: &Crowd<'_>| crowd.near(node).is_some_and(|n| n > 0 || self.is_pioneer);
        if !self.company.iter().all(has_company) {
            return Some(Reason::Affinity);
        }
        let rival = self.rivals.iter().find(|(crowd, _)| crowd.near(node).is_some_and(|n| n > 0));
        rival.map(|(_, reason)| *reason)
    }

    fn skew(&self, constraint: &'s Constraint) -> Skew<'s> {
        let eligible_domain = |node| {
            let labelled = self.shape.hard_spread.iter().all(|it| self.domain(it, node).is_some());
            let counts = labelled && self.attitude.counts(constraint, self.state, node);
            self.domain(constraint, node).filter(|_| counts)
        };
        let mut counts =
            vec![None; self.scheduler.topologies[constraint.pods.topology].values.len()];
        for domain in (0..self.scheduler.nodes.len()).filter_map(eligible_domain) {
            counts[domain] = Some(0);
        }
        for (node, count) in self.state.tally(constraint.pods.tally) {
            if let Some(domain) = eligible_domain(node) {
                *counts[domain].get_or_insert(0) += count.active;
            }
        }
        let has_enough_domains = counts.iter().flatten().count() >= constraint.min_domains;
        let least = counts.iter().flatten().copied().min().filter(|_| has_enough_domains);
        Skew { constraint, least: least.unwrap_or(0), counts }
    }

    fn domain(&self, constraint: &Constraint, node: NodeId) -> Option<usize> {
        self.scheduler.topologies[constraint.pods.topology].domain_of[node]
    }
}

impl Crowd<'_> {
    /// `None` when the node lacks the topology label.
    fn near(&self, node: NodeId) -> Option<i64> {
        self.domain_of[node].map(|domain| self.counts[domain])
    }
}
