//! Pods and nodes as the filters and scores read them.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::{NodeId, NodeState, Occupancy, Reason, Scheduler, ShapeId, Site};
use crate::model::{Placement, Text};

/// A count of pods on each node: those that a selector matches, or that hold a port or a term.
pub(super) type TallyId = usize;

/// Everything about a pod that decides where it goes, or where others go once it is placed.
#[derive(Default)]
pub(super) struct Shape {
    pub(super) class: usize,
    /// Each resource that is requested at all.
    pub(super) requests: Vec<(usize, i64)>,
    /// CPU and memory, with a nominal amount for each container that requests none.
    pub(super) weight: [i64; 2],
    pub(super) counted_in: Vec<TallyId>,
    pub(super) port_clashes: Vec<TallyId>,
    pub(super) hard_spread: Vec<Constraint>,
    pub(super) soft_spread: Vec<Constraint>,
    /// `soft_spread` is the scheduler's own, which does not insist on the nodes' labels.
    pub(super) spreads_by_default: bool,
    pub(super) company: Option<Company>,
    /// Its own required anti-affinity, in the order written.
    pub(super) avoids: Vec<Neighbours>,
    /// Other pods' required anti-affinity.
    pub(super) avoided_by: Vec<Neighbours>,
    /// Preferences in both directions, each with its signed weight.
    pub(super) leanings: Vec<(Neighbours, i64)>,
}

#[derive(Clone, Copy)]
pub(super) struct Neighbours {
    pub(super) tally: TallyId,
    pub(super) topology: usize,
}

/// Required pod affinity. A neighbour counts only if it matches every term.
pub(super) struct Company {
    pub(super) terms: Vec<Neighbours>,
    pub(super) includes_self: bool,
}

pub(super) struct Constraint {
    /// Its index in `topologySpreadConstraints`.
    pub(super) position: usize,
    pub(super) pods: Neighbours,
    pub(super) max_skew: i64,
    pub(super) min_domains: usize,
    pub(super) includes_self: bool,
    pub(super) honors_node_affinity: bool,
    pub(super) honors_taints: bool,
}

/// The nodes, grouped by the value of one label.
pub(super) struct Topology {
    pub(super) key: Text,
    pub(super) values: Vec<Text>,
    /// For each node, an index into `values`.
    pub(super) domain_of: Vec<Option<usize>>,
}

impl Topology {
    pub(super) fn new(key: &str, nodes: &[Site]) -> Self {
        let (mut known, mut values) = (HashMap::default(), Vec::new());
        let domain_of = nodes.iter().map(|node| {
            let value = node.labels.get(key)?;
            Some(*known.entry(value).or_insert_with(|| {
                values.push(value.into());
                values.len() - 1
            }))
        });
        Self { key: key.into(), domain_of: domain_of.collect(), values }
    }
}

/// Pods with the same node selector, node affinity and tolerations.
pub(super) struct Class {
    pub(super) placement: Placement,
    pub(super) tolerates_cordon: bool,
    pub(super) tolerates_loss: bool,
    /// Filled when a pod of the class is first scheduled, which most live pods never are.
    pub(super) views: OnceCell<Vec<View>>,
}

/// How a class sees one node.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub(super) selected: bool,
    pub(super) tolerated: bool,
    /// Untolerated `PreferNoSchedule` taints.
    pub(super) dislikes: u16,
    /// The weights of the preferred terms that match.
    pub(super) likes: u16,
}

/// A class with its view of every node.
#[derive(Clone, Copy)]
pub(super) struct Attitude<'s> {
    class: &'s Class,
    pub(super) views: &'s [View],
}

impl Scheduler {
    pub(super) fn attitude(&self, shape: ShapeId) -> Attitude<'_> {
        let class = &self.classes[self.shapes[shape].class];
        let views = || self.nodes.iter().map(|node| node.seen_by(&class.placement)).collect();
        Attitude { class, views: class.views.get_or_init(views) }
    }
}

impl Attitude<'_> {
    /// The first of the filters on the node alone that refuses it.
    pub(super) fn objection(self, state: &Occupancy, node: NodeId) -> Option<Reason> {
        match state.nodes[node] {
            NodeState { absent: true, .. } => Some(Reason::Absent),
            NodeState { cordoned: true, .. } if !self.class.tolerates_cordon => {
                Some(Reason::Cordoned)
            }
            _ if !self.tolerates(state, node) => Some(Reason::Taint),
            _ if !self.views[node].selected => Some(Reason::NodeAffinity),
            _ => None,
        }
    }

    /// Whether the node's pods count towards a spread constraint.
    pub(super) fn counts(self, constraint: &Constraint, state: &Occupancy, node: NodeId) -> bool {
        !state.nodes[node].absent
            && (!constraint.honors_node_affinity || self.views[node].selected)
            && (!constraint.honors_taints || self.tolerates(state, node))
    }

    fn tolerates(self, state: &Occupancy, node: NodeId) -> bool {
        let NodeState { cordoned, down, .. } = state.nodes[node];
        self.views[node].tolerated
            && (!cordoned || self.class.tolerates_cordon)
            && (!down || self.class.tolerates_loss)
    }
}
