//! Ties each Pod in the input to the workload that would replace it, so that none is counted twice.

use std::ptr;

use foldhash::{HashMap, HashSet};

use super::OwnerId;
use crate::behavior::budget::Scale;
use crate::behavior::scale_down;
use crate::behavior::scheduler::{NodeId, PodInfoId};
use crate::model::{Details, Of, Phase, StatefulSet, Workload};
use crate::scope::Scope;
use crate::simulate::world::Stage;
use crate::{Context, Kind, Object, ObjectId, View};

/// A workload, a bare pod, or the pods of a controller that is not in the input.
pub(crate) struct Owner<'a> {
    pub(crate) id: &'a ObjectId,
    /// The workload, or else the first of its pods.
    pub(crate) workload: Of<'a, Workload>,
    pub(crate) control: Control<'a>,
    pub(crate) replicas: u32,
    /// What a budget takes as its size.
    pub(crate) scale: Scale,
    /// Its pods name a built-in controller that does not exist.
    pub(crate) is_missing: bool,
    /// The user asked for its pods to crash-loop.
    pub(crate) is_sick: bool,
    /// The oldest first. The last is the template's.
    pub(crate) revisions: Vec<Revision>,
    /// What a rollout brings.
    pub(crate) restart: Option<Revision>,
    pub(crate) residents: Vec<Resident<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Control<'a> {
    /// Nothing replaces its pods.
    None,
    /// Keeps a count of pods, as a ReplicaSet or a Job does.
    Count,
    Deployment,
    StatefulSet(&'a StatefulSet),
    DaemonSet,
}

#[derive(Clone, Copy)]
pub(crate) struct Revision {
    pub(crate) shape: PodInfoId,
    /// The `replicas` of its ReplicaSet.
    pub(crate) wanted: u32,
    pub(crate) crashes: bool,
    /// The template's `nodeName`.
    pub(crate) home: Option<NodeId>,
}

/// A Pod in the input.
pub(crate) struct Resident<'a> {
    pub(crate) pod: Of<'a, Workload>,
    pub(crate) shape: PodInfoId,
    pub(crate) revision: usize,
    pub(crate) node: Option<NodeId>,
    /// For a DaemonSet's pod, the node that it was made for.
    pub(crate) only: Option<NodeId>,
    pub(crate) stage: Stage,
}

pub(super) fn gather(context: Context<'_>) -> Vec<Owner<'_>> {
    let workloads = || context.index.objects().filter_map(|object| object.view::<Workload>());
    let scope = |object| Scope::new(context, object, None);
    // An Argo Rollout or an operator runs its pods through workloads that are in the input too.
    let delegating: HashSet<_> = workloads()
        .filter(|workload| workload.object.kind != Kind::Pod)
        .filter_map(|workload| scope(workload.object).controller_of(workload.object))
        .filter(|parent| parent.object.kind != Kind::Deployment)
        .map(|parent| ptr::from_ref(parent.object))
        .collect();
    let mut owners = Vec::new();
    let mut known = HashMap::<*const Object, OwnerId>::default();
    let mut unseen = HashMap::<&ObjectId, OwnerId>::default();
    for workload in
        workloads().filter(|it| it.status().is_none_or(|it| it.phase != Phase::Finished))
    {
        let scope = scope(workload.object);
        let head = head(&scope, workload);
        let is_pod = workload.object.kind == Kind::Pod;
        if !is_pod && (delegating.contains(&ptr::from_ref(head.object)) || !has_template(head)) {
            continue;
        }
        let add = || {
            owners.push(Owner::new(&scope, head));
            owners.len() - 1
        };
        let owner = match head.object.controller().filter(|_| head.object.kind == Kind::Pod) {
            Some(controller) => *unseen.entry(controller).or_insert_with(add),
            None => *known.entry(head.object).or_insert_with(add),
        };
        if is_pod {
            owners[owner].residents.push(Resident::new(workload));
        }
    }
    owners.iter_mut().for_each(|owner| owner.count_residents(context));
    owners
}

/// The workload that stands for this one: a ReplicaSet's Deployment, a pod's controller, or itself.
fn head<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Of<'a, Workload> {
    let is_pod = workload.object.kind == Kind::Pod;
    let parent =
        scope.controller_of(workload.object).filter(|parent| is_pod && has_template(*parent));
    let parent = parent.unwrap_or(workload);
    let deployment = scope.controller_of(parent.object);
    deployment.filter(|it| it.object.kind == Kind::Deployment).unwrap_or(parent)
}

