//! One change to the input.

use std::sync::Arc;

use crate::behavior::scale_down::SAFE_TO_EVICT;
use crate::model::{
    Budget, CompactString, HOSTNAME, IntOrPercent, Pod, PodTerm, Selector, Setting, Spec, Strategy,
    Toleration, UNHEALTHY, Workload, ZONE,
};
use crate::simulate::field_ref::Statement;
use crate::simulate::{Event, Request};
use crate::{Index, Object, ObjectId, Quantity};

#[derive(Clone)]
pub(super) struct Change {
    pub(super) target: ObjectId,
    pub(super) kind: ChangeKind,
    /// What the report says about it.
    pub(super) statement: Statement,
}

/// Objects that have only a `generateName` may share an id, and are then one target.
impl PartialEq for Change {
    fn eq(&self, other: &Self) -> bool {
        self.target == other.target
            && self.kind == other.kind
            && self.statement.text == other.statement.text
    }
}

/// What a change does. In the variants about spread and anti-affinity, the `usize` is the index of
/// the constraint or term.
#[derive(Clone, PartialEq)]
pub(super) enum ChangeKind {
    AlwaysAllow,
    MaxUnavailable(i32),
    MinAvailable(i32),
    Remove,
    Replicas(u32),
    RolloutMaxUnavailable(i32),
    RollingUpdate,
    HonorTaints(usize),
    HonorNodeAffinity(usize),
    DropMinDomains(usize),
    MaxSkew(usize, u32),
    ScheduleAnyway(usize),
    PreferAntiAffinity(usize),
    PreferAffinity,
    Tolerate(CompactString),
    DropTolerations,
    DropNodeSelection,
    DropHostPorts,
    SafeToEvict,
    /// Its pods stop crashing.
    MakeHealthy,
    /// Adds this many copies of a node. They go in the zone that is given, or else in its own.
    AddNodes(usize, Option<CompactString>),
    /// Gives every node at least this much of a resource.
    GrowNodes(CompactString, Quantity),
    Surge(usize),
}

impl Change {
    pub(super) fn apply(&self, index: &mut Index, request: &mut Request) {
        match &self.kind {
            ChangeKind::Surge(surge) => request.event = Event::Upgrade { surge: *surge },
            ChangeKind::Remove => drop(index.remove(&self.target)),
            ChangeKind::AddNodes(copies, zone) => {
                copy_node(index, &self.target, *copies, zone.as_deref())
            }
            ChangeKind::GrowNodes(resource, least) => grow_nodes(index, resource, *least),
            ChangeKind::MakeHealthy => {
                let name = self.target.name();
                request.unhealthy.retain(|given| given.rsplit('/').next() != Some(name));
                self.edit_object(index);
            }
            _ => self.edit_object(index),
        }
    }

    fn edit_object(&self, index: &mut Index) {
        let Some(mut object) = index.get(&self.target).map(|object| Object::clone(object)) else {
            return;
        };
        match &mut object.spec {
            Spec::Budget(budget) => self.kind.apply_to_budget(budget),
            Spec::Workload(workload) => {
                let before = workload.pod.clone();
                self.kind.apply_to_workload(workload);
                // A changed template no longer describes the live pods. Marking the workload as not
                // stored makes the simulator roll it out over them, as it does with a manifest.
                object.stored &= workload.pod == before;
            }
            _ => {}
        }
        index.replace(Arc::new(object));
    }
}

impl ChangeKind {
    fn apply_to_budget(&self, budget: &mut Budget) {
        let pods = |count: &i32| Setting::Is(IntOrPercent::Int(*count));
        match self {
            Self::AlwaysAllow => budget.always_allow = Setting::Is(true),
            Self::MaxUnavailable(most) => {
                (budget.min_available, budget.max_unavailable) = (Setting::Unset, pods(most))
            }
            Self::MinAvailable(least) => {
                (budget.min_available, budget.max_unavailable) = (pods(least), Setting::Unset)
            }
            _ => {}
        }
    }

