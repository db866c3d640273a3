//! Puts a run into words: what happened, then what is stuck and why.

use std::collections::BTreeMap;

use super::cast::{BudgetId, Control, OwnerId, Plot};
use super::events::Run;
use super::world::{Entry, PodId, Stage, World};
use super::{Outcome, Step};
use crate::Object;
use crate::behavior::budget::{Demand, Eviction, Scale, Status};
use crate::model::{MAX_UNAVAILABLE, MIN_AVAILABLE, Setting, Strategy};
use crate::pointer::dotted;
use crate::wording::{count, list};

pub(super) fn steps(run: &Run<'_, '_>) -> Vec<Step> {
    let world = &run.after;
    let mut steps: Vec<_> = world.log.iter().map(|entry| world.happened(*entry)).collect();
    for pods in world.alike(world.pending()) {
        steps.push(world.stays_pending(&pods));
    }
    for pods in world.alike(run.refused.clone()) {
        steps.push(world.cannot_be_evicted(&pods));
    }
    if let (Plot::Rollout(owner), Outcome::Stalls) = (&world.cast.plot, run.outcome) {
        steps.push(world.stalls(*owner));
    }
    for verdict in &run.verdicts {
        let name = verdict.node.id().name();
        let reason = verdict.reason.map(|reason| format!(" ({})", reason.id())).unwrap_or_default();
        let holder = verdict.holder.as_ref();
        steps.push(Step {
            action: if verdict.underused && verdict.reason.is_none() { "remove" } else { "keep" },
            message: format!("{name} at {:.3}: {}{reason}", verdict.utilization, verdict.message),
            stuck: holder.is_some(),
            details: holder
                .map(|it| format!("see {}", field(it.source, &it.pointer)))
                .into_iter()
                .collect(),
        });
    }
    steps
}

/// `Deployment web, spec.replicas (web.yaml)`.
pub(super) fn field(object: &Object, pointer: &str) -> String {
    let file =
        Some(object.place()).filter(|place| !place.is_empty()).map(|place| format!(" ({place})"));
    format!("{}, {}{}", object.id(), dotted(pointer), file.unwrap_or_default())
}

fn stuck(action: &'static str, message: String, details: Vec<String>) -> Step {
    Step { action, message, stuck: true, details }
}

