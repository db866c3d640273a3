//! The nodes and pods that a scheduler is built from.

use std::borrow::Cow;

use super::NodeState;
use super::shape::View;
use crate::Quantity;
use crate::behavior::node_fit::{
    UNSCHEDULABLE, host_port, matches_node, matches_term, tolerates, untolerated,
};
use crate::behavior::resources::{Defaults, peak_over_life};
use crate::model::{
    CPU, HOSTNAME, Labels, MEMORY, Node, Of, Placement, Pod, ResourceList, Selector, Taint, Text,
};

pub(super) const UNREACHABLE: &str = "node.kubernetes.io/unreachable";

pub(crate) struct Machine<'a> {
    pub(crate) site: Site,
    pub(crate) node: Of<'a, Node>,
}

/// What the scheduler keeps of a node, besides its room.
#[derive(Clone)]
pub(crate) struct Site {
    pub(crate) name: Text,
    pub(crate) labels: Labels,
    pub(crate) initial: NodeState,
    /// All but the cordon's, which comes and goes with [`NodeState::cordoned`].
    taints: Vec<Taint>,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(node: Of<'a, Node>) -> Self {
        let name = Text::from(node.object.id().name());
        // The kubelet labels every node so, whether or not its manifest does.
        let implied = [(HOSTNAME, name.as_str()), ("kubernetes.io/os", "linux")];
        let site = Site {
            labels: node.object.labels.iter().chain(implied).collect(),
            initial: NodeState { absent: false, cordoned: node.cordoned, down: !node.ready },
            taints: node
                .taints
                .iter()
                .filter(|taint| taint.key != UNSCHEDULABLE)
                .cloned()
                .collect(),
            name,
        };
        Self { site, node }
    }

    /// A healthy node of the same kind, which has not joined yet.
    pub(crate) fn spare(&self, name: Text) -> Self {
        let is_lasting = |taint: &&Taint| !taint.key.starts_with("node.kubernetes.io/");
        let site = Site {
            labels: [(HOSTNAME, name.as_str())]
                .into_iter()
                .chain(self.site.labels.iter())
                .collect(),
            initial: NodeState { absent: true, ..NodeState::default() },
            taints: self.site.taints.iter().filter(is_lasting).cloned().collect(),
            name,
        };
        Self { site, node: self.node }
    }
}

impl Site {
    pub(crate) fn untolerated(&self, placement: &Placement) -> Option<&Taint> {
        untolerated(&placement.tolerations, &self.taints).next()
    }

    pub(super) fn seen_by(&self, placement: &Placement) -> View {
        let disliked = self.taints.iter().filter(|taint| {
            taint.effect == "PreferNoSchedule" && !tolerates(&placement.tolerations, taint)
        });
        let preferred = placement.preferred_nodes.iter();
        let liked = preferred.filter(|(_, term)| matches_term(term, &self.name, &self.labels));
        let narrow = |amount: u64| u16::try_from(amount).unwrap_or(u16::MAX);
        View {
            selected: matches_node(placement, &self.name, &self.labels),
            tolerated: self.untolerated(placement).is_none(),
            dislikes: narrow(disliked.count() as u64),
            likes: narrow(liked.map(|(weight, _)| u64::from(*weight)).sum()),
        }
    }
}

/// A pod, or every pod of one revision of a workload.
#[derive(Clone)]
pub(crate) struct Applicant<'a> {
    pub(crate) namespace: &'a str,
    pub(crate) labels: Labels,
    pub(crate) placement: Cow<'a, Placement>,
    /// The pods that it spreads away from when it has no constraints of its own.
    pub(crate) siblings: Selector,
    pub(crate) requests: ResourceList,
    pub(super) weight: [Quantity; 2],
    pub(super) ports: Vec<HostPort<'a>>,
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) struct HostPort<'a> {
    pub(super) number: u32,
    pub(super) protocol: &'a str,
    /// Empty for every address.
    pub(super) address: &'a str,
}

impl<'a> Applicant<'a> {
    pub(crate) fn new(namespace: &'a str, pod: &'a Pod, defaults: &Defaults<'_>) -> Self {
        let ports = pod.long_running().flat_map(|container| &container.ports).filter_map(|port| {
            Some(HostPort {
                number: host_port(pod, port).filter(|number| *number > 0)?,
                protocol: if port.protocol.is_empty() { "TCP" } else { &port.protocol },
                address: if port.host_ip == "0.0.0.0" { "" } else { &port.host_ip },
            })
        });
        let nominal = [(CPU, Quantity::from_millis(100)), (MEMORY, Quantity::mebibytes(200))];
        let weight = nominal.map(|(resource, nominal)| {
            let request = defaults.pod_request(pod, resource).unwrap_or(nominal);
            if !pod.resources.requests.get(resource).is_unset() {
                return request;
            }
            let padded = peak_over_life(pod, |it| defaults.request(it, resource).or(nominal));
            request.max(padded.unwrap_or(nominal))
        });
        Self {
            namespace,
            labels: pod.labels.clone(),
            placement: Cow::Borrowed(&pod.placement),
            siblings: Selector::default(),
            requests: defaults.pod_requests(pod),
            weight,
            ports: ports.collect(),
        }
    }
}
