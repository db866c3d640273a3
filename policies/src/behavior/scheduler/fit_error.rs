//! Why a pod fits nowhere, in the scheduler's words and with the arithmetic behind them.

use std::collections::BTreeMap;
use std::fmt;

use super::filter::{CycleState, SpreadCounts};
use super::{CPU, MEMORY, NodeId, PODS, PodInfoId, ResourceId, Scheduler, Snapshot, VolumeFilter};
use crate::behavior::node_fit::NodeMismatch;
use crate::model::Quantity;
use crate::pointer::{PointerBuf, pointer};

const MOST_DOMAINS_SHOWN: usize = 8;
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// Why a filter rejects a node. The last filters sort first, because a node that got as far as them
/// nearly fitted, which makes it the most useful one to explain.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum ErrReason {
    /// The spread constraint with this index would exceed its `maxSkew`.
    SpreadConstraint(usize),
    /// The pod's required anti-affinity term with this index selects a pod in the node's domain.
    AntiAffinityRules(usize),
    ExistingAntiAffinityRules,
    AffinityRules,
    /// The node lacks the topology label of the spread constraint with this index.
    SpreadNodeLabel(usize),
    Volume(VolumeReason),
    InsufficientResource(ResourceId),
    NodePorts,
    NodeAffinity,
    TaintToleration,
    NodeUnschedulable,
    /// The pod belongs to a DaemonSet, and was made for another node.
    OtherNode,
    /// The node is not in the cluster at the moment.
    Absent,
}

/// Why a node cannot have a pod's volumes, with the index of the claim among the pod's.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum VolumeReason {
    NodeAffinity(usize),
    NoneToBind(usize),
    MaxVolumeCount(usize),
    ReadWriteOncePod(usize),
}

impl From<NodeMismatch> for ErrReason {
    fn from(mismatch: NodeMismatch) -> Self {
        match mismatch {
            NodeMismatch::Absent => Self::Absent,
            NodeMismatch::Unschedulable => Self::NodeUnschedulable,
            NodeMismatch::Taint => Self::TaintToleration,
            NodeMismatch::NodeAffinity => Self::NodeAffinity,
        }
    }
}

/// Displays as the scheduler's `FailedScheduling` message.
#[derive(Clone, Debug)]
pub(crate) struct FitError {
    num_all_nodes: usize,
    /// Each of the scheduler's messages, with the number of nodes that it applies to.
    messages: BTreeMap<String, usize>,
    pub(crate) causes: Vec<FitErrorCause>,
}

/// One reason, traced to the field of the pod that brings it about.
#[derive(Clone, Debug)]
pub(crate) struct FitErrorCause {
    pub(crate) reason: ErrReason,
    /// The first node that was rejected for this reason.
    pub(crate) node: NodeId,
    /// A JSON Pointer that starts at the pod's spec.
    pub(crate) field: PointerBuf,
    pub(crate) arithmetic: String,
}

