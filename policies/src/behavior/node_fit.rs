//! Whether a pod can use a node, leaving aside the other pods there.
//!
//! These are kube-scheduler's NodeUnschedulable, TaintToleration and NodeAffinity filters, and its
//! NodeResourcesFit filter for an empty node. Rules and the scheduler both decide through here.

use std::borrow::Cow;

use crate::model::{
    CPU, CompactString, HOSTNAME, Kind, Node, NodeTerm, Of, Operator, Placement, Pod, PodTerm,
    Port, Quantity, Requirement, ResourceList, Setting, Spread, Taint, Toleration, Workload,
};

/// The resource of which each pod takes one.
pub(crate) const PODS: &str = "pods";
/// The kubelet's default for `maxPods`.
const DEFAULT_MAX_PODS: i64 = 110;

const OS: &str = "kubernetes.io/os";
const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";
const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
const NO_SCHEDULE: &str = "NoSchedule";
const NO_EXECUTE: &str = "NoExecute";
const PREFER_NO_SCHEDULE: &str = "PreferNoSchedule";

/// The key and effect of each toleration that the DaemonSet controller adds to its pods.
const DAEMON_TOLERATIONS: [(&str, &str); 6] = [
    ("node.kubernetes.io/not-ready", NO_EXECUTE),
    (UNREACHABLE, NO_EXECUTE),
    ("node.kubernetes.io/disk-pressure", NO_SCHEDULE),
    ("node.kubernetes.io/memory-pressure", NO_SCHEDULE),
    ("node.kubernetes.io/pid-pressure", NO_SCHEDULE),
    (UNSCHEDULABLE, NO_SCHEDULE),
];
/// The controller adds this one only to pods on the host's network.
const HOST_NETWORK_TOLERATION: (&str, &str) =
    ("node.kubernetes.io/network-unavailable", NO_SCHEDULE);

/// The part of a node that a simulated event changes.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub(crate) struct NodeState {
    /// The node has not joined the cluster yet, or has left it.
    pub(crate) absent: bool,
    pub(crate) cordoned: bool,
    /// The node is unreachable, but still registered.
    pub(crate) down: bool,
}

/// A node as the scheduler sees it.
#[derive(Clone)]
pub(crate) struct NodeInfo<'a> {
    pub(crate) node: Of<'a, Node>,
    version: NodeVersion,
}

#[derive(Clone)]
enum NodeVersion {
    Current,
    Recovered,
    SurgeCopy { name: CompactString },
}

impl<'a> NodeInfo<'a> {
    /// The node as it is now.
    pub(crate) fn new(node: Of<'a, Node>) -> Self {
        Self { node, version: NodeVersion::Current }
    }

    /// The node once any cordon, outage or autoscaler taint has passed. A rule about what can never
    /// happen uses this, so that its verdict does not change during a drain.
    pub(crate) fn recovered(node: Of<'a, Node>) -> Self {
        Self { node, version: NodeVersion::Recovered }
    }

    /// A healthy node of the same kind under another name, which has not joined the cluster yet.
    pub(crate) fn surge_copy(&self, name: CompactString) -> Self {
        Self { node: self.node, version: NodeVersion::SurgeCopy { name } }
    }

    pub(crate) fn name(&self) -> &str {
        match &self.version {
            NodeVersion::SurgeCopy { name } => name,
            _ => self.node.object.id().name(),
        }
    }

    pub(crate) fn label(&self, key: &str) -> Option<&str> {
        match &self.version {
            NodeVersion::SurgeCopy { name } if key == HOSTNAME => Some(name),
            _ => node_label(self.node, key),
        }
    }

    /// The node's state before any simulated event.
    pub(crate) fn state(&self) -> NodeState {
        match self.version {
            NodeVersion::Current => {
                NodeState { absent: false, cordoned: self.node.cordoned, down: !self.node.ready }
            }
            NodeVersion::Recovered => NodeState::default(),
            NodeVersion::SurgeCopy { .. } => NodeState { absent: true, ..NodeState::default() },
        }
    }

