//! Ties each Pod in the input to the workload that would replace it, so that none is counted twice.

use std::ptr;

use foldhash::{HashMap, HashSet};

use super::{ClaimId, OwnerId, PodState};
use crate::behavior::admission::AdmittedPod;
use crate::behavior::budget::Scale;
use crate::behavior::node_fit::NodeFit;
use crate::behavior::replicas::Replicas;
use crate::behavior::scale_down;
use crate::behavior::scheduler::{NodeId, PodInfoId};
use crate::model::{Details, Of, Phase, StatefulSet, Strategy, Workload};
use crate::pointer::{PointerBuf, pointer};
use crate::scope::Scope;
use crate::{Context, Kind, Object, ObjectId, View};

/// A workload, a bare pod, or the pods of a controller that is not in the input.
pub(crate) struct Owner<'a> {
    pub(crate) id: &'a ObjectId,
    /// The workload. If the input has only its pods, this is the first of them.
    pub(crate) workload: Of<'a, Workload>,
    pub(crate) controller: Controller<'a>,
    pub(crate) replicas: u32,
    /// Whether a budget can learn the replica count from it.
    pub(crate) scale: Scale,
    /// Whether its pods name a built-in controller that does not exist.
    pub(crate) is_missing: bool,
    /// Whether the request asks for its pods to crash-loop.
    pub(crate) is_unhealthy: bool,
    /// The oldest comes first, and the last is made from the current template.
    pub(crate) revisions: Vec<Revision>,
    /// The revision that the event adds, if the event is a rollout of this workload.
    pub(crate) restart: Option<Revision>,
    pub(crate) input_pods: Vec<InputPod<'a>>,
    /// For a DaemonSet with a RuntimeClass. Its controller chooses nodes by the template alone, so
    /// it makes pods even for nodes that the class then rules out.
    pub(crate) template_fit: Option<NodeFit<'a>>,
    /// For a StatefulSet, the claims that its templates give each pod, from the first ordinal on.
    pub(super) ordinal_claims: Vec<Vec<ClaimId>>,
}

/// The controller that replaces an owner's pods.
#[derive(Clone, Copy)]
pub(crate) enum Controller<'a> {
    /// Nothing replaces its pods.
    None,
    /// It only keeps a number of pods running, as a ReplicaSet or a Job does.
    Replicas,
    Deployment,
    StatefulSet(&'a StatefulSet),
    DaemonSet,
}

/// One version of an owner's pod template. For a Deployment, this is one ReplicaSet.
#[derive(Clone, Copy)]
pub(crate) struct Revision {
    pub(crate) info: PodInfoId,
    /// The `replicas` of its ReplicaSet.
    pub(crate) wanted: u32,
    /// Whether its pods crash-loop, and so never become ready.
    pub(crate) crashes: bool,
    /// The node that the template names in `nodeName`.
    pub(crate) named_node: Option<NodeId>,
}

/// A Pod in the input.
pub(crate) struct InputPod<'a> {
    pub(crate) pod: Of<'a, Workload>,
    pub(crate) info: PodInfoId,
    pub(crate) revision: usize,
    pub(crate) node: Option<NodeId>,
    /// For a DaemonSet's pod, the node that it was made for.
    pub(crate) target_node: Option<NodeId>,
    pub(crate) state: PodState,
}

