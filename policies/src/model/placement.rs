//! What a pod asks of the node that it runs on.

use super::{CompactString, Field, Requirement, Selector, Setting};

pub(crate) const HOSTNAME: &str = "kubernetes.io/hostname";
pub(crate) const ZONE: &str = "topology.kubernetes.io/zone";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Placement {
    pub(crate) node_name: CompactString,
    pub(crate) node_selector: Selector,
    /// Alternatives, of which one must match. `None` when there is no required node affinity.
    pub(crate) required_nodes: Option<Box<[NodeTerm]>>,
    /// Each with its weight.
    pub(crate) preferred_nodes: Box<[(u32, NodeTerm)]>,
    pub(crate) affinity: Box<[PodTerm]>,
    pub(crate) anti_affinity: Box<[PodTerm]>,
    pub(crate) spread: Box<[Spread]>,
    pub(crate) tolerations: Box<[Toleration]>,
    /// Empty for the default scheduler.
    pub(crate) scheduler: CompactString,
    pub(crate) priority_class: CompactString,
    pub(crate) runtime_class: CompactString,
    pub(crate) is_gated: bool,
    /// Its `preemptionPolicy` is `Never`.
    pub(crate) never_preempts: bool,
    pub(crate) has_resource_claims: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NodeTerm {
    pub(crate) labels: Selector,
    /// `matchFields`, on `metadata.name`.
    pub(crate) fields: Selector,
}

/// A pod affinity or anti-affinity term. Required terms come first, in their written order.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PodTerm {
    /// `None` for a required term.
    pub(crate) weight: Option<u32>,
    pub(crate) topology_key: CompactString,
    pub(crate) selector: Option<Selector>,
    pub(crate) namespaces: Box<[CompactString]>,
    pub(crate) namespace_selector: Option<Selector>,
    pub(crate) match_label_keys: Box<[CompactString]>,
    pub(crate) mismatch_label_keys: Box<[CompactString]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Spread {
    pub(crate) max_skew: Setting<u32>,
    pub(crate) topology_key: CompactString,
    /// `DoNotSchedule`.
    pub(crate) is_hard: bool,
    pub(crate) selector: Option<Selector>,
    pub(crate) min_domains: Setting<u32>,
    pub(crate) honors_node_affinity: bool,
    pub(crate) honors_taints: bool,
    pub(crate) match_label_keys: Box<[CompactString]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Toleration {
    pub(crate) key: CompactString,
    /// `None` for the operator `Exists`.
    pub(crate) value: Option<CompactString>,
    pub(crate) effect: CompactString,
    /// It has a `tolerationSeconds`.
    pub(crate) expires: bool,
}

pub(crate) const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub(crate) const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

impl Placement {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        let affinity = spec.get("affinity");
        let nodes = affinity.get("nodeAffinity");
        Self {
            node_name: spec.get("nodeName").string(),
            node_selector: Selector::read_map(spec.get("nodeSelector")),
            required_nodes: nodes
                .get(REQUIRED)
                .then(|required| required.get("nodeSelectorTerms").list(NodeTerm::read)),
            preferred_nodes: nodes
                .get(PREFERRED)
                .list(|term| (weight(term), NodeTerm::read(term.get("preference")))),
            affinity: PodTerm::read_all(affinity.get("podAffinity")),
            anti_affinity: PodTerm::read_all(affinity.get("podAntiAffinity")),
            spread: spec.get("topologySpreadConstraints").list(Spread::read),
            tolerations: spec.get("tolerations").list(Toleration::read),
            scheduler: spec
                .get("schedulerName")
                .str()
                .filter(|name| *name != "default-scheduler")
                .unwrap_or("")
                .into(),
            priority_class: spec.get("priorityClassName").string(),
            runtime_class: spec.lenient().get("runtimeClassName").string(),
            is_gated: spec.get("schedulingGates").items().next().is_some(),
            never_preempts: spec.lenient().get("preemptionPolicy").is("Never"),
            has_resource_claims: spec.get("resourceClaims").items().next().is_some(),
        }
    }
}

fn weight(term: Field<'_>) -> u32 {
    term.get("weight").count().known().unwrap_or(1)
}

impl NodeTerm {
    pub(super) fn of(labels: Box<[Requirement]>) -> Self {
        Self { labels: Selector(labels.into_iter().collect()), fields: Selector::default() }
    }

    pub(super) fn read(field: Field<'_>) -> Self {
        Self {
            labels: Selector::read_expressions(field.get("matchExpressions")),
            fields: Selector::read_expressions(field.get("matchFields")),
        }
    }
}

impl PodTerm {
    fn read_all(field: Field<'_>) -> Box<[Self]> {
        let required = field.get(REQUIRED).items().map(|term| Self::read(term, None));
        let preferred = field
            .get(PREFERRED)
            .items()
            .map(|term| Self::read(term.get("podAffinityTerm"), Some(weight(term))));
        required.chain(preferred).collect()
    }

    fn read(field: Field<'_>, weight: Option<u32>) -> Self {
        Self {
            weight,
            topology_key: field.get("topologyKey").string(),
            selector: Selector::read(field.get("labelSelector")),
            namespaces: field.get("namespaces").strings(),
            namespace_selector: Selector::read(field.get("namespaceSelector")),
            match_label_keys: field.get("matchLabelKeys").strings(),
            mismatch_label_keys: field.get("mismatchLabelKeys").strings(),
        }
    }
}

impl Spread {
    fn read(field: Field<'_>) -> Self {
        Self {
            max_skew: field.get("maxSkew").count(),
            topology_key: field.get("topologyKey").string(),
            is_hard: field.get("whenUnsatisfiable").is("DoNotSchedule"),
            selector: Selector::read(field.get("labelSelector")),
            min_domains: field.get("minDomains").count(),
            honors_node_affinity: !field.get("nodeAffinityPolicy").is("Ignore"),
            honors_taints: field.get("nodeTaintsPolicy").is("Honor"),
            match_label_keys: field.get("matchLabelKeys").strings(),
        }
    }
}

impl Toleration {
    pub(super) fn read(field: Field<'_>) -> Self {
        Self {
            key: field.get("key").string(),
            value: (!field.get("operator").is("Exists")).then(|| field.get("value").string()),
            effect: field.get("effect").string(),
            expires: field.get("tolerationSeconds").is_set(),
        }
    }
}
