//! What one run means for each workload: its own outcome, and the fewest pods that stayed ready.

use super::Outcome;
use super::events::Run;
use super::field_ref::Statement;
use super::scenario::{Controller, OwnerId, ResolvedEvent};
use crate::model::{Details, Strategy, ZONE};
use crate::pointer::pointer;
use crate::wording::count;

/// One workload in one run.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) struct Effect {
    pub(super) outcome: Outcome,
    pub(super) lowest_ready: u32,
    /// It wants pods that serve, and at some moment has no ready one.
    pub(super) is_outage: bool,
}

/// One workload over several runs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effects {
    /// The outcome is `Depends` if the runs differ.
    pub(super) all: Effect,
    /// The worst of the single runs.
    pub(super) worst: Effect,
}

impl Effect {
    /// More is worse.
    pub(super) fn severity(self) -> (bool, bool, i64) {
        (!self.outcome.passes(), self.is_outage, -i64::from(self.lowest_ready))
    }

    pub(super) fn is_harmless(self) -> bool {
        self.outcome.passes() && !self.is_outage
    }

    /// The effect of playing two events, of which the worse counts.
    pub(super) fn or_worse(self, other: Self) -> Self {
        Self {
            outcome: if self.outcome.passes() { other.outcome } else { self.outcome },
            lowest_ready: self.lowest_ready.min(other.lowest_ready),
            is_outage: self.is_outage || other.is_outage,
        }
    }
}

impl Effects {
    pub(super) fn new(first: Effect) -> Self {
        Self { all: first, worst: first }
    }

    pub(super) fn add(&mut self, run: Effect) {
        let outcome = if self.all.outcome == run.outcome { run.outcome } else { Outcome::Depends };
        self.all = Effect { outcome, ..self.all.or_worse(run) };
        if run.severity() > self.worst.severity() {
            self.worst = run;
        }
    }
}

impl Run<'_, '_> {
    /// For each owner, in order.
    pub(super) fn effects(&self) -> Vec<Effect> {
        let cluster = &self.after;
        let owners = cluster.scenario.owners.len();
        let (passing, failing) = match cluster.event {
            ResolvedEvent::Apply => (Outcome::Schedules, Outcome::Pending),
            ResolvedEvent::ZoneLoss(_) => (Outcome::Recovers, Outcome::Pending),
            ResolvedEvent::ScaleDown => (Outcome::Completes, Outcome::Completes),
            _ => (Outcome::Completes, Outcome::CompletesPending),
        };
        let mut outcomes: Vec<_> = (0..owners)
            .map(|id| if cluster.missing_of(id) > 0 { failing } else { passing })
            .collect();
        for pod in cluster.pending() {
            outcomes[cluster.pods[pod].owner] = failing;
        }
        for (outcome, state) in outcomes.iter_mut().zip(&cluster.owner_states) {
            *outcome = state.failure.unwrap_or(*outcome);
        }
        for &pod in &self.refused {
            outcomes[cluster.pods[pod].owner] = cluster.drain_outcome(&[pod]);
        }
        for pod in self.verdicts.iter().filter_map(|verdict| verdict.blocking_pod.as_ref()) {
            outcomes[cluster.pods[pod.id].owner] = Outcome::Blocked;
        }
        if let ResolvedEvent::Rollout(target) = cluster.event {
            outcomes[*target] = self.outcome;
        }
        let effects = outcomes.into_iter().enumerate().map(|(id, outcome)| {
            let lowest_ready = cluster.owner_states[id].lowest_ready;
            Effect { outcome, lowest_ready, is_outage: lowest_ready == 0 && self.serves(id) }
        });
        effects.collect()
    }

    /// A Job is started again and serves nobody meanwhile, and a static pod belongs to its node.
    fn serves(&self, id: OwnerId) -> bool {
        let owner = &self.after.scenario.owners[id];
        let is_job = matches!(owner.workload.details, Details::Job { .. });
        let is_static = matches!(owner.controller, Controller::None) && owner.is_node_bound();
        !is_job && !is_static && !owner.workload.pod.can_finish && self.replicas(id) > 0
    }

    /// For a DaemonSet, the nodes that should run it before the event.
    pub(super) fn replicas(&self, id: OwnerId) -> u32 {
        let owner = &self.after.scenario.owners[id];
        if !matches!(owner.controller, Controller::DaemonSet) {
            return owner.replicas;
        }
        (0..self.before.pods_on_node.len()).filter(|node| self.before.should_run(id, *node)).count()
            as u32
    }

    /// Why a workload that nothing holds up was left with no ready pod.
    pub(super) fn outage_cause(&self, id: OwnerId) -> Statement {
        let (owner, ready) = (&self.after.scenario.owners[id], self.before.owner_states[id].ready);
        let (workload, object) = (owner.workload, owner.workload.object);
        let about = |field: &_, why: &str| Statement::about_field(object, field, why);
        let strategy = match owner.controller {
            Controller::Deployment => pointer!["spec", "strategy"],
            _ => pointer!["spec", "updateStrategy"],
        };
        let (replicas, pods) = (workload.replicas_pointer().to_buf(), count(ready, "ready pod"));
        let (spec, is_deployment) =
            (workload.pod_spec_pointer(""), matches!(owner.controller, Controller::Deployment));
        match (self.after.event, owner.controller) {
            _ if ready == 0 => about(&spec, "none of its pods is ready even before the event"),
            (_, Controller::None) => about(&replicas, "it has no controller to replace it"),
            (ResolvedEvent::Rollout(target), _) if *target != id => {
                about(&spec, "its pods are preempted by those of a higher priority")
            }
            (ResolvedEvent::Rollout(_), _) if workload.update.strategy == Strategy::Recreate => {
                about(&strategy, "Recreate stops every pod before it starts a new one")
            }
            (ResolvedEvent::Rollout(_), _) if is_deployment || ready > 1 => {
                about(&strategy, &format!("maxUnavailable lets it stop {pods} at once"))
            }
            _ if ready == 1 => {
                let (object, field) = owner.replicas_field(self.after.scenario.context);
                let why = "its only ready pod stops before the next one is ready";
                Statement::about_field(object, field, why)
            }
            (ResolvedEvent::ZoneLoss(_), _) => {
                about(&spec, &format!("nothing keeps its {pods} from sharing one {ZONE}"))
            }
            _ => about(&spec, &format!("no budget keeps its {pods} from being evicted together")),
        }
    }
}
