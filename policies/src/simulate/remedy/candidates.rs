//! The changes that bear on what is stuck in a run.

use super::change::{Change, Edit};
use crate::Object;
use crate::behavior::budget::{Demand, Eviction};
use crate::behavior::scale_down::{self, SAFE_TO_EVICT};
use crate::model::{MAX_UNAVAILABLE, MIN_AVAILABLE, Setting, Strategy};
use crate::simulate::Outcome;
use crate::simulate::cast::{BudgetId, Control, OwnerId, Plot};
use crate::simulate::events::Run;
use crate::simulate::narrate::field;
use crate::simulate::world::{PodId, World};

/// Only so many stuck workloads are looked at in one step of the search.
const MOST_CULPRITS: usize = 3;

/// How much a change gives up or costs.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Size {
    /// One setting, with the intent kept.
    Setting,
    /// A guarantee is loosened.
    Loosening,
    /// More pods or nodes.
    Capacity,
    /// A guarantee, or some of the workload, is given up.
    Sacrifice,
}

pub(super) struct Candidates<'w, 'c, 'a> {
    pub(super) world: &'w World<'c, 'a>,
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
    pub(super) fn add(&mut self, size: Size, object: &Object, edit: Edit, text: String) {
        let change = Change { target: object.id().clone(), edit, text };
        if self.found.iter().all(|(_, known)| *known != change) {
            self.found.push((size, change));
        }
    }

    fn edit(&mut self, size: Size, object: &Object, pointer: &str, edit: Edit, advice: &str) {
        self.add(size, object, edit, format!("{}: {advice}", field(object, pointer)));
    }

    /// `pointer` is from the pod's spec.
    pub(super) fn edit_pod(
        &mut self,
        size: Size,
        owner: OwnerId,
        pointer: &str,
        edit: Edit,
        advice: &str,
    ) {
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

    pub(super) fn resize(&mut self, size: Size, id: OwnerId, replicas: u32) {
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
                let fit_error = world.fit_error(pod);
                fit_error.causes.iter().for_each(|cause| self.for_cause(pod, cause));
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
}
