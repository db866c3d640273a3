//! Reduces nodes and pods to numbers, so that no label is compared while pods are placed.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::inputs::{Applicant, HostPort, Machine, UNREACHABLE};
use super::shape::{Class, Company, Constraint, Neighbours, Shape, TallyId, Topology};
use super::{LabelIndex, PODS, Scheduler, ShapeId};
use crate::Quantity;
use crate::behavior::node_fit::{UNSCHEDULABLE, tolerates};
use crate::model::{
    CPU, HOSTNAME, Labels, MEMORY, Operator, Placement, PodTerm, Requirement, Selector, Spread,
    Taint, Text, ZONE,
};

/// The scheduler's own spread for a pod that has none: each key with its `maxSkew`.
const DEFAULT_SPREAD: [(&str, i64); 2] = [(HOSTNAME, 3), (ZONE, 5)];
/// The kubelet's default, for a node that does not say.
const DEFAULT_MOST_PODS: i64 = 110;

/// The pods that match every one of these selectors, each in its namespaces.
type Group = Vec<(Vec<Text>, Selector)>;

/// What a pod's term does to the pods that it selects, once that pod is placed.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
enum Effect {
    Forbids,
    Weighs(i64),
}

struct Compiler<'c> {
    scheduler: Scheduler,
    nodes: &'c [Machine<'c>],
    index: &'c LabelIndex<'c>,
    namespace_labels: &'c dyn Fn(&str) -> Labels,
    groups: HashMap<Group, TallyId>,
    /// For each tally, the pods that it selects, in order. Empty for ports and terms.
    members: Vec<Vec<ShapeId>>,
    terms: HashMap<(TallyId, usize, Effect), TallyId>,
    classes: HashMap<String, usize>,
}