    fn taints(&self) -> impl Iterator<Item = &'a Taint> {
        self.node.spec.taints.iter().filter(|taint| match self.version {
            // This taint only mirrors `spec.unschedulable`, which `NodeState::cordoned` holds.
            NodeVersion::Current => taint.key != UNSCHEDULABLE,
            NodeVersion::Recovered => !is_temporary_taint(taint),
            NodeVersion::SurgeCopy { .. } => !is_condition_taint(taint),
        })
    }

    /// How much of a resource the node offers to pods, or `None` if its manifest does not tell.
    pub(crate) fn allocatable(&self, resource: &str) -> Option<Quantity> {
        match self.node.allocatable.get(resource) {
            Setting::Is(amount) => Some(amount),
            _ if resource == PODS => Some(Quantity::from_units(DEFAULT_MAX_PODS)),
            // A node that lists no `nvidia.com/gpu` has none. Every real node has built-in
            // resources such as `ephemeral-storage`, so there the manifest has merely left the
            // amount out.
            Setting::Unset if resource.contains('/') => Some(Quantity::ZERO),
            _ => None,
        }
    }

    /// The first of these requests that the node is known to be too small for, even when empty.
    pub(crate) fn insufficient_resource<'r>(
        &self,
        requests: impl IntoIterator<Item = (&'r str, Quantity)>,
    ) -> Option<&'r str> {
        for (resource, request) in requests {
            // Rounding is slow, and only matters once the exact amounts do not fit.
            if let Some(allocatable) = self.allocatable(resource)
                && request > allocatable
                && scheduler_units(resource, request) > scheduler_units(resource, allocatable)
            {
                return Some(resource);
            }
        }
        None
    }
}

/// A node's label, including those that the kubelet sets and a hand-written manifest leaves out.
pub(crate) fn node_label<'a>(node: Of<'a, Node>, key: &str) -> Option<&'a str> {
    node.object.label(key).or_else(|| match key {
        HOSTNAME => Some(node.object.id().name()),
        OS => Some("linux"),
        _ => None,
    })
}

/// Whether Kubernetes itself sets and clears this taint as the node's health changes.
pub(crate) fn is_condition_taint(taint: &Taint) -> bool {
    taint.key.starts_with("node.kubernetes.io/")
}

/// Cloud providers and autoscalers also taint a node for a while, as it joins or leaves.
fn is_temporary_taint(taint: &Taint) -> bool {
    let prefixes = ["node.cloudprovider.", "ToBeDeleted", "karpenter.sh/"];
    is_condition_taint(taint) || prefixes.iter().any(|prefix| taint.key.starts_with(prefix))
}

/// What a workload's pods ask of a node as their controller creates them. Rules and the simulator
/// both go through `AdmittedPod`, which adds what admission does.
pub(super) fn pod_placement(workload: Of<'_, Workload>) -> Cow<'_, Placement> {
    let pod = &workload.spec.pod;
    if workload.object.kind != Kind::DaemonSet {
        return Cow::Borrowed(&pod.placement);
    }
    let mut tolerations = pod.placement.tolerations.to_vec();
    let on_host_network = pod.host_network.then_some(HOST_NETWORK_TOLERATION);
    for (key, effect) in DAEMON_TOLERATIONS.into_iter().chain(on_host_network) {
        let (key, effect) = (CompactString::const_new(key), CompactString::const_new(effect));
        tolerations.push(Toleration { key, value: None, effect, expires: false });
    }
    Cow::Owned(Placement { tolerations: tolerations.into(), ..Placement::clone(&pod.placement) })
}

/// What a pod takes from a node's allocatable: its requests, and then one of the node's pod slots.
pub(crate) fn scheduler_requests(
    requests: &ResourceList,
) -> impl Iterator<Item = (&str, Quantity)> {
    let names = requests.names().filter(|name| *name != PODS);
    let amounts = names.filter_map(|name| Some((name, requests.get(name).known()?)));
    amounts.chain([(PODS, Quantity::from_units(1))])
}

/// The scheduler counts CPU in millicores and everything else in whole units. The amount is capped
/// so that the sum over a node's pods cannot overflow.
pub(crate) fn scheduler_units(resource: &str, amount: Quantity) -> i64 {
    let amount = if resource == CPU { amount.millis() } else { amount.units() };
    amount.clamp(0, 1 << 55) as i64
}

/// The host port that a container port takes. On the host's network, that is its own number.
pub(crate) fn host_port(pod: &Pod, port: &Port) -> Option<u32> {
    match (port.host_port, port.number) {
        (None, Setting::Is(number @ 1..)) if pod.host_network => Some(number),
        (written, _) => written,
    }
}

/// Why a node is closed to a pod however much room it has, in the order of the scheduler's filters.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum NodeMismatch {
    Absent,
    Unschedulable,
    Taint,
    NodeAffinity,
}