impl World<'_, '_> {
    /// Groups pods that are stuck for one reason.
    pub(super) fn alike(&self, pods: Vec<PodId>) -> Vec<Vec<PodId>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for id in pods {
            let pod = self.pods[id];
            groups.entry((pod.owner, pod.revision, pod.stage)).or_default().push(id);
        }
        groups.values_mut().for_each(|pods| pods.sort_unstable());
        groups.into_values().collect()
    }

    fn happened(&self, entry: Entry) -> Step {
        let node = |node| self.cast.node_name(node);
        let home = |pod: PodId| self.pods[pod].node.map_or("the queue", node);
        let (action, message) = match entry {
            Entry::Cordoned(id) => ("cordon", format!("{} is cordoned", node(id))),
            Entry::Lost(id) => ("lose", format!("{} is unreachable", node(id))),
            Entry::Joined(id) => ("join", format!("{} joins the cluster", node(id))),
            Entry::Upgraded(id, pods) => (
                "upgrade",
                format!("{} is drained of {} and upgraded", node(id), count(pods, "pod")),
            ),
            Entry::Restarted(id) => {
                ("restart", format!("{} gets a new revision", self.cast.owners[id].id))
            }
            Entry::Scheduled(pod) => {
                ("schedule", format!("{} goes to {}", self.pod_name(pod), home(pod)))
            }
            Entry::Evicted(pod) => ("evict", self.leaves(pod, "evicted", home(pod))),
            Entry::Deleted(pod) => ("delete", self.leaves(pod, "deleted", home(pod))),
        };
        Step { action, message, stuck: false, details: Vec::new() }
    }

    fn leaves(&self, pod: PodId, how: &str, node: &str) -> String {
        let is_final = matches!(self.cast.owners[self.pods[pod].owner].control, Control::None);
        let fate = if is_final { ", and nothing replaces it" } else { "" };
        format!("{} is {how} from {node}{fate}", self.pod_name(pod))
    }

    fn names(&self, pods: &[PodId]) -> String {
        list(pods.iter().map(|pod| self.pod_name(*pod)))
    }

    fn stays_pending(&self, pods: &[PodId]) -> Step {
        let pod = self.pods[pods[0]];
        let workload = self.cast.owners[pod.owner].workload;
        let subject = format!(
            "{} {} Pending",
            self.names(pods),
            if pods.len() == 1 { "stays" } else { "stay" }
        );
        if pod.stage != Stage::Queued {
            let place = field(workload.object, &workload.pod_field(""));
            let detail =
                format!("{place}: a toleration or nodeName lets it onto an unreachable node");
            return stuck("pending", format!("{subject} on a node that is down"), vec![detail]);
        }
        let fit_error = self.fit_error(pods[0]);
        let causes = fit_error.causes.iter().map(|cause| {
            format!(
                "{}: {}",
                field(workload.object, &workload.pod_field(&cause.field)),
                cause.arithmetic
            )
        });
        let mut details: Vec<_> = causes.collect();
        if pods.iter().all(|pod| *pod < self.first_new) && !matches!(self.cast.plot, Plot::Apply) {
            details.push("this was so before the event".to_owned());
        }
        stuck("pending", format!("{subject}: {fit_error}"), details)
    }

    fn cannot_be_evicted(&self, pods: &[PodId]) -> Step {
        let subject = format!("{} cannot be evicted", self.names(pods));
        let budgets = self.budgets_of(pods[0]);
        if self.eviction(pods[0]) == Eviction::SeveralBudgets {
            let words = "This pod has more than one PodDisruptionBudget, which the eviction \
                         subresource does not support.";
            let selectors = budgets
                .iter()
                .map(|it| field(self.cast.budgets[*it].budget.object, "/spec/selector"));
            let details = selectors.map(|selector| format!("{selector}: selects it")).collect();
            return stuck("refused", format!("{subject} (500): {words}"), details);
        }
        let (budget, status) =
            (self.cast.budgets[budgets[0]].budget, self.budget_status(budgets[0]));
        let state = if status.sync_failed {
            "is still being processed by the server.".to_owned()
        } else {
            format!(
                "needs {} healthy pods and has {} currently",
                status.desired_healthy, status.healthy
            )
        };
        let message = format!(
            "{subject} (429): Cannot evict pod as it would violate the pod's disruption budget. \
             The disruption budget {} {state}",
            budget.object.id().name(),
        );
        let mut details = vec![self.budget_arithmetic(budgets[0], status)];
        if !self.pods[pods[0]].is_ready() && budget.always_allow != Setting::Is(true) {
            let place = field(budget.object, "/spec/unhealthyPodEvictionPolicy");
            details.push(format!(
                "{place}: without AlwaysAllow, a pod that is not ready needs the budget too"
            ));
        }
        stuck("refused", message, details)
    }

    fn budget_arithmetic(&self, id: BudgetId, status: Status) -> String {
        let guard = &self.cast.budgets[id];
        let (key, amount) = match guard.demand {
            Demand::MinAvailable(amount) => (MIN_AVAILABLE, amount),
            Demand::MaxUnavailable(amount) => (MAX_UNAVAILABLE, amount),
            Demand::Neither => {
                let place = field(guard.budget.object, "/spec");
                return format!(
                    "{place}: with neither {MIN_AVAILABLE} nor {MAX_UNAVAILABLE} it allows nothing"
                );
            }
        };
        let mut owners = self.owners_under(id).map(|owner| &self.cast.owners[owner]);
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
        format!("{}: {why}", field(guard.budget.object, &format!("/spec/{key}")))
    }

    fn stalls(&self, id: OwnerId) -> Step {
        let (owner, progress) = (&self.cast.owners[id], self.progress(id));
        let (name, object) = (owner.id.name(), owner.workload.object);
        let (wanted, updated, ready) = (progress.wanted, progress.updated, progress.ready);
        let message = match owner.control {
            _ if owner.workload.update.strategy == Strategy::OnDelete => {
                "error: rollout status is only available for RollingUpdate strategy type".to_owned()
            }
            Control::StatefulSet(_) => {
                format!("Waiting for {} pods to be ready...", wanted.saturating_sub(ready))
            }
            Control::DaemonSet => format!(
                "Waiting for daemon set {name:?} rollout to finish: {updated} out of {wanted} new \
                 pods have been updated..."
            ),
            _ => format!("error: deployment {name:?} exceeded its progress deadline"),
        };
        let mut details = vec![format!(
            "{} of the new revision, {ready} ready in all, {wanted} wanted",
            count(updated, "pod")
        )];
        match (owner.control, owner.workload.update.strategy) {
            (_, Strategy::OnDelete) => {
                details.push(format!(
                    "{}: OnDelete replaces no pod by itself",
                    field(object, "/spec/updateStrategy")
                ));
            }
            (Control::Deployment, Strategy::Rolling) => {
                let bounds = self.bounds(id);
                details.push(format!(
                    "{}: maxSurge comes to {} and maxUnavailable to {}, so {} must stay ready",
                    field(object, "/spec/strategy"),
                    bounds.surge,
                    bounds.unavailable,
                    owner.replicas - bounds.unavailable,
                ));
            }
            _ => {}
        }
        if self.sets[id].revisions[self.latest(id)].crashes {
            details.push("its pods crash-loop, so no new one becomes ready".to_owned());
        }
        stuck("stall", message, details)
    }
}
