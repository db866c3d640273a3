//! The cluster autoscaler's verdict on each node, as if it were the only one to go.

use fastrand::Rng;
use foldhash::HashMap;

use super::NodeVerdict;
use super::world::{PodId, World};
use crate::behavior::scale_down::{Occupant, Owner, Reason, SAFE_TO_EVICT, SCALE_DOWN_DISABLED};
use crate::behavior::scheduler::{NodeId, Snapshot};
use crate::config::simulate::{Flavor, ScaleDown};
use crate::model::{CPU, MEMORY};
use crate::pointer::escape;
use crate::wording::count;
use crate::{Object, Quantity};

const GROUP_LABELS: [&str; 4] = [
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "kubernetes.azure.com/agentpool",
];
const GPU: &str = "nvidia.com/gpu";
const OTHER_GROUPS: &str = "default";

pub(crate) struct Verdict<'a> {
    pub(crate) node: &'a Object,
    pub(crate) utilization: f64,
    pub(crate) underused: bool,
    pub(crate) reason: Option<Reason>,
    pub(crate) message: String,
    pub(crate) holder: Option<Holder<'a>>,
}

/// The pod that keeps an underused node.
pub(crate) struct Holder<'a> {
    pub(crate) pod: String,
    pub(crate) owner: &'a Object,
    /// The object with the field to blame: the owner, or a budget.
    pub(crate) source: &'a Object,
    pub(crate) pointer: String,
    pub(super) id: PodId,
}

type Objection<'a> = (Reason, String, Option<Holder<'a>>);

struct Autoscaler<'w, 'c, 'a> {
    world: &'w World<'c, 'a>,
    settings: &'a ScaleDown,
    /// Pods are moved about in this copy, and moved back.
    sketch: Snapshot,
    rng: Rng,
    group_sizes: HashMap<&'w str, u32>,
}

pub(super) fn judge<'a>(world: &World<'_, 'a>) -> Vec<Verdict<'a>> {
    let mut autoscaler = Autoscaler {
        world,
        settings: &world.cast.context.config.simulate.scale_down,
        sketch: world.snapshot.clone(),
        rng: world.rng.clone(),
        group_sizes: HashMap::default(),
    };
    let nodes = 0..world.cast.nodes().len();
    for node in nodes.clone() {
        let group = autoscaler.group(node);
        *autoscaler.group_sizes.entry(group).or_default() += 1;
    }
    nodes.map(|node| autoscaler.verdict(node)).collect()
}

