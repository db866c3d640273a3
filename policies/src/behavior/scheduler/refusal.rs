//! Why a pod fits nowhere, in the scheduler's words and with the arithmetic behind them.

use std::collections::BTreeMap;
use std::fmt;

use super::filter::{Filter, Skew};
use super::{CPU, MEMORY, NodeId, Occupancy, PODS, Scheduler, ShapeId};
use crate::model::Quantity;

const MOST_DOMAINS_SHOWN: usize = 8;

/// What refuses a node. Later filters come first, since they speak of nodes that nearly fitted.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Reason {
    /// The index of the spread constraint.
    Spread(usize),
    /// The index of the required term.
    AntiAffinity(usize),
    OthersAntiAffinity,
    Affinity,
    SpreadLabel(usize),
    /// The scheduler's index of the resource.
    Room(usize),
    Ports,
    NodeAffinity,
    Taint,
    Cordoned,
    /// The pod belongs to a DaemonSet and to another node.
    OtherNode,
    Absent,
}

/// Displays as the scheduler's `FailedScheduling` message.
#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    nodes: usize,
    /// The scheduler's words, each with the number of nodes.
    counts: BTreeMap<String, usize>,
    pub(crate) causes: Vec<Cause>,
}

#[derive(Clone, Debug)]
pub(crate) struct Cause {
    pub(crate) reason: Reason,
    /// The first node that was refused for it.
    pub(crate) node: NodeId,
    /// A JSON Pointer from the pod's spec.
    pub(crate) field: String,
    pub(crate) arithmetic: String,
}

impl Scheduler {
    /// `only` is the node that a DaemonSet's pod is made for.
    pub(crate) fn explain(
        &self,
        state: &Occupancy,
        shape: ShapeId,
        only: Option<NodeId>,
    ) -> Refusal {
        let filter = Filter::new(self, state, shape);
        let mut refused = BTreeMap::<Reason, Vec<NodeId>>::new();
        for node in (0..self.nodes.len()).filter(|node| !state.nodes[*node].absent) {
            let reasons: Vec<_> = match filter.objection(node) {
                _ if only.is_some_and(|only| only != node) => vec![Reason::OtherNode],
                Some(Reason::Room(_)) => filter.shortages(node).collect(),
                other => other.into_iter().collect(),
            };
            reasons.into_iter().for_each(|reason| refused.entry(reason).or_default().push(node));
        }
        let mut refusal =
            Refusal { nodes: state.present(), counts: BTreeMap::new(), causes: Vec::new() };
        for (reason, nodes) in refused {
            *refusal.counts.entry(self.words(reason)).or_default() += nodes.len();
            if let Some((field, arithmetic)) = self.detail(&filter, shape, reason, &nodes) {
                refusal.causes.push(Cause { reason, node: nodes[0], field, arithmetic });
            }
        }
        refusal
    }

    fn words(&self, reason: Reason) -> String {
        let words = match reason {
            Reason::Room(PODS) => return "Too many pods".to_owned(),
            Reason::Room(resource) => return format!("Insufficient {}", self.resources[resource]),
            Reason::Spread(_) => "didn't match pod topology spread constraints",
            Reason::SpreadLabel(_) => {
                "didn't match pod topology spread constraints (missing required label)"
            }
            Reason::AntiAffinity(_) => "didn't match pod anti-affinity rules",
            Reason::OthersAntiAffinity => "didn't satisfy existing pods anti-affinity rules",
            Reason::Affinity => "didn't match pod affinity rules",
            Reason::Ports => "didn't have free ports for the requested pod ports",
            Reason::NodeAffinity => "didn't match Pod's node affinity/selector",
            Reason::Taint => "had untolerated taint(s)",
            Reason::Cordoned | Reason::Absent => "were unschedulable",
            Reason::OtherNode => "didn't satisfy plugin(s) [NodeAffinity]",
        };
        format!("node(s) {words}")
    }

