//! The changes that bear on what is stuck in a run.

use super::change::{Change, ChangeKind};
use crate::Object;
use crate::behavior::budget::{Demand, Eviction};
use crate::behavior::scale_down::{self, SAFE_TO_EVICT};
use crate::model::{MAX_UNAVAILABLE, MIN_AVAILABLE, Setting, Strategy};
use crate::pointer::{AsPointer, pointer};
use crate::simulate::Outcome;
use crate::simulate::availability::Effect;
use crate::simulate::cluster::{Cluster, PodId};
use crate::simulate::events::Run;
use crate::simulate::field_ref::{FieldRef, Statement};
use crate::simulate::scenario::{BudgetId, Controller, OwnerId, ResolvedEvent};

/// Only so many stuck workloads are looked at in one step of the search.
const MOST_STUCK: usize = 3;

/// How much a change gives up or costs, from the least to the most.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Cost {
    /// One setting changes, and what the author meant is kept.
    Setting,
    /// A guarantee is loosened.
    Loosening,
    /// More pods or nodes are needed.
    Capacity,
    /// A guarantee, or some of the workload, is given up.
    Sacrifice,
}

pub(super) struct Candidates<'w, 'c, 'a> {
    pub(super) cluster: &'w Cluster<'c, 'a>,
    found: Vec<(Cost, Change)>,
}

/// The changes that may help, with the cheapest first.
pub(super) fn list(run: &Run<'_, '_>) -> Vec<Change> {
    let mut candidates = Candidates { cluster: &run.after, found: Vec::new() };
    candidates.for_failure(run, None);
    candidates.cheapest_first()
}

/// The same for one workload, and for its outage too. A change to the command is left out, since
/// it would hold for every workload.
pub(crate) fn for_owner(run: &Run<'_, '_>, id: OwnerId, effect: Effect) -> Vec<Change> {
    let mut candidates = Candidates { cluster: &run.after, found: Vec::new() };
    if effect.outcome.passes() {
        candidates.for_outage(id);
    } else {
        candidates.for_failure(run, Some(id));
    }
    candidates.found.retain(|(_, change)| !matches!(change.kind, ChangeKind::Surge(_)));
    candidates.cheapest_first()
}

