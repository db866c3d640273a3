//! One change to the input.

use std::sync::Arc;

use seaworthy_document::Document;
use serde_json::json;

use crate::behavior::scale_down::SAFE_TO_EVICT;
use crate::model::{
    Budget, CompactString, HOSTNAME, IntOrPercent, Pod, PodTerm, ResourceList, Selector, Setting,
    Spec, Spread, Strategy, Toleration, UNHEALTHY, Workload, ZONE, kind_info,
};
use crate::simulate::field_ref::Statement;
use crate::simulate::{Event, Request};
use crate::{Config, Index, Kind, Object, ObjectId, Quantity};

#[derive(Clone)]
pub(crate) struct Change {
    pub(super) target: ObjectId,
    pub(super) kind: ChangeKind,
    /// What the report says about it.
    pub(crate) statement: Statement,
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
    /// A rolling update that starts a new pod before it stops an old one.
    SurgeFirst,
    Resume,
    LiftGates,
    DefaultScheduler,
    /// A budget that lets one of the workload's pods go at a time.
    AddBudget,
    /// A hard spread constraint with this topology key.
    SpreadOver(&'static str),
    /// An object with only a name, for the workload's pods to refer to.
    Create(Kind, CompactString),
    RaiseQuota(CompactString, Quantity),
    ReplicateVolumes,
}

impl Change {
    pub(crate) fn apply(&self, index: &mut Index, request: &mut Request) {
        match &self.kind {
            ChangeKind::Surge(surge) => request.event = Event::Upgrade { surge: *surge },
            ChangeKind::Remove => drop(index.remove(&self.target)),
            ChangeKind::AddNodes(copies, zone) => {
                copy_node(index, &self.target, *copies, zone.as_deref())
            }
            ChangeKind::GrowNodes(resource, least) => grow_nodes(index, resource, *least),
            ChangeKind::ReplicateVolumes => request.replicated.push(self.target.clone()),
            ChangeKind::Create(kind, name) => {
                if let Some(object) = new_object(*kind, self.target.namespace(), name) {
                    index.replace(Arc::new(object));
                }
            }
            ChangeKind::AddBudget => add_budget(index, &self.target),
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
            Spec::Autoscaler(autoscaler) => {
                let ChangeKind::Replicas(least) = self.kind else { return };
                autoscaler.min_replicas = Setting::Is(least);
                // A live workload has the count that its autoscaler chose, so that follows too.
                let is_target = |it: &&Arc<Object>| {
                    it.id().namespace() == self.target.namespace() && autoscaler.target.is(it.id())
                };
                let target = index.objects().find(is_target).map(|it| it.scaled_to(least));
                if let Some(scaled) = target {
                    index.replace(Arc::new(scaled));
                }
            }
            Spec::ResourceQuota(quota) => {
                if let ChangeKind::RaiseQuota(name, least) = &self.kind {
                    quota.hard = raised(&quota.hard, name, *least);
                }
            }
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
            Self::SurgeFirst => {
                workload.update.strategy = Strategy::Rolling;
                workload.update.max_surge = Setting::Is(IntOrPercent::Int(1));
                workload.update.max_unavailable = Setting::Is(IntOrPercent::Int(0));
            }
            Self::Resume => workload.update.paused = false,
            Self::SpreadOver(key) => {
                let added = Spread {
                    max_skew: Setting::Is(1),
                    topology_key: (*key).into(),
                    is_hard: true,
                    selector: workload.selector.clone(),
                    min_domains: Setting::Unset,
                    honors_node_affinity: true,
                    honors_taints: true,
                    match_label_keys: Box::default(),
                };
                let spread = &mut workload.pod.placement.spread;
                *spread = spread.iter().cloned().chain([added]).collect();
            }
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
            Self::LiftGates => placement.is_gated = false,
            Self::DefaultScheduler => placement.scheduler = CompactString::default(),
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
            node.allocatable = raised(&node.allocatable, resource, least);
        }
        index.replace(Arc::new(object));
    }
}

fn raised(list: &ResourceList, resource: &str, least: Quantity) -> ResourceList {
    let others = list.names().filter(|name| *name != resource);
    let others = others.filter_map(|name| Some((name, list.get(name).known()?)));
    let grown = list.get(resource).known().map_or(least, |amount| amount.max(least));
    others.chain([(resource, grown)]).collect()
}

fn new_object(kind: Kind, namespace: &str, name: &str) -> Option<Object> {
    let metadata = json!({"name": name, "namespace": namespace});
    let manifest = json!({"apiVersion": kind_info(kind)?.api_version(), "kind": kind.name(), "metadata": metadata});
    Object::read(Document::from_json(&manifest).root(), &Config::default()).object
}

fn add_budget(index: &mut Index, target: &ObjectId) {
    let workload = index.get(target).and_then(|object| object.downcast::<Workload>());
    let selector = workload.and_then(|workload| workload.selector.clone());
    // No real name has a slash, so this one replaces nothing.
    let name = format!("{}/{}", target.kind(), target.name());
    let Some(mut object) = new_object(Kind::PodDisruptionBudget, target.namespace(), &name) else {
        return;
    };
    if let Spec::Budget(budget) = &mut object.spec {
        budget.selector = selector;
        ChangeKind::MaxUnavailable(1).apply_to_budget(budget);
    }
    index.insert(Arc::new(object));
}
