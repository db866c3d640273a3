//! Whether a node is open to a pod at all, whatever else runs there.

use crate::model::{Labels, NodeTerm, Placement, Pod, Port, Taint, Toleration};

pub(crate) const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";

/// The pod's `nodeSelector` and required node affinity.
pub(crate) fn matches_node(placement: &Placement, name: &str, labels: &Labels) -> bool {
    placement.node_selector.matches(labels)
        && placement
            .required_nodes
            .as_ref()
            .is_none_or(|terms| terms.iter().any(|term| matches_term(term, name, labels)))
}

/// An empty term matches no node.
pub(crate) fn matches_term(term: &NodeTerm, name: &str, labels: &Labels) -> bool {
    !(term.labels.is_empty() && term.fields.is_empty())
        && term.labels.matches(labels)
        && term.fields.0.iter().all(|requirement| requirement.accepts(Some(name)))
}

pub(crate) fn tolerates(tolerations: &[Toleration], taint: &Taint) -> bool {
    tolerations.iter().any(|toleration| {
        (toleration.effect.is_empty() || toleration.effect == taint.effect)
            && (toleration.key.is_empty() || toleration.key == taint.key)
            && toleration.value.as_ref().is_none_or(|value| *value == taint.value)
    })
}

/// The taints that keep the pod off a node. `PreferNoSchedule` only lowers its score.
pub(crate) fn untolerated<'a>(
    tolerations: &[Toleration],
    taints: &'a [Taint],
) -> impl Iterator<Item = &'a Taint> {
    taints
        .iter()
        .filter(|taint| taint.effect != "PreferNoSchedule" && !tolerates(tolerations, taint))
}

/// The host port that a container port takes. On the host's network, that is its own number.
pub(crate) fn host_port(pod: &Pod, port: &Port) -> Option<u32> {
    port.host_port.or(port.number.known().filter(|_| pod.host_network))
}
