//! Says so if pods or volumes ask for labels that the made-up nodes lack, since all else in the
//! report then follows from that.

use std::collections::BTreeSet;

use super::scenario::{Binding, Provisioning, Scenario};
use crate::behavior::node_fit::{NodeFit, matches_term};
use crate::wording::list as names;

pub(super) fn advice(scenario: &Scenario<'_>) -> Option<String> {
    if !scenario.has_made_up_nodes {
        return None;
    }
    let (mut owners, mut labels) = (Vec::new(), BTreeSet::new());
    for owner in &scenario.owners {
        let fit = NodeFit::new(owner.admitted_pod(scenario.context).placement());
        if scenario.nodes().iter().any(|node| fit.matches_node_affinity(node)) {
            continue;
        }
        let placement = fit.placement();
        let first_term = placement.required_nodes.iter().flatten().take(1);
        for wanted in placement.node_selector.0.iter().chain(first_term.flat_map(|it| &it.labels.0))
        {
            if !scenario.nodes().iter().any(|node| wanted.accepts(node.label(&wanted.key))) {
                let value = wanted.values.first().map_or("true", |value| value.as_str());
                labels.insert(format!("{}={value}", wanted.key));
                owners.push(owner.id);
            }
        }
    }
    owners.dedup();
    let Some(first) = labels.first() else { return unmatched_volumes(scenario) };
    Some(format!(
        "No made-up node has the label {}, which the pods of {} select. Add --node-label {first}, \
         or give your real nodes with --nodes.",
        names(&labels),
        names(owners)
    ))
}

fn unmatched_volumes(scenario: &Scenario<'_>) -> Option<String> {
    let storage = &scenario.storage;
    let mut holders = BTreeSet::new();
    for claim in &storage.claims {
        let (object, terms) = match &claim.binding {
            Binding::Bound(id) => {
                (storage.volumes[*id].object, &storage.volumes[*id].spec.required_nodes)
            }
            Binding::Later(_, Some(Provisioning { class: Some(class), .. })) => {
                (class.object, &class.spec.allowed_topologies)
            }
            Binding::Later(free, None) if !free.is_empty() => {
                (storage.volumes[free[0]].object, &storage.volumes[free[0]].spec.required_nodes)
            }
            _ => continue,
        };
        let has_node = |term| scenario.nodes().iter().any(|node| matches_term(term, node));
        if !terms.is_empty() && !terms.iter().any(has_node) {
            holders.insert(object.id());
        }
    }
    let holders = Some(names(holders)).filter(|names| !names.is_empty())?;
    Some(format!(
        "No made-up node matches the topology of {holders}. Give your real nodes with --nodes."
    ))
}
