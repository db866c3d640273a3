//! Puts a run into words: what happened, then what is stuck and why.

use std::collections::BTreeMap;

use super::availability::Effect;
use super::cluster::{Cluster, LogEntry, PodId};
use super::events::Run;
use super::field_ref::{self, Statement};
use super::scenario::{BudgetId, Controller, OwnerId, ResolvedEvent};
use super::{Outcome, Step};
use crate::behavior::budget::{Demand, Eviction, Scale, Status};
use crate::model::{MAX_UNAVAILABLE, MIN_AVAILABLE, Setting, Strategy};
use crate::pointer::pointer;
use crate::wording::{count, list as list_words};

/// The most steps that go well which are told of one workload.
const MOST_OF_OWNER: usize = 12;

/// The steps that concern one workload, which the run has harmed.
pub(super) fn of_owner(run: &Run<'_, '_>, id: OwnerId, effect: Effect) -> Vec<Step> {
    let cluster = &run.after;
    let is_its = |entry: &&LogEntry| match **entry {
        LogEntry::Restarted(owner) => owner == id,
        LogEntry::Evicted(pod)
        | LogEntry::Deleted(pod)
        | LogEntry::Scheduled(pod)
        | LogEntry::Preempted(pod, _) => cluster.pods[pod].owner == id,
        _ => false,
    };
    let entries = cluster.log.iter().filter(is_its);
    let mut steps: Vec<_> = entries.take(MOST_OF_OWNER).map(|it| cluster.describe(*it)).collect();
    steps.extend(stuck_steps(run, Some(id)));
    let name = cluster.scenario.owners[id].id;
    if !effect.outcome.passes() && !steps.iter().any(|step| step.stuck) {
        let message = format!("the drain of some node gives {} for {name}", effect.outcome);
        steps.push(stuck("drain", message, Vec::new()));
    }
    if effect.is_outage {
        steps.push(stuck("outage", format!("{name} has no ready pod"), vec![run.outage_cause(id)]));
    }
    steps
}

fn stuck_steps(run: &Run<'_, '_>, only: Option<OwnerId>) -> Vec<Step> {
    let (cluster, mut steps) = (&run.after, Vec::new());
    for pods in cluster.group_alike(cluster.pending(), only) {
        steps.push(cluster.stays_pending(&pods));
    }
    let owners = only.map_or(0..cluster.owner_states.len(), |id| id..id + 1);
    steps.extend(owners.clone().filter_map(|owner| cluster.lacks_pods(owner)));
    for pods in cluster.group_alike(run.refused.clone(), only) {
        steps.push(cluster.cannot_be_evicted(&pods));
    }
    if let (ResolvedEvent::Rollout(owner), Outcome::Stalls) = (cluster.event, run.outcome)
        && owners.contains(owner)
    {
        steps.push(cluster.stalls(*owner));
    }
    steps
}

pub(super) fn list(run: &Run<'_, '_>) -> Vec<Step> {
    let cluster = &run.after;
    let mut steps: Vec<_> = cluster.log.iter().map(|entry| cluster.describe(*entry)).collect();
    steps.extend(stuck_steps(run, None));
    for verdict in &run.verdicts {
        let name = verdict.node.id().name();
        let reason = verdict.reason.map(|reason| format!(" ({})", reason.id())).unwrap_or_default();
        let is_removable = verdict.underused && verdict.reason.is_none();
        let action = if is_removable { "remove" } else { "keep" };
        let message = format!("{name} at {:.3}: {}{reason}", verdict.utilization, verdict.message);
        steps.push(match &verdict.blocking_pod {
            Some(pod) => stuck(action, message, vec![Statement::see(pod.source, &pod.pointer)]),
            None => done(action, message),
        });
    }
    steps
}

fn done(action: &'static str, message: String) -> Step {
    Step { action, message, stuck: false, details: Vec::new(), detail_fields: Vec::new() }
}

