//! The changes that bear on what is stuck in a run.

use std::collections::BTreeSet;

use super::change::{Change, Edit};
use crate::behavior::budget::{Demand, Eviction};
use crate::behavior::scale_down::{self, SAFE_TO_EVICT};
use crate::behavior::scheduler::{Cause, NodeId, Reason};
use crate::model::{MAX_UNAVAILABLE, MEMORY, MIN_AVAILABLE, Setting, Strategy};
use crate::simulate::Outcome;
use crate::simulate::cast::{BudgetId, Control, OwnerId, Plot};
use crate::simulate::events::Run;
use crate::simulate::narrate::field;
use crate::simulate::world::{PodId, Stage, World};
use crate::wording::count;
use crate::{Object, Quantity};

/// Only so many stuck workloads are looked at in one step of the search.
const MOST_CULPRITS: usize = 3;

/// How much a change gives up or costs.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
enum Size {
    /// One setting, with the intent kept.
    Setting,
    /// A guarantee is loosened.
    Loosening,
    /// More pods or nodes.
    Capacity,
    /// A guarantee, or some of the workload, is given up.
    Sacrifice,
}

struct Candidates<'w, 'c, 'a> {
    world: &'w World<'c, 'a>,
    found: Vec<(Size, Change)>,
}

/// The smallest first.
pub(super) fn list(run: &Run<'_, '_>) -> Vec<Change> {
    let world = &run.after;
    let mut candidates = Candidates { world, found: Vec::new() };
    if let (Plot::Rollout(owner), Outcome::Stalls) = (&world.cast.plot, run.outcome) {
        candidates.for_rollout(*owner);
    }
    for pods in world.alike(world.pending()).iter().take(MOST_CULPRITS) {
        candidates.for_pending(pods);
    }
    for pods in world.alike(run.refused.clone()).iter().take(MOST_CULPRITS) {
        candidates.for_refused(pods[0]);
    }
    let held =
        run.verdicts.iter().filter_map(|verdict| verdict.reason.zip(verdict.holder.as_ref()));
    for (reason, holder) in held.take(MOST_CULPRITS) {
        candidates.for_held_node(reason, holder.id, holder.owner);
    }
    candidates.found.sort_by_key(|(size, _)| *size);
    candidates.found.into_iter().map(|(_, change)| change).collect()
}