    fn detail(
        &self,
        filter: &Filter<'_>,
        id: ShapeId,
        reason: Reason,
        nodes: &[NodeId],
    ) -> Option<(String, String)> {
        const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
        let shape = &self.shapes[id];
        let placement = &self.classes[shape.class].placement;
        let skew = |at| filter.skews.iter().find(|skew| skew.constraint.position == at);
        let count = nodes.len();
        Some(match reason {
            Reason::Spread(at) => {
                (format!("/topologySpreadConstraints/{at}"), self.skew_text(skew(at)?))
            }
            Reason::SpreadLabel(at) => {
                let key = &self.topologies[skew(at)?.constraint.pods.topology].key;
                let field = format!("/topologySpreadConstraints/{at}/topologyKey");
                (field, format!("{count} node(s) lack the label {key}"))
            }
            Reason::AntiAffinity(at) => {
                let key = &self.topologies[shape.avoids[at].topology].key;
                let field = format!("/affinity/podAntiAffinity/{REQUIRED}/{at}");
                (field, format!("{count} node(s) share their {key} with a pod that it must avoid"))
            }
            Reason::OthersAntiAffinity => (
                String::new(),
                format!("{count} node(s) are near a pod whose anti-affinity selects it"),
            ),
            Reason::Affinity => (
                format!("/affinity/podAffinity/{REQUIRED}"),
                format!("{count} node(s) are near no pod that matches its required affinity"),
            ),
            Reason::Room(resource) => {
                let most = nodes.iter().map(|node| filter.free(*node, resource)).max()?.max(0);
                ("/containers".to_owned(), self.room_text(resource, shape.request(resource), most))
            }
            Reason::Ports => (
                "/containers".to_owned(),
                format!("a host port that it needs is taken on {count} node(s)"),
            ),
            Reason::NodeAffinity if placement.required_nodes.is_none() => (
                "/nodeSelector".to_owned(),
                format!("{count} node(s) do not match {}", placement.node_selector),
            ),
            Reason::NodeAffinity => (
                format!("/affinity/nodeAffinity/{REQUIRED}"),
                format!("{count} node(s) do not match its node affinity and selector"),
            ),
            Reason::Taint => {
                let taint =
                    nodes.iter().find_map(|node| self.nodes[*node].untolerated(placement))?;
                (
                    String::new(),
                    format!("it does not tolerate the taint {}:{}", taint.key, taint.effect),
                )
            }
            Reason::Cordoned | Reason::OtherNode | Reason::Absent => return None,
        })
    }

    fn skew_text(&self, Skew { constraint, counts, least }: &Skew<'_>) -> String {
        let topology = &self.topologies[constraint.pods.topology];
        let domains = counts.iter().zip(&topology.values);
        let mut domains: Vec<_> =
            domains.filter_map(|(count, name)| Some(((*count)?, name))).collect();
        domains.sort();
        let shown = domains.iter().take(MOST_DOMAINS_SHOWN);
        let mut listed: Vec<_> = shown.map(|(count, name)| format!("{name} {count}")).collect();
        if domains.len() > MOST_DOMAINS_SHOWN {
            listed.push(format!("{} more", domains.len() - MOST_DOMAINS_SHOWN));
        }
        let floor = if domains.len() < constraint.min_domains {
            format!(
                "with fewer domains than minDomains {} the lowest counts as 0",
                constraint.min_domains
            )
        } else {
            format!("the lowest is {least}")
        };
        format!(
            "matching pods per {}: {}; {floor}, so maxSkew {} allows at most {} in a domain",
            topology.key,
            listed.join(", "),
            constraint.max_skew,
            least + constraint.max_skew,
        )
    }

    fn room_text(&self, resource: usize, wanted: i64, free: i64) -> String {
        let name = &self.resources[resource];
        let [wanted, free] = [wanted, free].map(|amount| match resource {
            CPU => Quantity::from_millis(amount).as_cpu(),
            _ if resource == MEMORY
                || name.ends_with("storage")
                || name.starts_with("hugepages") =>
            {
                Quantity::from_units(amount).as_memory()
            }
            _ => amount.to_string(),
        });
        if resource == PODS {
            return "those nodes already run as many pods as they allow".to_owned();
        }
        format!(
            "it requests {wanted} {name}, and at most {free} is free on the nodes that are short"
        )
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<_> =
            self.counts.iter().map(|(words, nodes)| format!("{nodes} {words}")).collect();
        parts.sort();
        write!(formatter, "0/{} nodes are available: {}.", self.nodes, parts.join(", "))
    }
}
