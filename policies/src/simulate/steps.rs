//! Puts a run into words: what describe, then what is stuck and why.

use std::collections::BTreeMap;

use super::cluster::{Cluster, LogEntry, PodId};
use super::events::Run;
use super::field_ref::{self, Statement};
use super::scenario::{BudgetId, Controller, OwnerId, PodState, ResolvedEvent};
use super::{Outcome, Step};
use crate::behavior::budget::{Demand, Eviction, Scale, Status};
use crate::model::{MAX_UNAVAILABLE, MIN_AVAILABLE, Setting, Strategy};
use crate::pointer::pointer;
use crate::wording::{count, list as list_words};

pub(super) fn list(run: &Run<'_, '_>) -> Vec<Step> {
    let cluster = &run.after;
    let mut steps: Vec<_> = cluster.log.iter().map(|entry| cluster.describe(*entry)).collect();
    for pods in cluster.group_alike(cluster.pending()) {
        steps.push(cluster.stays_pending(&pods));
    }
    for pods in cluster.group_alike(run.refused.clone()) {
        steps.push(cluster.cannot_be_evicted(&pods));
    }
    if let (ResolvedEvent::Rollout(owner), Outcome::Stalls) = (&cluster.scenario.event, run.outcome)
    {
        steps.push(cluster.stalls(*owner));
    }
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

fn stuck(action: &'static str, message: String, details: Vec<Statement>) -> Step {
    let (details, detail_fields) = field_ref::unzip(details);
    Step { action, message, stuck: true, details, detail_fields }
}

impl Cluster<'_, '_> {
    /// Groups pods of one revision that are in the same state, since they are stuck for the same
    /// reason.
    pub(super) fn group_alike(&self, pods: Vec<PodId>) -> Vec<Vec<PodId>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for id in pods {
            let pod = self.pods[id];
            groups.entry((pod.owner, pod.revision, pod.state)).or_default().push(id);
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

    fn names(&self, pods: &[PodId]) -> String {
        list_words(pods.iter().map(|pod| self.pod_name(*pod)))
    }

    fn stays_pending(&self, pods: &[PodId]) -> Step {
        let pod = self.pods[pods[0]];
        let workload = self.scenario.owners[pod.owner].workload;
        let subject = format!(
            "{} {} Pending",
            self.names(pods),
            if pods.len() == 1 { "stays" } else { "stay" }
        );
        if pod.state != PodState::Unscheduled {
            let detail = Statement::about_field(
                workload.object,
                workload.pod_spec_pointer(""),
                "a toleration or nodeName lets it onto an unreachable node",
            );
            return stuck("pending", format!("{subject} on a node that is down"), vec![detail]);
        }
        let fit_error = self.fit_error(pods[0]);
        let causes = fit_error.causes.iter().map(|cause| {
            Statement::about_field(
                workload.object,
                workload.pod_spec_pointer(&cause.field),
                &cause.arithmetic,
            )
        });
        let mut details: Vec<_> = causes.collect();
        if pods.iter().all(|pod| *pod < self.first_new_pod)
            && !matches!(self.scenario.event, ResolvedEvent::Apply)
        {
            details.push(Statement::plain("this was so before the event"));
        }
        stuck("pending", format!("{subject}: {fit_error}"), details)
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