impl Candidates<'_, '_, '_> {
    fn add(&mut self, size: Size, object: &Object, edit: Edit, text: String) {
        let change = Change { target: object.id().clone(), edit, text };
        if self.found.iter().all(|(_, known)| *known != change) {
            self.found.push((size, change));
        }
    }

    fn edit(&mut self, size: Size, object: &Object, pointer: &str, edit: Edit, advice: &str) {
        self.add(size, object, edit, format!("{}: {advice}", field(object, pointer)));
    }

    /// `pointer` is from the pod's spec.
    fn edit_pod(&mut self, size: Size, owner: OwnerId, pointer: &str, edit: Edit, advice: &str) {
        let workload = self.world.cast.owners[owner].workload;
        self.edit(size, workload.object, &workload.pod_field(pointer), edit, advice);
    }

    fn for_rollout(&mut self, id: OwnerId) {
        let owner = &self.world.cast.owners[id];
        let object = owner.workload.object;
        let strategy = if matches!(owner.control, Control::Deployment) {
            "strategy"
        } else {
            "updateStrategy"
        };
        if owner.workload.update.strategy == Strategy::OnDelete {
            self.edit(
                Size::Setting,
                object,
                "/spec/updateStrategy",
                Edit::RollingUpdate,
                "set type: RollingUpdate",
            );
        } else if !matches!(owner.control, Control::StatefulSet(_)) {
            let (pointer, advice) = (
                format!("/spec/{strategy}/rollingUpdate"),
                "set maxSurge: 0 and maxUnavailable: 1",
            );
            self.edit(Size::Setting, object, &pointer, Edit::RolloutMaxUnavailable(1), advice);
        }
        self.heal(id);
    }

    fn heal(&mut self, id: OwnerId) {
        let owner = &self.world.cast.owners[id];
        if owner.revisions.iter().any(|revision| revision.crashes) {
            let text = format!("{}: stop its pods from crashing", owner.id);
            self.add(Size::Loosening, owner.workload.object, Edit::Heal, text);
        }
    }

    fn for_refused(&mut self, pod: PodId) {
        let world = self.world;
        if world.eviction(pod) != Eviction::SeveralBudgets {
            return self.for_budget(world.budgets_of(pod)[0], pod);
        }
        for budget in world.budgets_of(pod).iter().rev().map(|id| world.cast.budgets[*id].budget) {
            self.add(
                Size::Setting,
                budget.object,
                Edit::Remove,
                format!("remove {budget}, which overlaps another"),
            );
        }
    }

    fn for_budget(&mut self, id: BudgetId, pod: PodId) {
        let (world, guard) = (self.world, &self.world.cast.budgets[id]);
        let (object, status) = (guard.budget.object, world.budget_status(id));
        if !world.pods[pod].is_ready() && guard.budget.always_allow != Setting::Is(true) {
            let advice = "set unhealthyPodEvictionPolicy: AlwaysAllow";
            self.edit(Size::Setting, object, "/spec", Edit::AlwaysAllow, advice);
        }
        let set = |key: &str, amount: u32| match guard.demand {
            Demand::MinAvailable(_) if key != MIN_AVAILABLE => {
                format!("replace {MIN_AVAILABLE} with {key}: {amount}")
            }
            Demand::MaxUnavailable(_) if key != MAX_UNAVAILABLE => {
                format!("replace {MAX_UNAVAILABLE} with {key}: {amount}")
            }
            _ => format!("set {key}: {amount}"),
        };
        // Giving up the last healthy pod is worse than running one more.
        let pods = world
            .owners_under(id)
            .map(|owner| world.pods_of(owner, |pod| pod.is_ready()).len())
            .sum::<usize>();
        let size = if pods > 1 { Size::Loosening } else { Size::Sacrifice };
        let most = status.expected.saturating_sub(status.healthy) + 1;
        let size_of_most = if most == 1 { size } else { Size::Sacrifice };
        self.edit(
            size_of_most,
            object,
            "/spec",
            Edit::MaxUnavailable(most as i32),
            &set(MAX_UNAVAILABLE, most),
        );
        let least = (pods as u32).saturating_sub(1);
        self.edit(
            size_of_most,
            object,
            "/spec",
            Edit::MinAvailable(least as i32),
            &set(MIN_AVAILABLE, least),
        );
        world.owners_under(id).take(MOST_CULPRITS).for_each(|owner| self.heal(owner));
        let owner = world.pods[pod].owner;
        let short = (status.desired_healthy + 1).saturating_sub(status.healthy).max(1);
        self.resize(Size::Capacity, owner, world.cast.owners[owner].replicas.saturating_add(short));
        self.add(Size::Sacrifice, object, Edit::Remove, format!("remove {}", guard.budget));
    }

    fn resize(&mut self, size: Size, id: OwnerId, replicas: u32) {
        let owner = &self.world.cast.owners[id];
        let is_resizable = matches!(owner.control, Control::Deployment | Control::StatefulSet(_));
        if is_resizable && replicas > 0 && !owner.is_autoscaled(self.world.cast.context) {
            let advice = format!("set it to {replicas}");
            self.edit(
                size,
                owner.workload.object,
                "/spec/replicas",
                Edit::Replicas(replicas),
                &advice,
            );
        }
    }

    fn for_held_node(&mut self, reason: scale_down::Reason, pod: PodId, owner: &Object) {
        let world = self.world;
        match reason {
            scale_down::Reason::NotEnoughBudget => {
                let spent = world
                    .budgets_of(pod)
                    .iter()
                    .filter(|id| world.budget_status(**id).allowed == 0);
                spent.for_each(|budget| self.for_budget(*budget, pod));
            }
            scale_down::Reason::NoPlaceToMovePods => {
                let refusal = world.refusal(pod);
                refusal.causes.iter().for_each(|cause| self.for_cause(pod, cause, 1));
            }
            scale_down::Reason::ControllerNotFound => {
                self.add(Size::Sacrifice, owner, Edit::Remove, format!("delete {}", owner.id()));
            }
            _ => {
                let pointer =
                    world.cast.owners[world.pods[pod].owner].workload.pod_metadata("/annotations");
                let advice =
                    format!("set {SAFE_TO_EVICT}: \"true\", if the pod can bear being moved");
                self.edit(Size::Setting, owner, &pointer, Edit::SafeToEvict, &advice);
            }
        }
    }

    fn for_pending(&mut self, pods: &[PodId]) {
        let (world, pod) = (self.world, self.world.pods[pods[0]]);
        let owner = &world.cast.owners[pod.owner];
        if pod.stage != Stage::Queued {
            let advice = "remove those that match node.kubernetes.io/unreachable";
            return self.edit_pod(
                Size::Setting,
                pod.owner,
                "/tolerations",
                Edit::DropTolerations,
                advice,
            );
        }
        if let Plot::Upgrade { surge, .. } = world.cast.plot {
            let text = format!("upgrade with --surge {}", surge.saturating_add(1));
            self.add(
                Size::Setting,
                world.cast.machines[0].node.object,
                Edit::Surge(surge.saturating_add(1)),
                text,
            );
        }
        let refusal = world.refusal(pods[0]);
        refusal.causes.iter().for_each(|cause| self.for_cause(pods[0], cause, pods.len()));
        self.add_nodes(pods);
        self.resize(Size::Sacrifice, pod.owner, owner.replicas.saturating_sub(pods.len() as u32));
    }

    fn for_cause(&mut self, pod: PodId, cause: &Cause, pending: usize) {
        let (world, owner) = (self.world, self.world.pods[pod].owner);
        let placement = &world.cast.owners[owner].workload.pod.placement;
        let mut edit =
            |size, edit, advice: &str| self.edit_pod(size, owner, &cause.field, edit, advice);
        match cause.reason {
            Reason::Spread(at) | Reason::SpreadLabel(at) => {
                let Some(spread) = placement.spread.get(at) else { return };
                if !spread.honors_taints {
                    edit(Size::Setting, Edit::HonorTaints(at), "set nodeTaintsPolicy: Honor");
                }
                if !spread.honors_node_affinity {
                    edit(
                        Size::Setting,
                        Edit::HonorNodeAffinity(at),
                        "set nodeAffinityPolicy: Honor",
                    );
                }
                if !spread.min_domains.is_unset() {
                    edit(Size::Loosening, Edit::DropMinDomains(at), "remove minDomains");
                }
                let skew = spread.max_skew.known().unwrap_or(1).saturating_add(1);
                edit(Size::Loosening, Edit::MaxSkew(at, skew), &format!("set maxSkew: {skew}"));
                let also = if spread.min_domains.is_unset() { "" } else { ", with no minDomains" };
                edit(
                    Size::Loosening,
                    Edit::ScheduleAnyway(at),
                    &format!("set whenUnsatisfiable: ScheduleAnyway{also}"),
                );
            }
            Reason::AntiAffinity(at) => {
                edit(
                    Size::Loosening,
                    Edit::PreferAntiAffinity(at),
                    "make it a preferred term, with weight 100",
                );
            }
            Reason::Affinity => edit(
                Size::Loosening,
                Edit::PreferAffinity,
                "make these preferred terms, with weight 100",
            ),
            Reason::OthersAntiAffinity => self.for_rivals(cause.node),
            Reason::Ports => {
                edit(Size::Sacrifice, Edit::DropHostPorts, "use no hostPort or hostNetwork")
            }
            Reason::NodeAffinity => {
                edit(
                    Size::Sacrifice,
                    Edit::DropNodeSelection,
                    "drop the nodeSelector and the required node affinity",
                );
            }
            Reason::Taint => {
                let taint = world.cast.machines[cause.node].site.untolerated(placement);
                if let Some(taint) =
                    taint.filter(|taint| !taint.key.starts_with("node.kubernetes.io/"))
                {
                    edit(
                        Size::Sacrifice,
                        Edit::Tolerate(taint.key.clone()),
                        &format!("tolerate the taint {}", taint.key),
                    );
                }
            }
            Reason::Room(resource) => self.grow_nodes(pod, resource, cause.node, pending),
            Reason::Cordoned | Reason::OtherNode | Reason::Absent => {}
        }
    }

    fn for_rivals(&mut self, node: NodeId) {
        let world = self.world;
        let owners: BTreeSet<_> =
            world.on_node[node].iter().map(|pod| world.pods[*pod].owner).collect();
        for owner in owners {
            let terms = world.cast.owners[owner].workload.pod.placement.anti_affinity.iter();
            for (at, _) in terms.enumerate().filter(|(_, term)| term.weight.is_none()) {
                let pointer = format!(
                    "/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution/{at}"
                );
                let advice = "make it a preferred term, with weight 100";
                self.edit_pod(
                    Size::Loosening,
                    owner,
                    &pointer,
                    Edit::PreferAntiAffinity(at),
                    advice,
                );
            }
        }
    }

    /// Copies of one healthy node in each zone that the pod accepts, in growing numbers.
    fn add_nodes(&mut self, pods: &[PodId]) {
        let (world, pod) = (self.world, self.world.pods[pods[0]]);
        let Some(lost) = Some(&world.occupancy.nodes).filter(|_| pod.only.is_none()) else {
            return;
        };
        let is_model = |node: &NodeId| {
            let was_open = !world.cast.machines[*node].site.initial.cordoned;
            !lost[*node].down && was_open && world.cast.scheduler.accepts(pod.shape, *node)
        };
        let mut zones = BTreeSet::new();
        let nodes = (0..world.cast.machines.len()).filter(is_model);
        let models: Vec<_> =
            nodes.filter(|node| zones.insert(world.cast.zone(*node))).take(4).collect();
        let pending = world.pending().len();
        for copies in
            (1..=4).chain((3..12).map(|power| 1 << power)).take_while(|it| *it < 2 * pending)
        {
            for &model in &models {
                let object = world.cast.machines[model].node.object;
                let zone =
                    world.cast.zone(model).map(|zone| format!(" in {zone}")).unwrap_or_default();
                let text =
                    format!("add {} like {}{zone}", count(copies, "node"), object.id().name());
                self.add(Size::Capacity, object, Edit::AddNodes(copies), text);
            }
        }
    }

    /// Lower requests are never suggested: only measurement can give them.
    fn grow_nodes(&mut self, pod: PodId, resource: usize, node: NodeId, pending: usize) {
        let cast = self.world.cast;
        let (name, request) = cast.scheduler.request(self.world.pods[pod].shape, resource);
        let machine = cast.machines[node].node;
        let room = machine.allocatable.get(name).known().unwrap_or(Quantity::ZERO);
        let doublings =
            (1..=3).map(|power| room.scaled(1 << power, 1)).filter(|size| *size > request);
        let least = Some(request).filter(|request| *request > room);
        for size in least.into_iter().chain(doublings).take(pending.max(2)) {
            let amount = if name == MEMORY { size.as_memory() } else { size.as_cpu() };
            let text = format!("use nodes that can allocate at least {amount} {name}");
            self.add(Size::Sacrifice, machine.object, Edit::GrowNodes(name.into(), size), text);
        }
    }
}
