//! The cluster autoscaler's verdict on each node, as if it were the only one to go.

use fastrand::Rng;
use foldhash::HashMap;

use super::NodeVerdict;
use super::cluster::{Cluster, PodId, Volumes};
use crate::behavior::scale_down::{
    DrainabilityRules, ON_COMPLETION, OwnerKind, RunningPod, SAFE_TO_EVICT, SCALE_DOWN_DISABLED,
    UnremovableReason,
};
use crate::behavior::scheduler::{NodeId, Snapshot};
use crate::config::simulate::ScaleDown;
use crate::model::{CPU, MEMORY};
use crate::pointer::{PointerBuf, pointer};
use crate::wording::count;
use crate::{Object, Quantity};

/// The labels in which GKE, EKS and AKS put the name of a node's group.
const GROUP_LABELS: [&str; 4] = [
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "kubernetes.azure.com/agentpool",
];
const GPU: &str = "nvidia.com/gpu";
/// The group of a node with no group label, and the key in `minNodes` for groups that are not
/// listed.
const OTHER_GROUPS: &str = "default";

pub(crate) struct Verdict<'a> {
    pub(crate) node: &'a Object,
    pub(crate) utilization: f64,
    pub(crate) underused: bool,
    pub(crate) reason: Option<UnremovableReason>,
    pub(crate) message: String,
    pub(crate) blocking_pod: Option<BlockingPod<'a>>,
}

/// The pod that keeps an underused node from being removed.
pub(crate) struct BlockingPod<'a> {
    pub(crate) name: String,
    pub(crate) owner: &'a Object,
    /// The object with the field to blame: the owner, or a budget.
    pub(crate) source: &'a Object,
    pub(crate) pointer: PointerBuf,
    pub(super) id: PodId,
}

/// Why a node cannot be removed: the reason, its message, and the pod to blame if there is one.
type Unremovable<'a> = (UnremovableReason, String, Option<BlockingPod<'a>>);

struct Autoscaler<'w, 'c, 'a> {
    cluster: &'w Cluster<'c, 'a>,
    settings: &'a ScaleDown,
    rules: DrainabilityRules,
    /// A copy of the cluster's snapshot, in which pods are moved off a node and then moved back.
    /// It lacks the expendable pods.
    snapshot: Snapshot,
    volumes: Volumes<'c, 'a>,
    rng: Rng,
    group_sizes: HashMap<&'w str, u32>,
}

pub(super) fn judge<'a>(cluster: &Cluster<'_, 'a>) -> Vec<Verdict<'a>> {
    let mut autoscaler = Autoscaler {
        cluster,
        settings: &cluster.scenario.context.config.simulate.scale_down,
        rules: DrainabilityRules::of(&cluster.scenario.context),
        snapshot: cluster.snapshot.clone(),
        volumes: cluster.volumes.clone(),
        rng: cluster.rng.clone(),
        group_sizes: HashMap::default(),
    };
    let nodes = 0..cluster.scenario.nodes().len();
    for node in nodes.clone() {
        let group = autoscaler.group(node);
        *autoscaler.group_sizes.entry(group).or_default() += 1;
        for pod in cluster.pods_on_node[node].iter().map(|pod| cluster.pods[*pod]) {
            if pod.is_active() && cluster.scenario.pod_specs[pod.info].is_expendable {
                autoscaler.snapshot.remove_pod(&cluster.scenario.scheduler, pod.info, node);
            }
        }
    }
    nodes.map(|node| autoscaler.verdict(node)).collect()
}

