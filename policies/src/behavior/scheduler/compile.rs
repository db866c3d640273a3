//! Reduces nodes and pods to numbers, so that no label is compared while pods are placed.

use foldhash::HashMap;

use super::compiled::{
    CompiledPod, CounterId, EquivalenceClass, Topology, TopologyCounter, TopologyId,
    TopologySpreadConstraint,
};
use super::pod_info::{HostPort, PodInfo};
use super::{LabelIndex, PodInfoId, Scheduler};
use crate::behavior::node_fit::{
    NodeFit, NodeInclusionPolicies, NodeInfo, PODS, scheduler_requests, scheduler_units,
};
use crate::model::{
    CPU, CompactString, HOSTNAME, Labels, MEMORY, Operator, PodTerm, Requirement, Selector, Spread,
    ZONE,
};

/// The topology key and `maxSkew` of each constraint that a pod with none of its own is given.
const SYSTEM_DEFAULT_CONSTRAINTS: [(&str, i64); 2] = [(HOSTNAME, 3), (ZONE, 5)];
/// When a placed pod's required affinity selects the incoming pod, the scheduler scores that like a
/// preferred term of this weight. It is the default of upstream's `hardPodAffinityWeight`.
const HARD_POD_AFFINITY_WEIGHT: i64 = 1;

/// A label selector, with the namespaces in which it looks for pods.
type PodSelector = (Vec<CompactString>, Selector);

/// What a placed pod's affinity term does to the incoming pods that it selects.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
enum TermEffect {
    /// They may not go to its domain.
    Filter,
    /// This weight is added to their score for its domain.
    Score(i64),
}

struct Compiler<'c, 'a> {
    scheduler: Scheduler<'a>,
    index: &'c LabelIndex<'c>,
    namespace_labels: &'c dyn Fn(&str) -> Labels,
    /// For each counter, the pods that its selectors match, in order. The list is empty for a
    /// counter of host ports or of existing terms.
    selected_pods: Vec<Vec<PodInfoId>>,
    // Pods that ask the same question share one counter or class, which these maps find again.
    selector_counters: HashMap<Vec<PodSelector>, CounterId>,
    existing_term_counters: HashMap<(CounterId, TopologyId, TermEffect), CounterId>,
    classes: HashMap<String, usize>,
}

