//! The events that `simulate all` plays, and how often.

use std::collections::{BTreeMap, BTreeSet};

use crate::behavior::scheduler::NodeId;
use crate::model::{HOSTNAME, NodeTerm};
use crate::simulate::runs::{effort, seeds_for};
use crate::simulate::scenario::{ResolvedEvent, Scenario};

pub(super) struct Plan {
    pub(super) columns: Vec<Column>,
    pub(super) seeds: std::ops::Range<u64>,
    /// Roughly what one seed costs.
    pub(super) effort: usize,
    pub(super) owners: usize,
}

/// One event, or the drains of nodes that are alike.
pub(super) struct Column {
    pub(super) name: &'static str,
    pub(super) targets: Vec<String>,
    pub(super) events: Vec<ResolvedEvent>,
}

impl Plan {
    pub(super) fn new(scenario: &Scenario<'_>) -> Self {
        let (nodes, surge) = match scenario.event {
            ResolvedEvent::Upgrade { nodes, surge } => (nodes, surge),
            _ => (scenario.nodes().len(), 0),
        };
        let mut zones = BTreeMap::<_, Vec<_>>::new();
        for node in 0..nodes {
            if let Some(zone) = scenario.zone(node) {
                zones.entry(zone).or_default().push(node);
            }
        }
        let mut columns = Vec::new();
        // No manifest can outlast the loss of the only zone.
        for (zone, nodes) in zones.iter().filter(|(_, lost)| lost.len() < nodes) {
            let events = vec![ResolvedEvent::ZoneLoss(nodes.clone())];
            columns.push(Column { name: "zone-loss", targets: vec![(*zone).to_owned()], events });
        }
        for alike in alike_nodes(scenario, nodes) {
            let targets = alike.iter().map(|node| scenario.node_name(*node).to_owned()).collect();
            let events = alike.into_iter().map(ResolvedEvent::Drain).collect();
            columns.push(Column { name: "drain", targets, events });
        }
        for (id, owner) in scenario.owners.iter().enumerate() {
            if owner.is_restartable() {
                let (targets, events) = (vec![owner.full_name()], vec![ResolvedEvent::Rollout(id)]);
                columns.push(Column { name: "rollout", targets, events });
            }
        }
        let events = vec![ResolvedEvent::Upgrade { nodes, surge }];
        columns.push(Column { name: "upgrade", targets: Vec::new(), events });
        // Each event starts from a copy of the cluster.
        let copies: usize = columns.iter().map(|column| column.events.len()).sum();
        let effort =
            2 * effort(scenario) + copies * (scenario.pods + 8 * scenario.owners.len()) / 4;
        Self { columns, seeds: seeds_for(effort), effort, owners: scenario.owners.len() }
    }
}

/// Groups the nodes that only their names tell apart, where nothing asks for those names.
fn alike_nodes(scenario: &Scenario<'_>, nodes: usize) -> Vec<Vec<NodeId>> {
    let placements = scenario.pod_specs.iter().map(|spec| &spec.pod.placement);
    let of_pods = placements.clone().flat_map(|it| {
        let preferred = it.preferred_nodes.iter().map(|(_, term)| term);
        it.required_nodes.iter().flatten().chain(preferred)
    });
    let of_volumes = scenario.storage.volumes.iter().flat_map(|it| &it.spec.required_nodes);
    let in_terms = of_pods
        .chain(of_volumes)
        .flat_map(|term: &NodeTerm| term.labels.0.iter().chain(&term.fields.0));
    let requirements = in_terms.chain(placements.clone().flat_map(|it| &it.node_selector.0));
    let values = requirements.flat_map(|it| &it.values).chain(placements.map(|it| &it.node_name));
    let named: BTreeSet<_> = values.map(|value| value.as_str()).collect();

    let (mut groups, mut known) = (Vec::<Vec<NodeId>>::new(), BTreeMap::new());
    for (id, info) in scenario.nodes()[..nodes].iter().enumerate() {
        let names = [Some(info.name()), info.label(HOSTNAME)];
        let own_name = names.into_iter().flatten().find(|name| named.contains(name));
        let labels: Vec<_> = info.node.object.labels.iter().filter(|it| it.0 != HOSTNAME).collect();
        let key = format!("{own_name:?} {labels:?} {:?}", info.node.spec);
        let group = *known.entry(key).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[group].push(id);
    }
    groups
}