impl Scheduler {
    /// `index` holds the labels of `pods`, in the same order.
    pub(crate) fn new(
        nodes: &[Machine<'_>],
        pods: &[Applicant<'_>],
        index: &LabelIndex<'_>,
        namespace_labels: &dyn Fn(&str) -> Labels,
    ) -> Self {
        let shapes = pods.iter().map(|_| Shape::default()).collect();
        let resources = [CPU, MEMORY, "pods"].map(Text::from).into();
        let sites = nodes.iter().map(|node| node.site.clone()).collect();
        let mut compiler = Compiler {
            scheduler: Self { nodes: sites, shapes, resources, ..Self::default() },
            nodes,
            index,
            namespace_labels,
            groups: HashMap::default(),
            members: Vec::new(),
            terms: HashMap::default(),
            classes: HashMap::default(),
        };
        for (id, pod) in pods.iter().enumerate() {
            compiler.requests(id, pod);
            compiler.class(id, &pod.placement);
            compiler.spread(id, pod);
            compiler.affinity(id, pod);
        }
        compiler.ports(pods);
        compiler.finish()
    }
}

impl Compiler<'_> {
    fn finish(mut self) -> Scheduler {
        for Machine { node, .. } in self.nodes {
            let room = self.scheduler.resources.iter().enumerate().map(|(at, name)| {
                let unstated = if at == PODS { DEFAULT_MOST_PODS } else { 0 };
                node.allocatable.get(name).known().map_or(unstated, |amount| whole(name, amount))
            });
            self.scheduler.allocatable.extend(room);
        }
        Scheduler { tallies: self.members.len(), ..self.scheduler }
    }

    fn shape(&mut self, id: ShapeId) -> &mut Shape {
        &mut self.scheduler.shapes[id]
    }

    fn requests(&mut self, id: ShapeId, pod: &Applicant<'_>) {
        let mut requests = vec![(PODS, 1)];
        for name in pod.requests.names().filter(|name| *name != "pods") {
            let resources = &mut self.scheduler.resources;
            let resource = resources.iter().position(|known| known == name).unwrap_or_else(|| {
                resources.push(name.into());
                resources.len() - 1
            });
            requests.extend(
                pod.requests.get(name).known().map(|amount| (resource, whole(name, amount))),
            );
        }
        self.shape(id).requests = requests;
        self.shape(id).weight = [whole(CPU, pod.weight[0]), whole(MEMORY, pod.weight[1])];
    }

    fn class(&mut self, id: ShapeId, placement: &Placement) {
        let placement = Placement {
            node_selector: placement.node_selector.clone(),
            required_nodes: placement.required_nodes.clone(),
            preferred_nodes: placement.preferred_nodes.clone(),
            tolerations: placement.tolerations.clone(),
            ..Placement::default()
        };
        let classes = &mut self.scheduler.classes;
        let class = *self.classes.entry(format!("{placement:?}")).or_insert_with(|| {
            let accepts = |key: &str, effect: &str| {
                let taint =
                    Taint { key: key.into(), value: Text::default(), effect: effect.into() };
                tolerates(&placement.tolerations, &taint)
            };
            classes.push(Class {
                tolerates_cordon: accepts(UNSCHEDULABLE, "NoSchedule"),
                tolerates_loss: accepts(UNREACHABLE, "NoSchedule"),
                views: OnceCell::new(),
                placement,
            });
            classes.len() - 1
        });
        self.shape(id).class = class;
    }

    fn ports(&mut self, pods: &[Applicant<'_>]) {
        let mut taken = HashMap::<(u32, &str), Vec<(&str, TallyId)>>::default();
        let ports = || {
            pods.iter().enumerate().flat_map(|(id, pod)| pod.ports.iter().map(move |it| (id, it)))
        };
        for (id, &HostPort { number, protocol, address }) in ports() {
            let addresses = taken.entry((number, protocol)).or_default();
            let known =
                addresses.iter().find(|(known, _)| *known == address).map(|(_, tally)| *tally);
            let tally = known.unwrap_or_else(|| {
                addresses.push((address, self.members.len()));
                self.new_tally(Vec::new())
            });
            self.shape(id).counted_in.push(tally);
        }
        for (id, &HostPort { number, protocol, address }) in ports() {
            let overlaps = |other: &str| address.is_empty() || other.is_empty() || other == address;
            let clashes = taken[&(number, protocol)].iter().filter(|(other, _)| overlaps(other));
            self.shape(id).port_clashes.extend(clashes.map(|(_, tally)| *tally));
        }
    }

    fn spread(&mut self, id: ShapeId, pod: &Applicant<'_>) {
        for (position, written) in pod.placement.spread.iter().enumerate() {
            let constraint = self.constraint(pod, position, written);
            let shape = self.shape(id);
            if written.is_hard { &mut shape.hard_spread } else { &mut shape.soft_spread }
                .push(constraint);
        }
        if !pod.placement.spread.is_empty() || pod.siblings.is_empty() {
            return;
        }
        let tally = self.group(vec![(vec![pod.namespace.into()], pod.siblings.clone())]);
        for (key, max_skew) in DEFAULT_SPREAD {
            let pods = Neighbours { tally, topology: self.topology(key) };
            self.shape(id).spreads_by_default = true;
            self.shape(id).soft_spread.push(Constraint {
                position: 0,
                pods,
                max_skew,
                min_domains: 1,
                includes_self: true,
                honors_node_affinity: true,
                honors_taints: false,
            });
        }
    }

    fn constraint(&mut self, pod: &Applicant<'_>, position: usize, written: &Spread) -> Constraint {
        let keys = written.match_label_keys.iter().map(|key| (key, Operator::In));
        // Unlike every other selector, an empty one here counts nothing.
        let selector =
            narrowed(written.selector.as_ref(), keys, &pod.labels).filter(|it| !it.is_empty());
        let includes_self = selector.as_ref().is_some_and(|selector| selector.matches(&pod.labels));
        let group = selector.map(|selector| (vec![pod.namespace.into()], selector));
        Constraint {
            position,
            pods: Neighbours {
                tally: self.group(group.into_iter().collect()),
                topology: self.topology(&written.topology_key),
            },
            max_skew: written.max_skew.known().map_or(1, i64::from),
            min_domains: written.min_domains.known().map_or(1, |domains| domains as usize),
            includes_self,
            honors_node_affinity: written.honors_node_affinity,
            honors_taints: written.honors_taints,
        }
    }

    fn affinity(&mut self, id: ShapeId, pod: &Applicant<'_>) {
        let attracting = pod.placement.affinity.iter().map(|term| (term, 1));
        for (term, sign) in
            attracting.chain(pod.placement.anti_affinity.iter().map(|term| (term, -1)))
        {
            let pods = Neighbours {
                tally: self.group(vec![self.selection(pod, term)]),
                topology: self.topology(&term.topology_key),
            };
            let effect = match term.weight {
                Some(weight) => {
                    self.shape(id).leanings.push((pods, sign * i64::from(weight)));
                    Effect::Weighs(sign * i64::from(weight))
                }
                None if sign < 0 => {
                    self.shape(id).avoids.push(pods);
                    Effect::Forbids
                }
                // A placed pod's required affinity draws its company, faintly.
                None => Effect::Weighs(1),
            };
            let holders = self.holders(pods, effect);
            self.shape(id).counted_in.push(holders);
        }
        let required = || pod.placement.affinity.iter().filter(|term| term.weight.is_none());
        if required().next().is_some() {
            let tally = self.group(required().map(|term| self.selection(pod, term)).collect());
            let terms = required()
                .map(|it| Neighbours { tally, topology: self.topology(&it.topology_key) });
            let terms = terms.collect();
            let includes_self = self.members[tally].binary_search(&id).is_ok();
            self.shape(id).company = Some(Company { terms, includes_self });
        }
    }

    /// The tally of the pods that hold a term, which each pod that it selects must heed.
    fn holders(&mut self, selected: Neighbours, effect: Effect) -> TallyId {
        let key = (selected.tally, selected.topology, effect);
        if let Some(tally) = self.terms.get(&key) {
            return *tally;
        }
        let holders = Neighbours { tally: self.new_tally(Vec::new()), ..selected };
        self.terms.insert(key, holders.tally);
        for &member in &self.members[selected.tally] {
            let shape = &mut self.scheduler.shapes[member];
            match effect {
                Effect::Forbids => shape.avoided_by.push(holders),
                Effect::Weighs(weight) => shape.leanings.push((holders, weight)),
            }
        }
        holders.tally
    }

    fn selection(&self, pod: &Applicant<'_>, term: &PodTerm) -> (Vec<Text>, Selector) {
        let same = term.match_label_keys.iter().map(|key| (key, Operator::In));
        let keys = same.chain(term.mismatch_label_keys.iter().map(|key| (key, Operator::NotIn)));
        let Some(selector) = narrowed(term.selector.as_ref(), keys, &pod.labels) else {
            return Default::default();
        };
        let mut namespaces = term.namespaces.to_vec();
        match &term.namespace_selector {
            Some(wanted) => {
                let matches = |name: &&str| wanted.matches(&(self.namespace_labels)(name));
                namespaces.extend(self.index.namespaces().filter(matches).map(Text::from));
            }
            None if namespaces.is_empty() => namespaces.push(pod.namespace.into()),
            None => {}
        }
        namespaces.sort();
        namespaces.dedup();
        (namespaces, selector)
    }

    fn group(&mut self, group: Group) -> TallyId {
        if let Some(tally) = self.groups.get(&group) {
            return *tally;
        }
        let matches = group.iter().map(|(namespaces, selector)| {
            let each =
                namespaces.iter().flat_map(|namespace| self.index.select(namespace, selector));
            let mut found: Vec<_> = each.collect();
            found.sort_unstable();
            found
        });
        let members = matches.reduce(|mut common, found| {
            common.retain(|id| found.binary_search(id).is_ok());
            common
        });
        let tally = self.new_tally(members.unwrap_or_default());
        self.groups.insert(group, tally);
        tally
    }

    fn new_tally(&mut self, members: Vec<ShapeId>) -> TallyId {
        let tally = self.members.len();
        members.iter().for_each(|id| self.shape(*id).counted_in.push(tally));
        self.members.push(members);
        tally
    }

    fn topology(&mut self, key: &str) -> usize {
        let topologies = &mut self.scheduler.topologies;
        topologies.iter().position(|topology| topology.key == key).unwrap_or_else(|| {
            topologies.push(Topology::new(key, &self.scheduler.nodes));
            topologies.len() - 1
        })
    }
}

/// A selector with the pod's own values for `matchLabelKeys` and `mismatchLabelKeys` added.
fn narrowed<'k>(
    selector: Option<&Selector>,
    keys: impl Iterator<Item = (&'k Text, Operator)>,
    labels: &Labels,
) -> Option<Selector> {
    let own = keys.filter_map(|(key, operator)| {
        Some(Requirement { operator, ..Requirement::equals(key, labels.get(key)?) })
    });
    Some(Selector(selector?.0.iter().cloned().chain(own).collect()))
}

/// Millicores for CPU, whole units for the rest. Capped so that a node's sum cannot overflow.
fn whole(resource: &str, amount: Quantity) -> i64 {
    let amount = if resource == CPU { amount.millis() } else { amount.units() };
    amount.clamp(0, 1 << 55) as i64
}