pub(super) fn stuck(action: &'static str, message: String, details: Vec<Statement>) -> Step {
    let (details, detail_fields) = field_ref::unzip(details);
    Step { action, message, stuck: true, details, detail_fields }
}

impl Cluster<'_, '_> {
    /// Groups pods of one revision that are in the same state, since they are stuck for the same
    /// reason. `only` keeps one owner's.
    pub(super) fn group_alike(&self, pods: Vec<PodId>, only: Option<OwnerId>) -> Vec<Vec<PodId>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for id in pods {
            let pod = self.pods[id];
            if only.is_none_or(|only| only == pod.owner) {
                // Pods that wait for different claims wait for different reasons.
                let claims = if pod.node.is_none() { self.claims_of(id) } else { <_>::default() };
                groups.entry((pod.owner, pod.revision, pod.state, claims)).or_default().push(id);
            }
        }
        for pods in groups.values_mut() {
            pods.sort_unstable();
        }
        groups.into_values().collect()
    }

    fn describe(&self, entry: LogEntry) -> Step {
        let node = |node| self.scenario.node_name(node);
        let node_of = |pod: PodId| self.pods[pod].node.map_or("the queue", node);
        let (action, message) = match entry {
            LogEntry::Cordoned(id) => ("cordon", format!("{} is cordoned", node(id))),
            LogEntry::Lost(id) => ("lose", format!("{} is unreachable", node(id))),
            LogEntry::Joined(id) => ("join", format!("{} joins the cluster", node(id))),
            LogEntry::Upgraded(id, pods) => (
                "upgrade",
                format!("{} is drained of {} and upgraded", node(id), count(pods, "pod")),
            ),
            LogEntry::Restarted(id) => {
                ("restart", format!("{} gets a new revision", self.scenario.owners[id].id))
            }
            LogEntry::Scheduled(pod) => {
                ("schedule", format!("{} goes to {}", self.pod_name(pod), node_of(pod)))
            }
            LogEntry::Evicted(pod) => {
                ("evict", self.describe_removal(pod, "evicted", node_of(pod)))
            }
            LogEntry::Preempted(pod, by) => {
                let how = format!("preempted by {}", self.pod_name(by));
                ("preempt", self.describe_removal(pod, &how, node_of(pod)))
            }
            LogEntry::Deleted(pod) => {
                ("delete", self.describe_removal(pod, "deleted", node_of(pod)))
            }
        };
        done(action, message)
    }

    fn describe_removal(&self, pod: PodId, how: &str, node: &str) -> String {
        let is_final =
            matches!(self.scenario.owners[self.pods[pod].owner].controller, Controller::None);
        let suffix = if is_final { ", and nothing replaces it" } else { "" };
        format!("{} is {how} from {node}{suffix}", self.pod_name(pod))
    }

    pub(super) fn names(&self, pods: &[PodId]) -> String {
        list_words(pods.iter().map(|pod| self.pod_name(*pod)))
    }

    fn cannot_be_evicted(&self, pods: &[PodId]) -> Step {
        let subject = format!("{} cannot be evicted", self.names(pods));
        let budgets = self.budgets_of(pods[0]);
        if self.eviction(pods[0]) == Eviction::SeveralBudgets {
            let words = "This pod has more than one PodDisruptionBudget, which the eviction \
                         subresource does not support.";
            let objects = budgets.iter().map(|id| self.scenario.budgets[*id].budget.object);
            let details = objects
                .map(|budget| Statement::about_field(budget, "/spec/selector", "selects it"))
                .collect();
            return stuck("refused", format!("{subject} (500): {words}"), details);
        }
        let (budget, status) =
            (self.scenario.budgets[budgets[0]].budget, self.budget_status(budgets[0]));
        let condition = if status.sync_failed {
            "is still being processed by the server.".to_owned()
        } else {
            format!(
                "needs {} healthy pods and has {} currently",
                status.desired_healthy, status.healthy
            )
        };
        let message = format!(
            "{subject} (429): Cannot evict pod as it would violate the pod's disruption budget. \
             The disruption budget {} {condition}",
            budget.object.id().name(),
        );
        let mut details = vec![self.budget_arithmetic(budgets[0], status)];
        if !self.pods[pods[0]].is_ready() && budget.always_allow != Setting::Is(true) {
            details.push(Statement::about_field(
                budget.object,
                "/spec/unhealthyPodEvictionPolicy",
                "without AlwaysAllow, a pod that is not ready needs the budget too",
            ));
        }
        stuck("refused", message, details)
    }

    fn budget_arithmetic(&self, id: BudgetId, status: Status) -> Statement {
        let entry = &self.scenario.budgets[id];
        let (key, amount) = match entry.demand {
            Demand::MinAvailable(amount) => (MIN_AVAILABLE, amount),
            Demand::MaxUnavailable(amount) => (MAX_UNAVAILABLE, amount),
            Demand::Neither => {
                let why =
                    format!("with neither {MIN_AVAILABLE} nor {MAX_UNAVAILABLE} it allows nothing");
                return Statement::about_field(entry.budget.object, "/spec", &why);
            }
        };
        let mut owners = self.owners_under(id).map(|owner| &self.scenario.owners[owner]);
        let why = match owners.find(|owner| status.sync_failed && owner.scale == Scale::Missing) {
            Some(owner) => format!(
                "SyncFailed: {amount} needs a replica count, and {} has no scale subresource",
                owner.id
            ),
            None if status.expected == 0 => {
                format!("{amount} needs a replica count, and its pods have no controller")
            }
            None => format!(
                "{key} {amount} of {} means that {} must stay healthy; {} healthy leaves none to \
                 evict",
                count(status.expected, "pod"),
                status.desired_healthy,
                status.healthy,
            ),
        };
        Statement::about_field(entry.budget.object, pointer!["spec", key], &why)
    }

    fn stalls(&self, id: OwnerId) -> Step {
        let (owner, progress) = (&self.scenario.owners[id], self.progress(id));
        let (name, object) = (owner.id.name(), owner.workload.object);
        let (wanted, updated, ready) = (progress.wanted, progress.updated, progress.ready);
        let message = match owner.controller {
            _ if owner.workload.update.paused => format!(
                "error: deployments.apps {name:?} can't restart paused deployment (run rollout \
                 resume first)"
            ),
            _ if owner.workload.update.strategy == Strategy::OnDelete => {
                "error: rollout status is only available for RollingUpdate strategy type".to_owned()
            }
            Controller::StatefulSet(_) => {
                format!("Waiting for {} pods to be ready...", wanted.saturating_sub(ready))
            }
            Controller::DaemonSet => format!(
                "Waiting for daemon set {name:?} rollout to finish: {updated} out of {wanted} new \
                 pods have been updated..."
            ),
            _ => format!("error: deployment {name:?} exceeded its progress deadline"),
        };
        let mut details = vec![Statement::plain(format!(
            "{} of the new revision, {ready} ready in all, {wanted} wanted",
            count(updated, "pod")
        ))];
        match (owner.controller, owner.workload.update.strategy) {
            _ if owner.workload.update.paused => {
                details.push(Statement::about_field(
                    object,
                    "/spec/paused",
                    "it rolls nothing out",
                ));
            }
            (_, Strategy::OnDelete) => {
                let why = "OnDelete replaces no pod by itself";
                details.push(Statement::about_field(object, "/spec/updateStrategy", why));
            }
            (Controller::Deployment, Strategy::Rolling) => {
                let bounds = self.bounds(id);
                let why = format!(
                    "maxSurge comes to {} and maxUnavailable to {}, so {} must stay ready",
                    bounds.surge,
                    bounds.unavailable,
                    owner.replicas - bounds.unavailable
                );
                details.push(Statement::about_field(object, "/spec/strategy", &why));
            }
            _ => {}
        }
        if self.owner_states[id].revisions[self.latest_revision(id)].crashes {
            details.push(Statement::plain("its pods crash-loop, so no new one becomes ready"));
        }
        stuck("stall", message, details)
    }
}
