//! One change to the input.

use std::sync::Arc;

use crate::behavior::scale_down::SAFE_TO_EVICT;
use crate::model::{
    Budget, HOSTNAME, IntOrPercent, Pod, PodTerm, Selector, Setting, Spec, Strategy, Text,
    Toleration, Workload, ZONE,
};
use crate::simulate::{Event, Request};
use crate::{Index, Object, ObjectId, Quantity};

#[derive(Clone, PartialEq)]
pub(super) struct Change {
    pub(super) target: ObjectId,
    pub(super) edit: Edit,
    pub(super) text: String,
}

/// Variants that hold an index name a spread constraint or an affinity term.
#[derive(Clone, PartialEq)]
pub(super) enum Edit {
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
    Tolerate(Text),
    DropTolerations,
    DropNodeSelection,
    DropHostPorts,
    SafeToEvict,
    /// Its pods stop crashing.
    Heal,
    /// Adds this many healthy copies of a node, in its zone or in this one.
    AddNodes(usize, Option<Text>),
    /// Gives every node at least this much of a resource.
    GrowNodes(Text, Quantity),
    Surge(usize),
}

impl Change {
    pub(super) fn make(&self, index: &mut Index, request: &mut Request) {
        match &self.edit {
            Edit::Surge(surge) => request.event = Event::Upgrade { surge: *surge },
            Edit::Remove => drop(index.remove(&self.target)),
            Edit::AddNodes(copies, zone) => {
                copy_node(index, &self.target, *copies, zone.as_deref())
            }
            Edit::GrowNodes(resource, least) => grow_nodes(index, resource, *least),
            Edit::Heal => {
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
            Spec::Budget(budget) => self.edit.budget(budget),
            Spec::Workload(workload) => {
                let before = workload.pod.clone();
                self.edit.workload(workload);
                // As a manifest would be, which is rolled out over the live pods.
                object.stored &= workload.pod == before;
            }
            _ => {}
        }
        index.replace(Arc::new(object));
    }
}

impl Edit {
    fn budget(&self, budget: &mut Budget) {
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

    fn workload(&self, workload: &mut Workload) {
        match self {
            Self::Replicas(replicas) => workload.replicas = Setting::Is(*replicas),
            Self::RolloutMaxUnavailable(most) => {
                workload.update.max_surge = Setting::Is(IntOrPercent::Int(0));
                workload.update.max_unavailable = Setting::Is(IntOrPercent::Int(*most));
            }
            Self::RollingUpdate => workload.update.strategy = Strategy::Rolling,
            _ => self.pod(&mut workload.pod),
        }
    }

    fn pod(&self, pod: &mut Pod) {
        let placement = &mut pod.placement;
        let soften = |term: &mut PodTerm| term.weight = term.weight.or(Some(100));
        let annotate =
            |key, value| [(key, value)].into_iter().chain(pod.annotations.iter()).collect();
        match self {
            Self::PreferAntiAffinity(at) => {
                placement.anti_affinity.get_mut(*at).into_iter().for_each(soften)
            }
            Self::PreferAffinity => placement.affinity.iter_mut().for_each(soften),
            Self::Tolerate(key) => {
                let added = Toleration {
                    key: key.clone(),
                    value: None,
                    effect: Text::default(),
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
                pod.containers
                    .iter_mut()
                    .flat_map(|it| &mut it.ports)
                    .for_each(|port| port.host_port = None);
            }
            Self::SafeToEvict => pod.annotations = annotate(SAFE_TO_EVICT, "true"),
            Self::Heal => pod.annotations = annotate("standin/crashloop", "false"),
            _ => self.spread(pod),
        }
    }

    fn spread(&self, pod: &mut Pod) {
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
            let room = &node.allocatable;
            let others = room.names().filter(|name| *name != resource);
            let others = others.filter_map(|name| Some((name, room.get(name).known()?)));
            let grown = room.get(resource).known().map_or(least, |amount| amount.max(least));
            node.allocatable = others.chain([(resource, grown)]).collect();
        }
        index.replace(Arc::new(object));
    }
}