/// How a pod's selectors and tolerations compare with one node's labels and taints. No event
/// changes this, so the scheduler works it out once.
#[derive(Clone, Copy)]
pub(crate) struct NodeMatch {
    pub(crate) matches_node_affinity: bool,
    pub(crate) tolerates_taints: bool,
}

/// One pod's node selector, node affinity and tolerations, ready to be tried on many nodes.
pub(crate) struct NodeFit<'a> {
    placement: Cow<'a, Placement>,
    tolerates_unschedulable: bool,
    tolerates_unreachable: bool,
    /// The pod may get further tolerations, so no taint is known to keep it off a node.
    has_unknown_tolerations: bool,
}

impl<'a> NodeFit<'a> {
    pub(crate) fn new(placement: Cow<'a, Placement>) -> Self {
        let tolerates_key = |key| tolerates(&placement.tolerations, key, "", NO_SCHEDULE);
        Self {
            tolerates_unschedulable: tolerates_key(UNSCHEDULABLE),
            tolerates_unreachable: tolerates_key(UNREACHABLE),
            has_unknown_tolerations: false,
            placement,
        }
    }

    pub(super) fn with_unknown_tolerations(self) -> Self {
        Self { has_unknown_tolerations: true, ..self }
    }

    pub(crate) fn placement(&self) -> &Placement {
        &self.placement
    }

    /// Whether the node is open to the pod, however much room it has.
    pub(crate) fn is_eligible(&self, node: &NodeInfo<'_>) -> bool {
        self.mismatch(self.node_match(node), node.state()).is_none()
    }

    /// Whether the node could take the pod if it were empty.
    pub(crate) fn is_feasible<'r>(
        &self,
        node: &NodeInfo<'_>,
        requests: impl IntoIterator<Item = (&'r str, Quantity)>,
    ) -> bool {
        self.is_eligible(node) && node.insufficient_resource(requests).is_none()
    }

    pub(crate) fn node_match(&self, node: &NodeInfo<'_>) -> NodeMatch {
        NodeMatch {
            matches_node_affinity: self.matches_node_affinity(node),
            tolerates_taints: self.untolerated_taint(node).is_none(),
        }
    }

    /// The first filter that rejects a node in this state.
    pub(crate) fn mismatch(&self, node: NodeMatch, state: NodeState) -> Option<NodeMismatch> {
        if state.absent {
            Some(NodeMismatch::Absent)
        } else if state.cordoned && !self.tolerates_unschedulable {
            Some(NodeMismatch::Unschedulable)
        } else if !self.tolerates_node(node, state) {
            Some(NodeMismatch::Taint)
        } else if !node.matches_node_affinity {
            Some(NodeMismatch::NodeAffinity)
        } else {
            None
        }
    }

    /// Whether a spread constraint with these policies counts the node and the pods on it.
    pub(crate) fn is_included(
        &self,
        policies: NodeInclusionPolicies,
        node: NodeMatch,
        state: NodeState,
    ) -> bool {
        !state.absent
            && (!policies.honors_node_affinity || node.matches_node_affinity)
            && (!policies.honors_taints || self.tolerates_node(node, state))
    }

    /// A node that is cordoned or down carries a taint for it, besides its own.
    fn tolerates_node(&self, node: NodeMatch, state: NodeState) -> bool {
        node.tolerates_taints
            && (!state.cordoned || self.tolerates_unschedulable)
            && (!state.down || self.tolerates_unreachable)
    }