    fn apply_to_workload(&self, workload: &mut Workload) {
        match self {
            Self::Replicas(replicas) => workload.replicas = Setting::Is(*replicas),
            Self::RolloutMaxUnavailable(most) => {
                workload.update.max_surge = Setting::Is(IntOrPercent::Int(0));
                workload.update.max_unavailable = Setting::Is(IntOrPercent::Int(*most));
            }
            Self::RollingUpdate => workload.update.strategy = Strategy::Rolling,
            _ => self.apply_to_pod(&mut workload.pod),
        }
    }

    fn apply_to_pod(&self, pod: &mut Pod) {
        let placement = &mut pod.placement;
        let make_preferred = |term: &mut PodTerm| term.weight = term.weight.or(Some(100));
        let annotate =
            |key, value| [(key, value)].into_iter().chain(pod.annotations.iter()).collect();
        match self {
            Self::PreferAntiAffinity(at) => {
                if let Some(term) = placement.anti_affinity.get_mut(*at) {
                    make_preferred(term);
                }
            }
            Self::PreferAffinity => {
                for term in &mut placement.affinity {
                    make_preferred(term);
                }
            }
            Self::Tolerate(key) => {
                let added = Toleration {
                    key: key.clone(),
                    value: None,
                    effect: CompactString::default(),
                    expires: false,
                };
                placement.tolerations =
                    placement.tolerations.iter().cloned().chain([added]).collect();
            }
            Self::DropTolerations => placement.tolerations = Box::default(),
            Self::DropNodeSelection => {
                (placement.node_selector, placement.required_nodes) = (Selector::default(), None)
            }
            Self::DropHostPorts => {
                pod.host_network = false;
                for port in pod.containers.iter_mut().flat_map(|it| &mut it.ports) {
                    port.host_port = None;
                }
            }
            Self::SafeToEvict => pod.annotations = annotate(SAFE_TO_EVICT, "true"),
            Self::MakeHealthy => pod.annotations = annotate(UNHEALTHY, "false"),
            _ => self.apply_to_spread(pod),
        }
    }

    fn apply_to_spread(&self, pod: &mut Pod) {
        for (position, spread) in pod.placement.spread.iter_mut().enumerate() {
            match *self {
                Self::HonorTaints(at) if at == position => spread.honors_taints = true,
                Self::HonorNodeAffinity(at) if at == position => spread.honors_node_affinity = true,
                Self::DropMinDomains(at) if at == position => spread.min_domains = Setting::Unset,
                Self::MaxSkew(at, skew) if at == position => spread.max_skew = Setting::Is(skew),
                Self::ScheduleAnyway(at) if at == position => spread.is_hard = false,
                _ => {}
            }
        }
    }
}

fn copy_node(index: &mut Index, model: &ObjectId, copies: usize, zone: Option<&str>) {
    let Some(model) = index.get(model).cloned() else { return };
    let ids = (1..).map(|number| ObjectId::new("v1", "Node", "", &format!("added-{number}")));
    for id in ids.filter(|id| index.get(id).is_none()).take(copies).collect::<Vec<_>>() {
        let own = [(HOSTNAME, id.name())].into_iter().chain(zone.map(|zone| (ZONE, zone)));
        let labels = own.chain(model.labels.iter()).collect();
        index.insert(Arc::new(Object { id, labels, ..Object::clone(&model) }));
    }
}

fn grow_nodes(index: &mut Index, resource: &str, least: Quantity) {
    let nodes = index.objects().filter(|object| matches!(object.spec, Spec::Node(_)));
    for mut object in nodes.map(|node| Object::clone(node)).collect::<Vec<_>>() {
        if let Spec::Node(node) = &mut object.spec {
            let allocatable = &node.allocatable;
            let others = allocatable.names().filter(|name| *name != resource);
            let others = others.filter_map(|name| Some((name, allocatable.get(name).known()?)));
            let grown = allocatable.get(resource).known().map_or(least, |amount| amount.max(least));
            node.allocatable = others.chain([(resource, grown)]).collect();
        }
        index.replace(Arc::new(object));
    }
}