/// The owners in the order of the input, each with its Pods. Their revisions are filled in later.
pub(super) fn find_all(context: Context<'_>) -> Vec<Owner<'_>> {
    let workloads = || context.index.objects().filter_map(|object| object.downcast::<Workload>());
    let scope = |object| Scope::new(context, object, None);
    // An Argo Rollout or an operator runs its pods through child workloads. When those are in the
    // input too, only the children are simulated, or else the pods would be counted twice.
    let delegating: HashSet<_> = workloads()
        .filter(|workload| workload.object.kind != Kind::Pod)
        .filter_map(|workload| scope(workload.object).controller_of(workload.object))
        .filter(|parent| parent.object.kind != Kind::Deployment)
        .map(|parent| ptr::from_ref(parent.object))
        .collect();
    let mut owners = Vec::new();
    let mut by_workload = HashMap::<*const Object, OwnerId>::default();
    let mut by_absent_controller = HashMap::<&ObjectId, OwnerId>::default();
    for workload in
        workloads().filter(|it| it.status().is_none_or(|it| it.phase != Phase::Finished))
    {
        let scope = scope(workload.object);
        let top = top_workload(&scope, workload);
        let is_pod = workload.object.kind == Kind::Pod;
        if !is_pod && (delegating.contains(&ptr::from_ref(top.object)) || !has_template(top)) {
            continue;
        }
        let add = || {
            owners.push(Owner::new(&scope, top));
            owners.len() - 1
        };
        let owner = match pod_controller(top.object) {
            Some(controller) => *by_absent_controller.entry(controller).or_insert_with(add),
            None => *by_workload.entry(top.object).or_insert_with(add),
        };
        if is_pod {
            owners[owner].input_pods.push(InputPod::new(workload));
        }
    }
    for owner in &mut owners {
        owner.count_replicas_from_pods(context);
    }
    owners
}

/// The workload that stands for this one: a ReplicaSet's Deployment, a pod's controller, or itself.
fn top_workload<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Of<'a, Workload> {
    let is_pod = workload.object.kind == Kind::Pod;
    let parent =
        scope.controller_of(workload.object).filter(|parent| is_pod && has_template(*parent));
    let parent = parent.unwrap_or(workload);
    let deployment = scope.controller_of(parent.object);
    deployment.filter(|it| it.object.kind == Kind::Deployment).unwrap_or(parent)
}

/// The controller that a Pod names. Any other kind of object gives `None`.
fn pod_controller(object: &Object) -> Option<&ObjectId> {
    if object.kind == Kind::Pod { object.controller() } else { None }
}

/// Whether the workload makes pods itself. A CronJob only makes Jobs.
fn has_template(workload: Of<'_, Workload>) -> bool {
    !workload.pod.containers.is_empty() && workload.object.kind != Kind::CronJob
}