impl Scheduler<'_> {
    /// `target_node` is the node that a DaemonSet's pod is made for.
    pub(crate) fn fit_error(
        &self,
        snapshot: &Snapshot,
        pod: PodInfoId,
        volumes: VolumeFilter<'_>,
        target_node: Option<NodeId>,
    ) -> FitError {
        let cycle = CycleState::pre_filter(self, snapshot, pod);
        let mut rejected = BTreeMap::<ErrReason, Vec<NodeId>>::new();
        for node in 0..self.nodes.len() {
            let mut reject = |reason| rejected.entry(reason).or_default().push(node);
            match cycle.filter(node, volumes) {
                Some(ErrReason::Absent) => {}
                _ if target_node.is_some_and(|target| target != node) => {
                    reject(ErrReason::OtherNode);
                }
                Some(ErrReason::InsufficientResource(_)) => {
                    for resource in cycle.insufficient_resources(node) {
                        reject(ErrReason::InsufficientResource(resource));
                    }
                }
                Some(reason) => reject(reason),
                None => {}
            }
        }
        let (mut messages, mut causes) = (BTreeMap::new(), Vec::new());
        for (reason, nodes) in rejected {
            *messages.entry(self.message(reason)).or_default() += nodes.len();
            if let Some((field, arithmetic)) = self.explain(&cycle, pod, reason, &nodes) {
                causes.push(FitErrorCause { reason, node: nodes[0], field, arithmetic });
            }
        }
        FitError { num_all_nodes: snapshot.num_nodes(), messages, causes }
    }

    fn message(&self, reason: ErrReason) -> String {
        let words = match reason {
            ErrReason::InsufficientResource(PODS) => return "Too many pods".to_owned(),
            ErrReason::InsufficientResource(resource) => {
                return format!("Insufficient {}", self.resources[resource]);
            }
            ErrReason::SpreadConstraint(_) => "didn't match pod topology spread constraints",
            ErrReason::SpreadNodeLabel(_) => {
                "didn't match pod topology spread constraints (missing required label)"
            }
            ErrReason::AntiAffinityRules(_) => "didn't match pod anti-affinity rules",
            ErrReason::ExistingAntiAffinityRules => {
                "didn't satisfy existing pods anti-affinity rules"
            }
            ErrReason::AffinityRules => "didn't match pod affinity rules",
            ErrReason::Volume(VolumeReason::NodeAffinity(_)) => {
                "didn't match PersistentVolume's node affinity"
            }
            ErrReason::Volume(VolumeReason::NoneToBind(_)) => {
                "didn't find available persistent volumes to bind"
            }
            ErrReason::Volume(VolumeReason::MaxVolumeCount(_)) => "exceed max volume count",
            ErrReason::Volume(VolumeReason::ReadWriteOncePod(_)) => {
                "unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode \
                 already in-use by another pod"
            }
            ErrReason::NodePorts => "didn't have free ports for the requested pod ports",
            ErrReason::NodeAffinity => "didn't match Pod's node affinity/selector",
            ErrReason::TaintToleration => "had untolerated taint(s)",
            ErrReason::NodeUnschedulable | ErrReason::Absent => "were unschedulable",
            ErrReason::OtherNode => "didn't satisfy plugin(s) [NodeAffinity]",
        };
        format!("node(s) {words}")
    }

    /// The field behind a reason and its arithmetic, or `None` if nothing in the pod is to blame.
    fn explain(
        &self,
        cycle: &CycleState<'_>,
        id: PodInfoId,
        reason: ErrReason,
        nodes: &[NodeId],
    ) -> Option<(PointerBuf, String)> {
        let pod = &self.pods[id];
        let placement = self.classes[pod.class].fit.placement();
        let spread = |at| cycle.spread_counts.iter().find(|it| it.constraint.position == at);
        let count = nodes.len();
        Some(match reason {
            ErrReason::SpreadConstraint(at) => {
                (pointer!["topologySpreadConstraints", at], self.explain_skew(spread(at)?))
            }
            ErrReason::SpreadNodeLabel(at) => {
                let key = &self.topologies[spread(at)?.constraint.matching_pods.topology].key;
                let field = pointer!["topologySpreadConstraints", at, "topologyKey"];
                (field, format!("{count} node(s) lack the label {key}"))
            }
            ErrReason::AntiAffinityRules(at) => {
                let key = &self.topologies[pod.required_anti_affinity_terms[at].topology].key;
                let field = pointer!["affinity", "podAntiAffinity", REQUIRED, at];
                (field, format!("{count} node(s) share their {key} with a pod that it must avoid"))
            }
            ErrReason::ExistingAntiAffinityRules => (
                PointerBuf::new(),
                format!("{count} node(s) are near a pod whose anti-affinity selects it"),
            ),
            ErrReason::AffinityRules => (
                pointer!["affinity", "podAffinity", REQUIRED],
                format!("{count} node(s) are near no pod that matches its required affinity"),
            ),
            ErrReason::InsufficientResource(resource) => {
                let most_free = nodes.iter().map(|node| cycle.free(*node, resource)).max()?.max(0);
                let text = self.explain_insufficient(resource, pod.request(resource), most_free);
                (pointer!["containers"], text)
            }
            ErrReason::Volume(_) => {
                (pointer!["volumes"], format!("{count} node(s) cannot have its volumes"))
            }
            ErrReason::NodePorts => (
                pointer!["containers"],
                format!("a host port that it needs is taken on {count} node(s)"),
            ),
            ErrReason::NodeAffinity if placement.required_nodes.is_none() => (
                pointer!["nodeSelector"],
                format!("{count} node(s) do not match {}", placement.node_selector),
            ),
            ErrReason::NodeAffinity => (
                pointer!["affinity", "nodeAffinity", REQUIRED],
                format!("{count} node(s) do not match its node affinity and selector"),
            ),
            ErrReason::TaintToleration => {
                let taint = nodes.iter().find_map(|node| self.untolerated_taint(id, *node))?;
                (
                    PointerBuf::new(),
                    format!("it does not tolerate the taint {}:{}", taint.key, taint.effect),
                )
            }
            ErrReason::NodeUnschedulable | ErrReason::OtherNode | ErrReason::Absent => return None,
        })
    }

    fn explain_skew(&self, counts: &SpreadCounts<'_>) -> String {
        let SpreadCounts { constraint, tp_pair_to_match_num, min_match_num } = counts;
        let topology = &self.topologies[constraint.matching_pods.topology];
        let domains = tp_pair_to_match_num.iter().zip(&topology.values);
        let mut domains: Vec<_> =
            domains.filter_map(|(count, name)| Some(((*count)?, name))).collect();
        domains.sort();
        let shown = domains.iter().take(MOST_DOMAINS_SHOWN);
        let mut listed: Vec<_> = shown.map(|(count, name)| format!("{name} {count}")).collect();
        if domains.len() > MOST_DOMAINS_SHOWN {
            listed.push(format!("{} more", domains.len() - MOST_DOMAINS_SHOWN));
        }
        let minimum = if domains.len() < constraint.min_domains {
            format!(
                "with fewer domains than minDomains {} the lowest counts as 0",
                constraint.min_domains
            )
        } else {
            format!("the lowest is {min_match_num}")
        };
        format!(
            "matching pods per {}: {}; {minimum}, so maxSkew {} allows at most {} in a domain",
            topology.key,
            listed.join(", "),
            constraint.max_skew,
            min_match_num + constraint.max_skew,
        )
    }

    fn explain_insufficient(&self, resource: ResourceId, requested: i64, free: i64) -> String {
        if resource == PODS {
            return "those nodes already run as many pods as they allow".to_owned();
        }
        let name = &self.resources[resource];
        let is_bytes =
            resource == MEMORY || name.ends_with("storage") || name.starts_with("hugepages");
        let [requested, free] = [requested, free].map(|amount| {
            if resource == CPU {
                Quantity::from_millis(amount).as_cpu()
            } else if is_bytes {
                Quantity::from_units(amount).as_memory()
            } else {
                amount.to_string()
            }
        });
        format!(
            "it requests {requested} {name}, and at most {free} is free on the nodes that are short"
        )
    }
}

impl fmt::Display for FitError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<_> =
            self.messages.iter().map(|(message, nodes)| format!("{nodes} {message}")).collect();
        parts.sort();
        write!(formatter, "0/{} nodes are available: {}.", self.num_all_nodes, parts.join(", "))
    }
}
