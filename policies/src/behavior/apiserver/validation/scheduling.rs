//! Where a pod may run: selectors, affinity, tolerations, spread and priority.

use foldhash::HashSet;

use super::field::{Field, require_unique};
use super::meta;
use super::names::Format;
use crate::model::{PREFERRED, REQUIRED};

const HIGHEST_USER_PRIORITY: i64 = 1_000_000_000;

pub(super) fn validate(pod: Field<'_>) {
    meta::validate_labels(pod.get("nodeSelector"));
    let affinity = pod.get("affinity");
    if affinity.is_mapping() {
        validate_node_affinity(affinity.get("nodeAffinity"));
        validate_pod_affinity(affinity.get("podAffinity"));
        validate_pod_affinity(affinity.get("podAntiAffinity"));
    }
    for toleration in pod.get("tolerations").items() {
        validate_toleration(toleration);
    }
    validate_spread(pod.get("topologySpreadConstraints"));
    let gates = pod.get("schedulingGates").items().map(|gate| gate.get("name"));
    require_unique(gates.clone());
    for name in gates {
        name.require().matches(Format::QualifiedName);
    }
}

fn validate_node_affinity(affinity: Field<'_>) {
    validate_node_selector(affinity.get(REQUIRED));
    for term in affinity.get(PREFERRED).items() {
        term.get("weight").require().within(1..=100);
        validate_node_term(term.get("preference"));
    }
}

pub(super) fn validate_node_selector(selector: Field<'_>) {
    if !selector.is_mapping() {
        return;
    }
    for term in selector.get("nodeSelectorTerms").require().items() {
        validate_node_term(term);
        let requirements = term.get("matchExpressions").items();
        for value in requirements.flat_map(|requirement| requirement.get("values").items()) {
            if let Some(fault) = value.text().and_then(|text| Format::LabelValue.fault(text)) {
                value.refuse(fault, Format::LabelValue.help()).since(33);
            }
        }
    }
}

fn validate_node_term(term: Field<'_>) {
    for requirement in term.get("matchExpressions").items() {
        meta::validate_requirement(requirement);
    }
    for requirement in term.get("matchFields").items() {
        requirement.get("key").require().one_of(&["metadata.name"]);
        requirement.get("operator").require().one_of(&["In", "NotIn"]);
        let values = requirement.get("values").require();
        if values.items().count() > 1 {
            values.refuse("has several names", "give each name a term of its own");
        }
    }
}

fn validate_pod_affinity(affinity: Field<'_>) {
    for term in affinity.get(REQUIRED).items() {
        validate_pod_term(term);
    }
    for term in affinity.get(PREFERRED).items() {
        term.get("weight").require().within(1..=100);
        validate_pod_term(term.get("podAffinityTerm"));
    }
}

fn validate_pod_term(term: Field<'_>) {
    validate_topology_term(term);
    term.get("topologyKey").matches(Format::QualifiedName);
    meta::validate_selector(term.get("namespaceSelector"));
    for namespace in term.get("namespaces").items() {
        namespace.require().matches(Format::Label);
    }
}

/// What an affinity term and a spread constraint have in common.
fn validate_topology_term(term: Field<'_>) {
    term.get("topologyKey").require();
    let selector = term.get("labelSelector");
    meta::validate_selector(selector);
    for keys in [term.get("matchLabelKeys"), term.get("mismatchLabelKeys")] {
        if selector.is_absent() {
            keys.forbid("without a labelSelector");
        }
        for key in keys.items() {
            key.require().matches(Format::QualifiedName);
        }
    }
}

fn validate_toleration(toleration: Field<'_>) {
    let key = toleration.get("key").matches(Format::QualifiedName);
    let (operator, value) = (toleration.get("operator"), toleration.get("value"));
    match operator.text_or("Equal") {
        Some("Exists") => value.forbid("with the operator Exists"),
        Some("Equal") if key.is_empty() => {
            operator.refuse("is not Exists, and there is no key", "name the taint's key");
        }
        Some("Equal") => {
            value.matches(Format::LabelValue);
        }
        _ => {}
    }
    let (effect, seconds) = (toleration.get("effect"), toleration.get("tolerationSeconds"));
    if effect.text_or("").is_some_and(|effect| effect != "NoExecute") && seconds.int().is_some() {
        seconds.forbid("though the effect is not NoExecute");
    }
}

fn validate_spread(constraints: Field<'_>) {
    let mut seen = HashSet::default();
    for constraint in constraints.items() {
        validate_topology_term(constraint);
        constraint.get("maxSkew").require().at_least(1);
        let (key, action) = (constraint.get("topologyKey"), constraint.get("whenUnsatisfiable"));
        let domains = constraint.get("minDomains").at_least(1);
        if action.require().is("ScheduleAnyway") {
            domains.forbid("with ScheduleAnyway");
        }
        if let Some((text, action)) = key.text().zip(action.text())
            && !seen.insert((text, action))
        {
            key.refuse(
                format_args!("is that of an earlier constraint that also has {action}"),
                "keep one of the two",
            );
        }
    }
}

pub(super) fn validate_priority_class(root: Field<'_>) {
    let name = root.get("metadata").get("name");
    match name.text() {
        Some("system-cluster-critical" | "system-node-critical") | None => {}
        Some(text) if text.starts_with("system-") => {
            name.refuse("starts with system-, which is reserved", "choose another name");
        }
        Some(_) => {
            root.get("value").within(i32::MIN.into()..=HIGHEST_USER_PRIORITY);
        }
    }
}