impl<'a> Owner<'a> {
    fn new(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Self {
        let object = workload.object;
        let named_controller = pod_controller(object);
        let controller_view = named_controller.and_then(builtin_kind).map(|kind| scope.view(kind));
        let is_node_bound = scale_down::OwnerKind::of(object) == scale_down::OwnerKind::NodeBound;
        let controller = match (object.kind, &workload.spec.details) {
            (Kind::Pod, _) if named_controller.is_none() || is_node_bound => Controller::None,
            // Every controller of that kind is in view, so the one that the pod names is gone.
            (Kind::Pod, _) if controller_view == Some(View::Complete) => Controller::None,
            (Kind::Deployment | Kind::DeploymentConfig, _) => Controller::Deployment,
            (Kind::DaemonSet, _) => Controller::DaemonSet,
            (_, Details::StatefulSet(details)) => Controller::StatefulSet(details),
            _ => Controller::Replicas,
        };
        // A live workload has the count that its autoscaler last chose.
        let is_live = object.stored && object.kind != Kind::Job;
        let current = if is_live { workload.replicas.known() } else { None };
        Self {
            id: named_controller.unwrap_or(object.id()),
            workload,
            controller,
            replicas: current.or_else(|| Replicas::of(scope, workload).lowest).unwrap_or(1),
            scale: Scale::of(object),
            // Pods copied from a cluster often come without their controllers, so for those only a
            // complete view shows that the controller is missing.
            is_missing: controller_view == Some(View::Complete)
                || (controller_view == Some(View::Partial) && !object.stored),
            is_unhealthy: false,
            revisions: Vec::new(),
            restart: None,
            input_pods: Vec::new(),
            ordinal_claims: Vec::new(),
            template_fit: (object.kind == Kind::DaemonSet
                && !workload.pod.placement.runtime_class.is_empty())
            .then(|| AdmittedPod::as_written(workload).node_fit()),
        }
    }

    /// Takes the replica count from the running pods where no field tells it: for bare pods, for
    /// live Jobs and custom workloads, and for a manifest whose autoscaler has added pods.
    fn count_replicas_from_pods(&mut self, context: Context<'a>) {
        let object = self.workload.object;
        let running = self.input_pods.iter().filter(|it| !it.pod.object.terminating).count() as u32;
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

    /// The field that sets how few pods it runs: its autoscaler's minimum, or else its own count.
    pub(crate) fn replicas_field(&self, context: Context<'a>) -> (&'a Object, PointerBuf) {
        match Scope::new(context, self.workload.object, None).autoscaler_of(self.workload) {
            Some(autoscaler) => (autoscaler.object, pointer!["spec", autoscaler.min_field]),
            None => (self.workload.object, self.workload.replicas_pointer().to_buf()),
        }
    }

    pub(crate) fn admitted_pod(&self, context: Context<'a>) -> AdmittedPod<'a> {
        AdmittedPod::of(&Scope::new(context, self.workload.object, None), self.workload)
    }

    /// Whether it is a workload with a template, as opposed to one or more Pods.
    pub(crate) fn has_template(&self) -> bool {
        self.workload.object.kind != Kind::Pod
    }

    /// Whether `kubectl rollout restart` applies to it.
    pub(crate) fn can_roll_out(&self) -> bool {
        !matches!(self.controller, Controller::None | Controller::Replicas)
    }

    /// Whether a rollout is an ordinary event for it. `OnDelete` is a choice to have none.
    pub(crate) fn is_restartable(&self) -> bool {
        self.can_roll_out() && self.workload.update.strategy != Strategy::OnDelete
    }

    /// As the command line takes it.
    pub(crate) fn full_name(&self) -> String {
        format!("{}/{}/{}", self.id.namespace(), self.id.kind().to_lowercase(), self.id.name())
    }

    /// Whether its pods are DaemonSet or mirror pods, which a drain leaves alone.
    pub(crate) fn is_node_bound(&self) -> bool {
        scale_down::OwnerKind::of(self.workload.object) == scale_down::OwnerKind::NodeBound
    }

    pub(crate) fn claims_of_ordinal(&self, ordinal: u32) -> &[ClaimId] {
        let Controller::StatefulSet(details) = self.controller else { return &[] };
        let at = ordinal.checked_sub(details.first_ordinal);
        at.and_then(|at| self.ordinal_claims.get(at as usize)).map_or(&[], Vec::as_slice)
    }

    /// Whether it is the manifest of a bare Pod, which does not exist until it is applied.
    pub(crate) fn is_new_pod(&self) -> bool {
        let object = self.workload.object;
        self.workload.status().is_some_and(|status| status.phase == Phase::Unreported)
            && !(object.stored || object.terminating || object.controller().is_some())
    }

    /// Whether it is a paused Deployment that has never run, and so has no ReplicaSet.
    pub(crate) fn starts_paused(&self) -> bool {
        self.workload.update.paused && self.input_pods.is_empty()
    }

    pub(super) fn most_pods(&self, nodes: usize) -> usize {
        let wanted = if matches!(self.controller, Controller::DaemonSet) {
            nodes
        } else {
            self.replicas as usize
        };
        wanted.max(self.input_pods.len())
    }
}

fn builtin_kind(id: &ObjectId) -> Option<Kind> {
    use Kind::{DaemonSet, Job, ReplicaSet, ReplicationController, StatefulSet};
    let group = id.api_version().split_once('/').map_or("", |(group, _)| group);
    Some(Kind::of(group, id.kind())).filter(|kind| {
        [ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job].contains(kind)
    })
}

impl<'a> InputPod<'a> {
    fn new(pod: Of<'a, Workload>) -> Self {
        Self {
            pod,
            info: 0,
            revision: 0,
            node: None,
            target_node: None,
            state: PodState::Unscheduled,
        }
    }
}