fn has_template(workload: Of<'_, Workload>) -> bool {
    !workload.pod.containers.is_empty() && workload.object.kind != Kind::CronJob
}

impl<'a> Owner<'a> {
    fn new(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Self {
        let object = workload.object;
        let controller = object.controller().filter(|_| object.kind == Kind::Pod);
        let controller_view = controller.and_then(builtin_kind).map(|kind| scope.view(kind));
        let is_node_bound = scale_down::Owner::of(object) == scale_down::Owner::NodeBound;
        let control = match (object.kind, &workload.spec.details) {
            (Kind::Pod, _) if controller.is_none() || is_node_bound => Control::None,
            (Kind::Pod, _) if controller_view == Some(View::Complete) => Control::None,
            (Kind::Deployment | Kind::DeploymentConfig, _) => Control::Deployment,
            (Kind::DaemonSet, _) => Control::DaemonSet,
            (_, Details::StatefulSet(details)) => Control::StatefulSet(details),
            _ => Control::Count,
        };
        // A live workload has the count that its autoscaler last chose.
        let current =
            workload.replicas.known().filter(|_| object.stored && object.kind != Kind::Job);
        Self {
            id: controller.unwrap_or(object.id()),
            workload,
            control,
            replicas: current.or_else(|| scope.replicas(workload).lowest).unwrap_or(1),
            scale: Scale::of(object),
            // Pods copied from a cluster often come without their controllers.
            is_missing: controller_view == Some(View::Complete)
                || (controller_view == Some(View::Partial) && !object.stored),
            is_sick: false,
            revisions: Vec::new(),
            restart: None,
            residents: Vec::new(),
        }
    }

    /// Takes the count from the pods where no field gives today's.
    fn count_residents(&mut self, context: Context<'a>) {
        let object = self.workload.object;
        let running = self.residents.iter().filter(|it| !it.pod.object.terminating).count() as u32;
        let sees_all_pods = object.stored && context.views.of(Kind::Pod) == View::Complete;
        let has_no_count = object.kind == Kind::Pod
            || (sees_all_pods && matches!(object.kind, Kind::Job | Kind::CustomWorkload));
        let is_scaled_up = !object.stored && running > self.replicas && self.is_autoscaled(context);
        if has_no_count || is_scaled_up {
            self.replicas = running;
        }
    }

    pub(crate) fn is_autoscaled(&self, context: Context<'a>) -> bool {
        Scope::new(context, self.workload.object, None).autoscaler_of(self.workload).is_some()
    }

    /// Whether it is a workload with a template, as opposed to one or more Pods.
    pub(crate) fn has_template(&self) -> bool {
        self.workload.object.kind != Kind::Pod
    }

    pub(crate) fn rolls(&self) -> bool {
        !matches!(self.control, Control::None | Control::Count)
    }

    /// DaemonSet and mirror pods, which a drain leaves alone.
    pub(crate) fn is_node_bound(&self) -> bool {
        scale_down::Owner::of(self.workload.object) == scale_down::Owner::NodeBound
    }

    pub(super) fn most_pods(&self, nodes: usize) -> usize {
        let wanted =
            if matches!(self.control, Control::DaemonSet) { nodes } else { self.replicas as usize };
        wanted.max(self.residents.len())
    }
}

fn builtin_kind(id: &ObjectId) -> Option<Kind> {
    use Kind::{DaemonSet, Job, ReplicaSet, ReplicationController, StatefulSet};
    let group = id.api_version().split_once('/').map_or("", |(group, _)| group);
    Some(Kind::of(group, id.kind())).filter(|kind| {
        [ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job].contains(kind)
    })
}

impl<'a> Resident<'a> {
    fn new(pod: Of<'a, Workload>) -> Self {
        Self { pod, shape: 0, revision: 0, node: None, only: None, stage: Stage::Queued }
    }
}