impl<'w, 'a> Autoscaler<'w, '_, 'a> {
    fn verdict(&mut self, id: NodeId) -> Verdict<'a> {
        let (scheduler, node) =
            (&self.cluster.scenario.scheduler, self.cluster.scenario.nodes()[id].node.object);
        let [cpu, memory] = scheduler.utilization(&self.snapshot, id);
        // The autoscaler judges a node that has GPUs by those alone.
        let utilization =
            scheduler.utilization_of(&self.snapshot, id, GPU).unwrap_or(cpu.max(memory));
        let threshold = self.settings.utilization_threshold;
        let underused = utilization <= threshold;
        let unremovable = if node.annotations.get(SCALE_DOWN_DISABLED) == Some("true") {
            Some((
                UnremovableReason::ScaleDownDisabled,
                format!("it is annotated {SCALE_DOWN_DISABLED}"),
                None,
            ))
        } else if underused {
            (self.group_minimum(id))
                .or_else(|| self.pods_on(id).into_iter().find_map(|pod| self.blocker(pod)))
                .or_else(|| self.find_place_for_pods(id))
                .or_else(|| self.cluster_minimum(id))
        } else {
            None
        };
        let (reason, message, blocking_pod) = match unremovable {
            Some((reason, message, blocking_pod)) => (Some(reason), message, blocking_pod),
            None if underused => {
                match self.pods_on(id).into_iter().find(|pod| self.is_awaited(*pod)) {
                    Some(pod) => (
                        None,
                        format!("removable once pod {} ends", self.cluster.pod_name(pod)),
                        None,
                    ),
                    None => (None, "removable".to_owned(), None),
                }
            }
            None => (None, format!("it is used above the threshold of {threshold}"), None),
        };
        Verdict { node, utilization, underused, reason, message, blocking_pod }
    }

    /// The pods on a node that the autoscaler takes into account.
    fn pods_on(&self, node: NodeId) -> Vec<PodId> {
        let cluster = self.cluster;
        let counts = |id: &PodId| {
            let pod = cluster.pods[*id];
            pod.is_active() && !cluster.scenario.pod_specs[pod.info].is_expendable
        };
        cluster.pods_on_node[node].iter().copied().filter(counts).collect()
    }

    /// Whether the autoscaler waits for this pod to end, so that it needs no other place.
    fn is_awaited(&self, id: PodId) -> bool {
        let (scenario, pod) = (self.cluster.scenario, self.cluster.pods[id]);
        self.rules.waits_for(scenario.pod_specs[pod.info].pod)
            && !scenario.owners[pod.owner].is_node_bound()
    }

    fn group(&self, node: NodeId) -> &'w str {
        let node = &self.cluster.scenario.nodes()[node];
        let mut keys = self.settings.node_group_label.as_deref().into_iter().chain(GROUP_LABELS);
        keys.find_map(|key| node.label(key)).unwrap_or(OTHER_GROUPS)
    }

    fn group_minimum(&self, node: NodeId) -> Option<Unremovable<'a>> {
        let (group, minimums) = (self.group(node), &self.settings.min_nodes);
        let fewest = *minimums.get(group).or_else(|| minimums.get(OTHER_GROUPS))?;
        let message = format!("node group {group} is at its minimum of {}", count(fewest, "node"));
        (self.group_sizes[group] <= fewest).then_some((
            UnremovableReason::MinSizeReached,
            message,
            None,
        ))
    }

    fn cluster_minimum(&self, node: NodeId) -> Option<Unremovable<'a>> {
        let limits = [(CPU, self.settings.min_cpu), (MEMORY, self.settings.min_memory)];
        limits.into_iter().find_map(|(resource, least)| {
            let least = least?;
            let others =
                self.cluster.scenario.nodes().iter().enumerate().filter(|(id, _)| *id != node);
            let sizes =
                others.filter_map(|(_, other)| other.node.allocatable.get(resource).known());
            let left = sizes.fold(Quantity::ZERO, |sum, size| sum + size);
            let [left_text, least_text] = [left, least].map(if resource == CPU {
                Quantity::as_cpu
            } else {
                Quantity::as_memory
            });
            let message =
                format!("it would leave {left_text} {resource}, below the minimum of {least_text}");
            (left < least).then_some((UnremovableReason::MinimalResourceLimits, message, None))
        })
    }

    /// Whether the autoscaler would refuse to evict this pod, and why.
    fn blocker(&self, id: PodId) -> Option<Unremovable<'a>> {
        let cluster = self.cluster;
        let pod = cluster.pods[id];
        let owner = &cluster.scenario.owners[pod.owner];
        let budgets = cluster
            .budgets_of(id)
            .iter()
            .map(|budget| (cluster.budget_status(*budget).allowed, *budget));
        let tightest = budgets.min();
        let running = RunningPod {
            pod: cluster.scenario.pod_specs[pod.info].pod,
            namespace: owner.id.namespace(),
            owner: if owner.is_missing {
                OwnerKind::Gone
            } else {
                OwnerKind::of(owner.workload.object)
            },
            disruptions_allowed: tightest.map(|(allowed, _)| allowed),
        };
        let reason = running.blocker(self.rules)?;
        let mut blocking_pod = self.blocking_pod(id);
        let why = match reason {
            UnremovableReason::ControllerNotFound => {
                format!("its controller, {}, does not exist", owner.id)
            }
            UnremovableReason::KubeSystemUnmovable => {
                "it is in kube-system and has no budget".to_owned()
            }
            UnremovableReason::NotSafeToEvict => {
                blocking_pod.pointer =
                    owner.workload.pod_metadata_pointer(pointer!["annotations", SAFE_TO_EVICT]);
                format!("it is annotated {SAFE_TO_EVICT}: \"false\"")
            }
            UnremovableReason::NeverCompletes => {
                blocking_pod.pointer =
                    owner.workload.pod_metadata_pointer(pointer!["annotations", SAFE_TO_EVICT]);
                format!("it is annotated {SAFE_TO_EVICT}: {ON_COMPLETION}, and never ends")
            }
            UnremovableReason::LocalStorage => {
                let (at, volume) = running.local_volumes().next()?;
                blocking_pod.pointer = owner.workload.pod_spec_pointer(pointer!["volumes", at]);
                format!("its volume {} is on the node's disk", volume.name)
            }
            UnremovableReason::NotEnoughBudget => {
                let budget = cluster.scenario.budgets[tightest?.1].budget;
                (blocking_pod.source, blocking_pod.pointer) = (budget.object, pointer!["spec"]);
                format!("{budget} allows no disruption")
            }
            _ => "no ReplicaSet, StatefulSet or Job would replace it".to_owned(),
        };
        Some((reason, format!("pod {} holds it: {why}", blocking_pod.name), Some(blocking_pod)))
    }

    /// Takes the node away and schedules its pods elsewhere, until one finds no place. The snapshot
    /// is then put back as it was.
    fn find_place_for_pods(&mut self, node: NodeId) -> Option<Unremovable<'a>> {
        let (cluster, scheduler) = (self.cluster, &self.cluster.scenario.scheduler);
        let pods = self.pods_on(node);
        let active_pods = || pods.iter().copied();
        let info = |pod: PodId| cluster.pods[pod].info;
        for pod in active_pods() {
            self.snapshot.remove_pod(scheduler, info(pod), node);
        }
        self.snapshot.nodes[node].absent = true;
        for pod in active_pods() {
            self.volumes.remove_user(&cluster.claims_of(pod), node);
        }
        let mut moved = Vec::new();
        let mut stuck = None;
        for pod in active_pods() {
            if cluster.scenario.owners[cluster.pods[pod].owner].is_node_bound()
                || self.is_awaited(pod)
            {
                continue;
            }
            let claims = cluster.claims_of(pod);
            let volumes = |node| self.volumes.filter(&claims, node);
            let Some(place) =
                scheduler.schedule_pod(&mut self.snapshot, info(pod), &volumes, &mut self.rng)
            else {
                stuck = Some(pod);
                break;
            };
            self.snapshot.add_pod(scheduler, info(pod), place);
            self.volumes.add_user(&claims, place);
            moved.push((pod, place));
        }
        let unremovable = stuck.map(|pod| {
            let claims = cluster.claims_of(pod);
            let volumes = |node| self.volumes.filter(&claims, node);
            let fit_error = scheduler.fit_error(&self.snapshot, info(pod), &volumes, None);
            let mut blocking_pod = self.blocking_pod(pod);
            let field =
                fit_error.causes.first().map(|cause| cause.field.clone()).unwrap_or_default();
            blocking_pod.pointer =
                cluster.scenario.owners[cluster.pods[pod].owner].workload.pod_spec_pointer(field);
            let message = format!("pod {} fits on no other node: {fit_error}", blocking_pod.name);
            (UnremovableReason::NoPlaceToMovePods, message, Some(blocking_pod))
        });
        for (pod, place) in moved {
            self.snapshot.remove_pod(scheduler, info(pod), place);
            self.volumes.remove_user(&cluster.claims_of(pod), place);
        }
        self.snapshot.nodes[node].absent = false;
        for pod in active_pods() {
            self.snapshot.add_pod(scheduler, info(pod), node);
            self.volumes.add_user(&cluster.claims_of(pod), node);
        }
        unremovable
    }

    fn blocking_pod(&self, id: PodId) -> BlockingPod<'a> {
        let pod = self.cluster.pods[id];
        let owner = &self.cluster.scenario.owners[pod.owner];
        let object = match pod.source {
            Some(source) if !owner.has_template() => source,
            _ => owner.workload.object,
        };
        let pointer = owner.workload.pod_metadata_pointer("");
        BlockingPod { name: self.cluster.pod_name(id), owner: object, source: object, pointer, id }
    }
}

impl From<&Verdict<'_>> for NodeVerdict {
    fn from(verdict: &Verdict<'_>) -> Self {
        let blocking_pod = verdict.blocking_pod.as_ref();
        Self {
            name: verdict.node.id().name().to_owned(),
            utilization: verdict.utilization,
            removable: verdict.underused && verdict.reason.is_none(),
            reason: verdict.reason.map(UnremovableReason::id),
            pod: blocking_pod.map(|it| format!("{}/{}", it.owner.id().namespace(), it.name)),
            message: verdict.message.clone(),
        }
    }
}