impl<'w, 'a> Autoscaler<'w, '_, 'a> {
    fn verdict(&mut self, id: NodeId) -> Verdict<'a> {
        let (scheduler, node) =
            (&self.world.cast.scheduler, self.world.cast.nodes()[id].node.object);
        let [cpu, memory] = scheduler.utilization(&self.sketch, id);
        let utilization =
            scheduler.utilization_of(&self.sketch, id, GPU).unwrap_or(cpu.max(memory));
        let threshold = self.settings.utilization_threshold;
        let underused = utilization <= threshold;
        let objection = if node.annotations.get(SCALE_DOWN_DISABLED) == Some("true") {
            Some((
                Reason::ScaleDownDisabled,
                format!("it is annotated {SCALE_DOWN_DISABLED}"),
                None,
            ))
        } else if underused {
            (self.group_minimum(id))
                .or_else(|| self.world.on_node[id].iter().find_map(|pod| self.blocker(*pod)))
                .or_else(|| self.homeless(id))
                .or_else(|| self.cluster_minimum(id))
        } else {
            None
        };
        let (reason, message, holder) = match objection {
            Some((reason, message, holder)) => (Some(reason), message, holder),
            None if underused => (None, "removable".to_owned(), None),
            None => (None, format!("it is used above the threshold of {threshold}"), None),
        };
        Verdict { node, utilization, underused, reason, message, holder }
    }

    fn group(&self, node: NodeId) -> &'w str {
        let node = &self.world.cast.nodes()[node];
        let mut keys = self.settings.node_group_label.as_deref().into_iter().chain(GROUP_LABELS);
        keys.find_map(|key| node.label(key)).unwrap_or(OTHER_GROUPS)
    }

    fn group_minimum(&self, node: NodeId) -> Option<Objection<'a>> {
        let (group, minimums) = (self.group(node), &self.settings.min_nodes);
        let fewest = *minimums.get(group).or_else(|| minimums.get(OTHER_GROUPS))?;
        let message = format!("node group {group} is at its minimum of {}", count(fewest, "node"));
        (self.group_sizes[group] <= fewest).then_some((Reason::MinSizeReached, message, None))
    }

    fn cluster_minimum(&self, node: NodeId) -> Option<Objection<'a>> {
        let limits = [(CPU, self.settings.min_cpu), (MEMORY, self.settings.min_memory)];
        limits.into_iter().find_map(|(resource, least)| {
            let least = least?;
            let others = self.world.cast.nodes().iter().enumerate().filter(|(id, _)| *id != node);
            let sizes =
                others.filter_map(|(_, machine)| machine.node.allocatable.get(resource).known());
            let left = sizes.fold(Quantity::ZERO, |sum, size| sum + size);
            let [left_text, least_text] = [left, least].map(if resource == CPU {
                Quantity::as_cpu
            } else {
                Quantity::as_memory
            });
            let message =
                format!("it would leave {left_text} {resource}, below the minimum of {least_text}");
            (left < least).then_some((Reason::MinimalResourceLimits, message, None))
        })
    }

    fn blocker(&self, id: PodId) -> Option<Objection<'a>> {
        let world = self.world;
        let pod = Some(world.pods[id]).filter(|pod| pod.is_active())?;
        let owner = &world.cast.owners[pod.owner];
        let budgets = world
            .budgets_of(id)
            .iter()
            .map(|budget| (world.budget_status(*budget).allowed, *budget));
        let tightest = budgets.min();
        let occupant = Occupant {
            pod: world.cast.shapes[pod.shape].pod,
            namespace: owner.id.namespace(),
            owner: if owner.is_missing { Owner::Gone } else { Owner::of(owner.workload.object) },
            disruptions_allowed: tightest.map(|(allowed, _)| allowed),
        };
        let reason = occupant.blocker(self.settings.flavor == Flavor::Upstream)?;
        let mut holder = self.holder(id);
        let why = match reason {
            Reason::ControllerNotFound => format!("its controller, {}, does not exist", owner.id),
            Reason::KubeSystemUnmovable => "it is in kube-system and has no budget".to_owned(),
            Reason::NotSafeToEvict => {
                holder.pointer =
                    owner.workload.pod_metadata(&format!("/annotations/{}", escape(SAFE_TO_EVICT)));
                format!("it is annotated {SAFE_TO_EVICT}: \"false\"")
            }
            Reason::LocalStorage => {
                let (at, volume) = occupant.local_volumes().next()?;
                holder.pointer = owner.workload.pod_field(&format!("/volumes/{at}"));
                format!("its volume {} is on the node's disk", volume.name)
            }
            Reason::NotEnoughBudget => {
                let budget = world.cast.budgets[tightest?.1].budget;
                (holder.source, holder.pointer) = (budget.object, "/spec".to_owned());
                format!("{budget} allows no disruption")
            }
            _ => "no ReplicaSet, StatefulSet or Job would replace it".to_owned(),
        };
        Some((reason, format!("pod {} holds it: {why}", holder.pod), Some(holder)))
    }

    /// The first of the node's pods for which the other nodes have no place.
    fn homeless(&mut self, node: NodeId) -> Option<Objection<'a>> {
        let (world, scheduler) = (self.world, &self.world.cast.scheduler);
        let residents =
            || world.on_node[node].iter().copied().filter(|pod| world.pods[*pod].is_active());
        let shape = |pod: PodId| world.pods[pod].shape;
        residents().for_each(|pod| self.sketch.remove_pod(scheduler, shape(pod), node));
        self.sketch.nodes[node].absent = true;
        let mut moved = Vec::new();
        let mut movable =
            residents().filter(|pod| !world.cast.owners[world.pods[*pod].owner].is_node_bound());
        let stuck = movable.find(|pod| {
            let place = scheduler.schedule_pod(&mut self.sketch, shape(*pod), &mut self.rng);
            moved.extend(place.map(|place| (shape(*pod), place)));
            place.inspect(|place| self.sketch.add_pod(scheduler, shape(*pod), *place)).is_none()
        });
        let objection = stuck.map(|pod| {
            let fit_error = scheduler.fit_error(&self.sketch, shape(pod), None);
            let mut holder = self.holder(pod);
            let field = fit_error.causes.first().map_or("", |cause| &cause.field);
            holder.pointer = world.cast.owners[world.pods[pod].owner].workload.pod_field(field);
            let message = format!("pod {} fits on no other node: {fit_error}", holder.pod);
            (Reason::NoPlaceToMovePods, message, Some(holder))
        });
        moved
            .into_iter()
            .for_each(|(shape, place)| self.sketch.remove_pod(scheduler, shape, place));
        self.sketch.nodes[node].absent = false;
        residents().for_each(|pod| self.sketch.add_pod(scheduler, shape(pod), node));
        objection
    }

    fn holder(&self, id: PodId) -> Holder<'a> {
        let pod = self.world.pods[id];
        let owner = &self.world.cast.owners[pod.owner];
        let object = pod.source.filter(|_| !owner.has_template()).unwrap_or(owner.workload.object);
        let pointer = owner.workload.pod_metadata("");
        Holder { pod: self.world.pod_name(id), owner: object, source: object, pointer, id }
    }
}

impl From<&Verdict<'_>> for NodeVerdict {
    fn from(verdict: &Verdict<'_>) -> Self {
        let holder = verdict.holder.as_ref();
        Self {
            name: verdict.node.id().name().to_owned(),
            utilization: verdict.utilization,
            removable: verdict.underused && verdict.reason.is_none(),
            reason: verdict.reason.map(Reason::id),
            pod: holder.map(|it| format!("{}/{}", it.owner.id().namespace(), it.pod)),
            message: verdict.message.clone(),
        }
    }
}