impl Candidates<'_, '_, '_> {
    fn for_failure(&mut self, run: &Run<'_, '_>, only: Option<OwnerId>) {
        let cluster = self.cluster;
        let owners = only.map_or(0..cluster.owner_states.len(), |id| id..id + 1);
        if let (ResolvedEvent::Rollout(owner), Outcome::Stalls) = (cluster.event, run.outcome)
            && owners.contains(owner)
        {
            self.for_rollout(*owner);
        }
        for pods in cluster.group_alike(cluster.pending(), only).iter().take(MOST_STUCK) {
            self.for_pending(pods);
        }
        for owner in owners.filter(|owner| cluster.missing_of(*owner) > 0).take(MOST_STUCK) {
            self.for_missing(owner);
        }
        for pods in cluster.group_alike(run.refused.clone(), only).iter().take(MOST_STUCK) {
            self.for_refused(pods[0]);
        }
        let held = run.verdicts.iter().filter_map(|it| it.reason.zip(it.blocking_pod.as_ref()));
        for (reason, blocking_pod) in held.take(MOST_STUCK) {
            self.for_held_node(reason, blocking_pod.id, blocking_pod.owner);
        }
    }

    fn cheapest_first(mut self) -> Vec<Change> {
        self.found.sort_by_key(|(cost, _)| *cost);
        self.found.into_iter().map(|(_, change)| change).collect()
    }

    pub(super) fn add(
        &mut self,
        cost: Cost,
        object: &Object,
        kind: ChangeKind,
        statement: Statement,
    ) {
        let change = Change { target: object.id().clone(), kind, statement };
        if self.found.iter().all(|(_, known)| *known != change) {
            self.found.push((cost, change));
        }
    }

    pub(super) fn edit(
        &mut self,
        cost: Cost,
        object: &Object,
        pointer: impl AsPointer,
        kind: ChangeKind,
        advice: &str,
    ) {
        self.add(cost, object, kind, Statement::about_field(object, pointer, advice));
    }

    /// Here `pointer` starts at the pod's spec.
    pub(super) fn edit_pod(
        &mut self,
        cost: Cost,
        owner: OwnerId,
        pointer: impl AsPointer,
        kind: ChangeKind,
        advice: &str,
    ) {
        let workload = self.cluster.scenario.owners[owner].workload;
        self.edit(cost, workload.object, workload.pod_spec_pointer(pointer), kind, advice);
    }

    fn remove(&mut self, cost: Cost, object: &Object, text: String) {
        self.add(cost, object, ChangeKind::Remove, Statement::about_object(object, text));
    }

    fn for_rollout(&mut self, id: OwnerId) {
        let owner = &self.cluster.scenario.owners[id];
        let object = owner.workload.object;
        let strategy = if matches!(owner.controller, Controller::Deployment) {
            "strategy"
        } else {
            "updateStrategy"
        };
        if owner.workload.update.paused {
            self.resume(id);
        } else if owner.workload.update.strategy == Strategy::OnDelete {
            self.edit(
                Cost::Setting,
                object,
                "/spec/updateStrategy",
                ChangeKind::RollingUpdate,
                "set type: RollingUpdate",
            );
        } else if !matches!(owner.controller, Controller::StatefulSet(_)) {
            let strategy = pointer!["spec", strategy];
            let is_only_pod =
                matches!(owner.controller, Controller::Deployment) && owner.replicas == 1;
            let (cost, outage) = if is_only_pod {
                (Cost::Sacrifice, ", which stops the only pod in each rollout")
            } else {
                (Cost::Setting, "")
            };
            let advice = &format!("set maxSurge: 0 and maxUnavailable: 1{outage}");
            let mut statement = Statement::about_field(
                object,
                strategy.with_trailing_token("rollingUpdate"),
                advice,
            );
            let update = owner.workload.update;
            // With neither field set, even the strategy may be missing, so there is no deeper line
            // to show.
            if update.max_surge.is_unset() && update.max_unavailable.is_unset() {
                statement.field = Some(FieldRef::new(object, &strategy));
            }
            self.add(cost, object, ChangeKind::RolloutMaxUnavailable(1), statement);
        }
        self.make_healthy(id);
    }

    pub(super) fn make_healthy(&mut self, id: OwnerId) {
        let owner = &self.cluster.scenario.owners[id];
        if owner.revisions.iter().any(|revision| revision.crashes) {
            let text = format!("{}: stop its pods from crashing", owner.id);
            let object = owner.workload.object;
            self.add(
                Cost::Loosening,
                object,
                ChangeKind::MakeHealthy,
                Statement::about_object(object, text),
            );
        }
    }

    fn for_refused(&mut self, pod: PodId) {
        let cluster = self.cluster;
        if cluster.eviction(pod) != Eviction::SeveralBudgets {
            return self.for_budget(cluster.budgets_of(pod)[0], pod);
        }
        for budget in
            cluster.budgets_of(pod).iter().rev().map(|id| cluster.scenario.budgets[*id].budget)
        {
            self.remove(
                Cost::Setting,
                budget.object,
                format!("remove {budget}, which overlaps another"),
            );
        }
    }

    fn for_budget(&mut self, id: BudgetId, pod: PodId) {
        let (cluster, entry) = (self.cluster, &self.cluster.scenario.budgets[id]);
        let (object, status) = (entry.budget.object, cluster.budget_status(id));
        if !cluster.pods[pod].is_ready() && entry.budget.always_allow != Setting::Is(true) {
            let advice = "set unhealthyPodEvictionPolicy: AlwaysAllow";
            self.edit(Cost::Setting, object, "/spec", ChangeKind::AlwaysAllow, advice);
        }
        let set = |key: &str, amount: u32| match entry.demand {
            Demand::MinAvailable(_) if key != MIN_AVAILABLE => {
                format!("replace {MIN_AVAILABLE} with {key}: {amount}")
            }
            Demand::MaxUnavailable(_) if key != MAX_UNAVAILABLE => {
                format!("replace {MAX_UNAVAILABLE} with {key}: {amount}")
            }
            _ => format!("set {key}: {amount}"),
        };
        // Giving up the last healthy pod is worse than running one more.
        let pods = cluster
            .owners_under(id)
            .map(|owner| cluster.pods_of(owner, |pod| pod.is_ready()).len())
            .sum::<usize>();
        let cost = if pods > 1 { Cost::Loosening } else { Cost::Sacrifice };
        // This is the lowest maxUnavailable that allows one more eviction now.
        let most = status.expected.saturating_sub(status.healthy) + 1;
        let cost_of_most = if most == 1 { cost } else { Cost::Sacrifice };
        self.edit(
            cost_of_most,
            object,
            "/spec",
            ChangeKind::MaxUnavailable(most as i32),
            &set(MAX_UNAVAILABLE, most),
        );
        let least = (pods as u32).saturating_sub(1);
        self.edit(
            cost_of_most,
            object,
            "/spec",
            ChangeKind::MinAvailable(least as i32),
            &set(MIN_AVAILABLE, least),
        );
        for owner in cluster.owners_under(id).take(MOST_STUCK) {
            self.make_healthy(owner);
        }
        let owner = cluster.pods[pod].owner;
        let short = (status.desired_healthy + 1).saturating_sub(status.healthy).max(1);
        self.resize(
            Cost::Capacity,
            owner,
            cluster.scenario.owners[owner].replicas.saturating_add(short),
        );
        self.remove(Cost::Sacrifice, object, format!("remove {}", entry.budget));
    }

    pub(super) fn resize(&mut self, cost: Cost, id: OwnerId, replicas: u32) {
        let owner = &self.cluster.scenario.owners[id];
        let is_resizable =
            matches!(owner.controller, Controller::Deployment | Controller::StatefulSet(_));
        if is_resizable && replicas > 0 && !owner.is_autoscaled(self.cluster.scenario.context) {
            let advice = format!("set it to {replicas}");
            self.edit(
                cost,
                owner.workload.object,
                "/spec/replicas",
                ChangeKind::Replicas(replicas),
                &advice,
            );
        }
    }

    fn for_held_node(&mut self, reason: scale_down::UnremovableReason, pod: PodId, owner: &Object) {
        let cluster = self.cluster;
        match reason {
            scale_down::UnremovableReason::NotEnoughBudget => {
                let spent = cluster
                    .budgets_of(pod)
                    .iter()
                    .filter(|id| cluster.budget_status(**id).allowed == 0);
                for budget in spent {
                    self.for_budget(*budget, pod);
                }
            }
            scale_down::UnremovableReason::NoPlaceToMovePods => {
                for cause in &cluster.fit_error(pod).causes {
                    self.for_cause(pod, cause);
                }
            }
            scale_down::UnremovableReason::ControllerNotFound => {
                self.remove(Cost::Sacrifice, owner, format!("delete {}", owner.id()));
            }
            _ => {
                let pointer = cluster.scenario.owners[cluster.pods[pod].owner]
                    .workload
                    .pod_metadata_pointer("/annotations");
                let advice =
                    format!("set {SAFE_TO_EVICT}: \"true\", if the pod can bear being moved");
                self.edit(Cost::Setting, owner, pointer, ChangeKind::SafeToEvict, &advice);
            }
        }
    }
}