    /// Whether the node matches both the `nodeSelector` and the required node affinity.
    pub(crate) fn matches_node_affinity(&self, node: &NodeInfo<'_>) -> bool {
        let selector = &self.placement.node_selector.0;
        let required = self.placement.required_nodes.as_ref();
        selector.iter().all(|requirement| requirement.accepts(node.label(&requirement.key)))
            && required.is_none_or(|terms| terms.iter().any(|term| matches_term(term, node)))
    }

    /// The first taint that keeps the pod off the node.
    pub(crate) fn untolerated_taint<'n>(&self, node: &NodeInfo<'n>) -> Option<&'n Taint> {
        node.taints().find(|taint| taint.effect != PREFER_NO_SCHEDULE && !self.tolerates(taint))
    }

    /// How many `PreferNoSchedule` taints the pod does not tolerate. They only lower a node's
    /// score.
    pub(crate) fn intolerable_soft_taints(&self, node: &NodeInfo<'_>) -> usize {
        let soft = node.taints().filter(|taint| taint.effect == PREFER_NO_SCHEDULE);
        soft.filter(|taint| !self.tolerates(taint)).count()
    }

    /// The total weight of the preferred node affinity terms that the node matches.
    pub(crate) fn preferred_weight(&self, node: &NodeInfo<'_>) -> u64 {
        let terms = self.placement.preferred_nodes.iter();
        let matching = terms.filter(|(_, term)| matches_term(term, node));
        matching.map(|(weight, _)| u64::from(*weight)).sum()
    }

    fn tolerates(&self, taint: &Taint) -> bool {
        self.has_unknown_tolerations
            || tolerates(&self.placement.tolerations, &taint.key, &taint.value, &taint.effect)
    }
}

/// A spread constraint's `nodeAffinityPolicy` and `nodeTaintsPolicy`.
#[derive(Clone, Copy)]
pub(crate) struct NodeInclusionPolicies {
    honors_node_affinity: bool,
    honors_taints: bool,
}

impl NodeInclusionPolicies {
    pub(crate) const DEFAULT: Self = Self { honors_node_affinity: true, honors_taints: false };

    pub(crate) fn of(spread: &Spread) -> Self {
        Self {
            honors_node_affinity: spread.honors_node_affinity,
            honors_taints: spread.honors_taints,
        }
    }
}

/// A term with no requirements matches no node.
pub(crate) fn matches_term(term: &NodeTerm, node: &NodeInfo<'_>) -> bool {
    !(term.labels.is_empty() && term.fields.is_empty())
        && term.labels.0.iter().all(|requirement| requirement.accepts(node.label(&requirement.key)))
        && term.fields.0.iter().all(|requirement| requirement.accepts(Some(node.name())))
}

/// Whether the pods can go to only one node, or must join another pod on its node.
pub(crate) fn is_held_to_one_node(placement: &Placement) -> bool {
    let names_host = |requirement: &Requirement| {
        [HOSTNAME, "metadata.name"].contains(&requirement.key.as_str())
            && requirement.operator == Operator::In
            && requirement.values.len() == 1
    };
    let has_host_affinity = match placement.required_nodes.as_deref() {
        Some([term]) => term.labels.0.iter().chain(&term.fields.0).any(names_host),
        _ => false,
    };
    let joins_a_pod = |term: &PodTerm| term.weight.is_none() && term.topology_key == HOSTNAME;
    !placement.node_name.is_empty()
        || placement.node_selector.0.iter().any(names_host)
        || has_host_affinity
        || placement.affinity.iter().any(joins_a_pod)
}

/// The index of the first toleration that lets a pod onto a cordoned node.
pub(crate) fn cordon_toleration(placement: &Placement) -> Option<usize> {
    let mut each = placement.tolerations.chunks(1);
    each.position(|toleration| tolerates(toleration, UNSCHEDULABLE, "", NO_SCHEDULE))
}

fn tolerates(tolerations: &[Toleration], key: &str, value: &str, effect: &str) -> bool {
    tolerations.iter().any(|toleration| {
        (toleration.effect.is_empty() || toleration.effect == effect)
            && (toleration.key.is_empty() || toleration.key == key)
            && toleration.value.as_ref().is_none_or(|tolerated| tolerated == value)
    })
}