impl<'a> Scheduler<'a> {
    /// `index` holds the labels of `pods`, in the same order.
    pub(crate) fn new(
        nodes: Vec<NodeInfo<'a>>,
        pods: &[PodInfo<'a>],
        index: &LabelIndex<'_>,
        namespace_labels: &dyn Fn(&str) -> Labels,
    ) -> Self {
        let scheduler = Self {
            nodes,
            pods: pods.iter().map(|_| CompiledPod::default()).collect(),
            resources: [CPU, MEMORY, PODS].map(CompactString::from).into(),
            ..Self::default()
        };
        let mut compiler = Compiler {
            scheduler,
            index,
            namespace_labels,
            selected_pods: Vec::new(),
            selector_counters: HashMap::default(),
            existing_term_counters: HashMap::default(),
            classes: HashMap::default(),
        };
        for (id, pod) in pods.iter().enumerate() {
            compiler.add_requests(id, pod);
            compiler.add_class(id, pod);
            compiler.add_spread(id, pod);
            compiler.add_affinity(id, pod);
            compiler.add_required_affinity(id, pod);
        }
        compiler.add_host_ports(pods);
        compiler.finish()
    }
}

impl<'a> Compiler<'_, 'a> {
    fn finish(self) -> Scheduler<'a> {
        let mut scheduler = Scheduler { counters: self.selected_pods.len(), ..self.scheduler };
        for node in &scheduler.nodes {
            for resource in &scheduler.resources {
                // kube-scheduler takes a resource that a node does not report as zero.
                let amount = node.allocatable(resource).map(|it| scheduler_units(resource, it));
                scheduler.allocatable.push(amount.unwrap_or(0));
            }
        }
        scheduler
    }

    fn pod(&mut self, id: PodInfoId) -> &mut CompiledPod {
        &mut self.scheduler.pods[id]
    }

    fn add_requests(&mut self, id: PodInfoId, pod: &PodInfo<'_>) {
        for (name, amount) in scheduler_requests(&pod.requests) {
            let resources = &mut self.scheduler.resources;
            let resource = resources.iter().position(|known| known == name).unwrap_or_else(|| {
                resources.push(name.into());
                resources.len() - 1
            });
            self.pod(id).requests.push((resource, scheduler_units(name, amount)));
        }
        let [cpu, memory] = pod.non_zero_requests;
        self.pod(id).non_zero_requests =
            [scheduler_units(CPU, cpu), scheduler_units(MEMORY, memory)];
    }

    fn add_class(&mut self, id: PodInfoId, pod: &PodInfo<'a>) {
        let placement = &pod.placement;
        let key = format!(
            "{:?} {:?} {:?} {:?}",
            placement.node_selector,
            placement.required_nodes,
            placement.preferred_nodes,
            placement.tolerations,
        );
        let classes = &mut self.scheduler.classes;
        let class = *self.classes.entry(key).or_insert_with(|| {
            classes.push(EquivalenceClass::new(NodeFit::new(placement.clone())));
            classes.len() - 1
        });
        self.pod(id).class = class;
    }

    /// Each port, protocol and host IP gets a counter. A port that is bound on every address
    /// conflicts with the same port on any one address.
    fn add_host_ports(&mut self, pods: &[PodInfo<'_>]) {
        let mut counters = HashMap::<(u32, &str), Vec<(&str, CounterId)>>::default();
        for (id, pod) in pods.iter().enumerate() {
            for &HostPort { number, protocol, host_ip } in &pod.host_ports {
                let by_ip = counters.entry((number, protocol)).or_default();
                let known = by_ip.iter().find(|(ip, _)| *ip == host_ip).map(|(_, it)| *it);
                let counter = known.unwrap_or_else(|| {
                    let counter = self.new_counter(Vec::new());
                    by_ip.push((host_ip, counter));
                    counter
                });
                self.pod(id).counted_in.push(counter);
            }
        }
        for (id, pod) in pods.iter().enumerate() {
            for &HostPort { number, protocol, host_ip } in &pod.host_ports {
                for &(other_ip, counter) in &counters[&(number, protocol)] {
                    if host_ip.is_empty() || other_ip.is_empty() || other_ip == host_ip {
                        self.pod(id).conflicting_ports.push(counter);
                    }
                }
            }
        }
    }

    fn add_spread(&mut self, id: PodInfoId, pod: &PodInfo<'_>) {
        for (position, written) in pod.placement.spread.iter().enumerate() {
            let constraint = self.constraint(pod, position, written);
            if written.is_hard {
                self.pod(id).hard_spread.push(constraint);
            } else {
                self.pod(id).soft_spread.push(constraint);
            }
        }
        if !pod.placement.spread.is_empty() || pod.default_selector.is_empty() {
            return;
        }
        let counter =
            self.selector_counter(vec![(vec![pod.namespace.into()], pod.default_selector.clone())]);
        self.pod(id).system_defaulted = true;
        for (key, max_skew) in SYSTEM_DEFAULT_CONSTRAINTS {
            let matching_pods = TopologyCounter { counter, topology: self.topology(key) };
            self.pod(id).soft_spread.push(TopologySpreadConstraint {
                position: 0,
                matching_pods,
                max_skew,
                min_domains: 1,
                self_match: true,
                policies: NodeInclusionPolicies::DEFAULT,
            });
        }
    }

    fn constraint(
        &mut self,
        pod: &PodInfo<'_>,
        position: usize,
        written: &Spread,
    ) -> TopologySpreadConstraint {
        let keys = written.match_label_keys.iter().map(|key| (key, Operator::In));
        // An empty selector usually matches every pod, but in a spread constraint it counts none.
        let selector = merge_label_keys(written.selector.as_ref(), keys, &pod.labels)
            .filter(|selector| !selector.is_empty());
        let self_match = selector.as_ref().is_some_and(|selector| selector.matches(&pod.labels));
        let selector = selector.map(|selector| (vec![pod.namespace.into()], selector));
        TopologySpreadConstraint {
            position,
            matching_pods: TopologyCounter {
                counter: self.selector_counter(selector.into_iter().collect()),
                topology: self.topology(&written.topology_key),
            },
            max_skew: written.max_skew.known().map_or(1, i64::from),
            min_domains: written.min_domains.known().map_or(1, |domains| domains as usize),
            self_match,
            policies: NodeInclusionPolicies::of(written),
        }
    }

    /// A term works in both directions: it steers its own pod, and once that pod is placed it
    /// steers the pods that it selects.
    fn add_affinity(&mut self, id: PodInfoId, pod: &PodInfo<'_>) {
        let affinity = pod.placement.affinity.iter().map(|term| (term, 1));
        let anti_affinity = pod.placement.anti_affinity.iter().map(|term| (term, -1));
        for (term, sign) in affinity.chain(anti_affinity) {
            let selected = TopologyCounter {
                counter: self.selector_counter(vec![self.pod_selector(pod, term)]),
                topology: self.topology(&term.topology_key),
            };
            let effect = match term.weight {
                Some(weight) => {
                    let weight = sign * i64::from(weight);
                    self.pod(id).weighted_affinity_terms.push((selected, weight));
                    TermEffect::Score(weight)
                }
                None if sign < 0 => {
                    self.pod(id).required_anti_affinity_terms.push(selected);
                    TermEffect::Filter
                }
                None => TermEffect::Score(HARD_POD_AFFINITY_WEIGHT),
            };
            let counter = self.existing_term_counter(selected, effect);
            self.pod(id).counted_in.push(counter);
        }
    }

    fn add_required_affinity(&mut self, id: PodInfoId, pod: &PodInfo<'_>) {
        let required = || pod.placement.affinity.iter().filter(|term| term.weight.is_none());
        if required().next().is_none() {
            return;
        }
        let selectors = required().map(|term| self.pod_selector(pod, term)).collect();
        let counter = self.selector_counter(selectors);
        for term in required() {
            let topology = self.topology(&term.topology_key);
            self.pod(id).required_affinity_terms.push(TopologyCounter { counter, topology });
        }
        self.pod(id).matches_own_affinity_terms =
            self.selected_pods[counter].binary_search(&id).is_ok();
    }

    /// The counter of the placed pods that carry a term. When it is first made, each pod that the
    /// term selects is told to consult it.
    fn existing_term_counter(
        &mut self,
        selected: TopologyCounter,
        effect: TermEffect,
    ) -> CounterId {
        let key = (selected.counter, selected.topology, effect);
        if let Some(counter) = self.existing_term_counters.get(&key) {
            return *counter;
        }
        let existing = TopologyCounter { counter: self.new_counter(Vec::new()), ..selected };
        self.existing_term_counters.insert(key, existing.counter);
        for &id in &self.selected_pods[selected.counter] {
            let pod = &mut self.scheduler.pods[id];
            match effect {
                TermEffect::Filter => pod.existing_anti_affinity_terms.push(existing),
                TermEffect::Score(weight) => pod.weighted_affinity_terms.push((existing, weight)),
            }
        }
        existing.counter
    }

    fn pod_selector(&self, pod: &PodInfo<'_>, term: &PodTerm) -> PodSelector {
        let same = term.match_label_keys.iter().map(|key| (key, Operator::In));
        let keys = same.chain(term.mismatch_label_keys.iter().map(|key| (key, Operator::NotIn)));
        let Some(selector) = merge_label_keys(term.selector.as_ref(), keys, &pod.labels) else {
            // A term with no selector matches no pod, which an empty list of namespaces achieves.
            return PodSelector::default();
        };
        let mut namespaces = term.namespaces.to_vec();
        match &term.namespace_selector {
            Some(wanted) => {
                let matches = |name: &&str| wanted.matches(&(self.namespace_labels)(name));
                namespaces.extend(self.index.namespaces().filter(matches).map(CompactString::from));
            }
            None if namespaces.is_empty() => namespaces.push(pod.namespace.into()),
            None => {}
        }
        namespaces.sort();
        namespaces.dedup();
        (namespaces, selector)
    }

    /// The counter of the pods that match all of these selectors. With no selector it counts none.
    fn selector_counter(&mut self, selectors: Vec<PodSelector>) -> CounterId {
        if let Some(counter) = self.selector_counters.get(&selectors) {
            return *counter;
        }
        let matches = selectors.iter().map(|(namespaces, selector)| {
            let each =
                namespaces.iter().flat_map(|namespace| self.index.select(namespace, selector));
            let mut found: Vec<_> = each.collect();
            found.sort_unstable();
            found
        });
        let selected = matches.reduce(|mut common, found| {
            common.retain(|id| found.binary_search(id).is_ok());
            common
        });
        let counter = self.new_counter(selected.unwrap_or_default());
        self.selector_counters.insert(selectors, counter);
        counter
    }

    fn new_counter(&mut self, selected: Vec<PodInfoId>) -> CounterId {
        let counter = self.selected_pods.len();
        for &id in &selected {
            self.pod(id).counted_in.push(counter);
        }
        self.selected_pods.push(selected);
        counter
    }

    fn topology(&mut self, key: &str) -> TopologyId {
        let topologies = &mut self.scheduler.topologies;
        topologies.iter().position(|topology| topology.key == key).unwrap_or_else(|| {
            topologies.push(Topology::new(key, &self.scheduler.nodes));
            topologies.len() - 1
        })
    }
}

/// A selector with the pod's own values for `matchLabelKeys` and `mismatchLabelKeys` added.
fn merge_label_keys<'k>(
    selector: Option<&Selector>,
    keys: impl Iterator<Item = (&'k CompactString, Operator)>,
    labels: &Labels,
) -> Option<Selector> {
    let own = keys.filter_map(|(key, operator)| {
        Some(Requirement { operator, ..Requirement::equals(key, labels.get(key)?) })
    });
    Some(Selector(selector?.0.iter().cloned().chain(own).collect()))
}
