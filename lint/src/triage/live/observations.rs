//! Keeps the status that triage needs of each object, while the cluster is being read.

use seaworthy_document::Node;
use seaworthy_policies::diagnose::{BudgetStatus, Culprit};
use seaworthy_policies::{Kind, Object, ObjectId};

use super::containers::{self, ContainerProblem};
use super::controllers::{self, Shortfall};
use super::fairness::FlowObject;
use super::{pending, unmounted};

/// What the model leaves out of an object, and triage needs.
pub(super) enum Observation {
    Budget(BudgetStatus),
    Unschedulable(String),
    Containers(Vec<ContainerProblem>),
    Flow(FlowObject),
    Shortfall(Shortfall),
    Unmounted,
    Rollout(Box<Culprit>),
    Autoscaler(Box<Culprit>),
}

#[derive(Default)]
pub(super) struct Observations {
    pub(super) budgets: Vec<(ObjectId, BudgetStatus)>,
    pub(super) unschedulable: Vec<(ObjectId, String)>,
    pub(super) containers: Vec<(ObjectId, Vec<ContainerProblem>)>,
    pub(super) flows: Vec<(ObjectId, FlowObject)>,
    pub(super) shortfalls: Vec<(ObjectId, Shortfall)>,
    pub(super) unmounted: Vec<ObjectId>,
    pub(super) rollouts: Vec<Culprit>,
    pub(super) autoscalers: Vec<Culprit>,
}

pub(super) fn observe(object: &Object, root: Node<'_>) -> Option<Observation> {
    match object.kind() {
        Kind::PodDisruptionBudget => Some(Observation::Budget(BudgetStatus::read(root))),
        Kind::FlowSchema | Kind::PriorityLevelConfiguration => {
            Some(Observation::Flow(FlowObject::read(root)))
        }
        _ if object.is_terminating() => None,
        Kind::Pod if unmounted::is_waiting(root) => Some(Observation::Unmounted),
        Kind::HorizontalPodAutoscaler => controllers::failing_autoscaler(object.id(), root)
            .map(|it| Observation::Autoscaler(it.into())),
        kind @ (Kind::Deployment
        | Kind::ReplicaSet
        | Kind::ReplicationController
        | Kind::StatefulSet
        | Kind::DaemonSet
        | Kind::Job) => {
            let stalled = controllers::stalled_rollout(object.id(), root);
            let stalled = stalled.map(|it| Observation::Rollout(it.into()));
            stalled.or_else(|| controllers::shortfall(kind, root).map(Observation::Shortfall))
        }
        Kind::Pod => pending::unschedulable_message(root)
            .map(Observation::Unschedulable)
            .or_else(|| containers::problems(root).map(Observation::Containers)),
        _ => None,
    }
}

impl Observations {
    pub(super) fn sorted(mut observed: Vec<(ObjectId, Observation)>) -> Self {
        observed.sort_by(|left, right| left.0.cmp(&right.0));
        let mut all = Self::default();
        for (id, observation) in observed {
            match observation {
                Observation::Budget(status) => all.budgets.push((id, status)),
                Observation::Unschedulable(message) => all.unschedulable.push((id, message)),
                Observation::Containers(problems) => all.containers.push((id, problems)),
                Observation::Shortfall(shortfall) => all.shortfalls.push((id, shortfall)),
                Observation::Unmounted => all.unmounted.push(id),
                Observation::Rollout(culprit) => all.rollouts.push(*culprit),
                Observation::Autoscaler(culprit) => all.autoscalers.push(*culprit),
                Observation::Flow(object) => all.flows.push((id, object)),
            }
        }
        all
    }
}
