//! The budgets that would refuse an eviction now, and the pods behind that.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use seaworthy_document::Value;

use super::{Culprit, owner_of};
use crate::behavior::budget::{Demand, Eviction, Status, evict};
use crate::behavior::scale_down::OwnerKind;
use crate::model::{Budget, Node, Of, Phase, PodStatus, Setting, Workload};
use crate::scope::Scope;
use crate::wording::{count, list};
use crate::{Context, Kind, Object, ObjectId, Severity};

const MAX_PODS_SHOWN: usize = 10;

/// A budget's status as the disruption controller wrote it, which is all that the eviction API goes
/// by.
#[derive(Clone, Debug)]
pub struct BudgetStatus {
    status: Status,
    /// The message of a `SyncFailed` condition.
    failure: Option<String>,
    /// Whether the controller has yet to see the budget's latest generation.
    is_stale: bool,
}

impl BudgetStatus {
    pub fn read(budget: seaworthy_document::Node<'_>) -> Self {
        let number = |pointer| match budget.at(pointer).map(|node| node.value()) {
            Some(Value::Int(number)) => u32::try_from(number).unwrap_or(0),
            _ => 0,
        };
        let mut conditions =
            budget.at("/status/conditions").into_iter().flat_map(|list| list.items());
        let failed = conditions.find(|condition| {
            condition.get("reason").and_then(|it| it.as_str()) == Some("SyncFailed")
        });
        let failure = failed.map(|condition| {
            condition.get("message").and_then(|it| it.as_str()).unwrap_or_default().to_owned()
        });
        let is_stale = number("/status/observedGeneration") < number("/metadata/generation");
        let status = Status {
            expected: number("/status/expectedPods"),
            desired_healthy: number("/status/desiredHealthy"),
            healthy: number("/status/currentHealthy"),
            allowed: if is_stale { 0 } else { number("/status/disruptionsAllowed") },
            sync_failed: failure.is_some(),
        };
        Self { status, failure, is_stale }
    }
}

/// A pod that a budget selects.
#[derive(Clone, Copy)]
struct SelectedPod<'a> {
    object: &'a Object,
    state: PodStatus,
    node: &'a str,
    /// If so, a drain is probably waiting for this pod.
    is_on_cordoned_node: bool,
}

impl SelectedPod<'_> {
    fn is_evicted_by_drain(&self) -> bool {
        !self.node.is_empty()
            && !self.object.terminating
            && OwnerKind::of(self.object) != OwnerKind::NodeBound
    }
}

/// A budget with its status in the cluster and the pods that it selects.
struct LiveBudget<'a> {
    budget: Of<'a, Budget>,
    live: &'a BudgetStatus,
    pods: Vec<SelectedPod<'a>>,
}

/// The budgets that would refuse an eviction now. Those that hold up a drain come first.
pub fn stuck_budgets<'a>(
    context: Context<'a>,
    statuses: &'a [(ObjectId, BudgetStatus)],
) -> Vec<Culprit> {
    let live_budgets: Vec<LiveBudget> =
        statuses.iter().filter_map(|(id, live)| LiveBudget::new(context, id, live)).collect();
    let mut budgets_by_pod: BTreeMap<&ObjectId, (SelectedPod, Vec<usize>)> = BTreeMap::new();
    for (at, budget) in live_budgets.iter().enumerate() {
        for pod in budget.pods.iter().filter(|pod| pod.is_evicted_by_drain()) {
            budgets_by_pod.entry(pod.object.id()).or_insert((*pod, Vec::new())).1.push(at);
        }
    }
    // Pods under the same set of budgets are refused for the same reason, and are reported
    // together.
    let mut refused: BTreeMap<Vec<usize>, Vec<SelectedPod>> = BTreeMap::new();
    for (pod, positions) in budgets_by_pod.into_values() {
        let budgets: Vec<_> = positions
            .iter()
            .map(|at| (live_budgets[*at].budget.spec, live_budgets[*at].live.status))
            .collect();
        if matches!(
            evict(pod.state.phase, pod.state.ready, &budgets),
            Eviction::Refused | Eviction::SeveralBudgets
        ) {
            refused.entry(positions).or_default().push(pod);
        }
    }
    let explain = |(positions, held): (Vec<usize>, Vec<SelectedPod>)| {
        let culprit = match positions.as_slice() {
            [only] => live_budgets[*only].explain(context, &held),
            several => overlap(
                several.iter().map(|at| live_budgets[*at].budget.object.id()).collect(),
                &held,
            ),
        };
        with_waiting_drain(culprit, &held)
    };
    let mut culprits: Vec<Culprit> = refused.into_iter().map(explain).collect();
    culprits.sort_by_cached_key(|culprit| (Reverse(culprit.severity), culprit.object.clone()));
    culprits
}

impl<'a> LiveBudget<'a> {
    fn new(context: Context<'a>, id: &ObjectId, live: &'a BudgetStatus) -> Option<Self> {
        let budget = context.index.get(id)?.downcast::<Budget>()?;
        let scope = Scope::new(context, budget.object, None);
        let select = |(pod, _): (Of<'a, Workload>, _)| {
            let node = pod.spec.pod.placement.node_name.as_str();
            let is_on_cordoned_node = scope
                .find(Kind::Node, "", node)
                .and_then(Object::downcast::<Node>)
                .is_some_and(|node| node.cordoned);
            Some(SelectedPod {
                object: pod.object,
                state: *pod.status()?,
                node,
                is_on_cordoned_node,
            })
        };
        let mut pods: Vec<SelectedPod> = scope
            .matching(scope.namespace(), budget.spec.selector.as_ref()?)
            .filter_map(select)
            .collect();
        pods.sort_by_key(|pod| pod.object.id());
        Some(Self { budget, live, pods })
    }

    fn explain(&self, context: Context<'a>, held: &[SelectedPod]) -> Culprit {
        let Status { expected, desired_healthy, healthy, .. } = self.live.status;
        let (pointer, demand) = match Demand::of(&self.budget) {
            Some(Demand::MinAvailable(amount)) => {
                ("/spec/minAvailable", format!("minAvailable {amount}"))
            }
            Some(Demand::MaxUnavailable(amount)) => {
                ("/spec/maxUnavailable", format!("maxUnavailable {amount}"))
            }
            _ => ("/spec", "a budget with neither minAvailable nor maxUnavailable".to_owned()),
        };
        let mut culprit = Culprit::new("eviction-budget", self.budget.object.id(), pointer);
        culprit.evidence = self.evidence(context);
        let arithmetic =
            format!("{demand} needs {desired_healthy} of {} healthy", count(expected, "pod"));
        let (message, help) = if let Some(failure) = &self.live.failure {
            culprit.cause = "eviction-sync-failed";
            let help =
                "narrow the selector to pods whose owners scale, or use an integer minAvailable";
            (
                format!("{demand} cannot be worked out, so every eviction is refused: {failure}"),
                help,
            )
        } else if self.live.is_stale {
            culprit.pointer = "/status/observedGeneration".to_owned();
            let message = "the disruption controller has not processed this budget, so every \
                           eviction is refused";
            (message.to_owned(), "if this lasts, restore kube-controller-manager")
        } else if expected == 0 {
            let help = "set an integer minAvailable below the number of pods";
            (format!("{demand} expects no pods here, so it refuses every eviction"), help)
        } else if desired_healthy >= expected {
            let help = "set maxUnavailable: 1, or run enough replicas to spare one";
            (format!("{arithmetic}, so no pod can be evicted even when all are healthy"), help)
        } else if self.holds_unready(held) {
            culprit.pointer = "/spec/unhealthyPodEvictionPolicy".to_owned();
            let help = "repair the unhealthy pods, or set unhealthyPodEvictionPolicy: AlwaysAllow";
            (
                format!(
                    "{arithmetic} and has {healthy}, and under IfHealthyBudget even its unready \
                     pods cannot be evicted"
                ),
                help,
            )
        } else {
            let help =
                "repair the unhealthy or missing pods; AlwaysAllow does not free the healthy ones";
            (format!("{arithmetic} and has {healthy}, so no healthy pod can be evicted"), help)
        };
        Culprit { message, help: vec![help.to_owned()], ..culprit }
    }

    /// Whether `AlwaysAllow` would free one of these pods. During a drain, only the pods on
    /// cordoned nodes count.
    fn holds_unready(&self, held: &[SelectedPod]) -> bool {
        let is_draining = held.iter().any(|pod| pod.is_on_cordoned_node);
        self.budget.always_allow != Setting::Is(true)
            && held.iter().any(|pod| !pod.state.ready && pod.is_on_cordoned_node == is_draining)
    }

    fn evidence(&self, context: Context<'a>) -> Vec<String> {
        let owners: BTreeMap<&ObjectId, &Object> = self
            .pods
            .iter()
            .map(|pod| owner_of(context, pod.object))
            .map(|owner| (owner.id(), owner))
            .collect();
        let owners = owners.values().map(|owner| {
            match owner.downcast::<Workload>().map(|workload| workload.replicas) {
                Some(Setting::Is(replicas)) => {
                    format!("{} ({})", owner.id(), count(replicas, "replica"))
                }
                _ => owner.id().to_string(),
            }
        });
        let mut unhealthy = self.pods.iter().filter(|pod| {
            pod.state.phase != Phase::Finished && (!pod.state.ready || pod.object.terminating)
        });
        let mut evidence = vec![format!("it covers {}", list(owners))];
        evidence.extend(unhealthy.by_ref().take(MAX_PODS_SHOWN).map(describe_unhealthy));
        let rest = unhealthy.count();
        if rest > 0 {
            evidence.push(format!("and {rest} more"));
        }
        evidence
    }
}

fn describe_unhealthy(pod: &SelectedPod) -> String {
    let health = pod.state.health;
    let state = match pod.state.phase {
        _ if pod.object.terminating => "terminating",
        _ if health.crash_looping > 0 => "in CrashLoopBackOff",
        Phase::Pending => "Pending",
        _ => "not Ready",
    };
    let place = if pod.node.is_empty() { String::new() } else { format!(" on {}", pod.node) };
    let restarts = if health.restarts == 0 {
        String::new()
    } else {
        format!(", after {}", count(health.restarts, "restart"))
    };
    let memory = if health.oom_kills == 0 { "" } else { ", last OOMKilled" };
    format!("pod {}{place} is {state}{restarts}{memory}", pod.object.id().name())
}

fn overlap(budgets: BTreeSet<&ObjectId>, held: &[SelectedPod]) -> Culprit {
    let first = budgets.first().expect("an overlap has budgets");
    Culprit {
        message: format!(
            "budgets {} select the same {}, so their eviction fails with 500",
            list(budgets.iter().map(|id| id.name())),
            count(held.len(), "pod"),
        ),
        evidence: vec![format!(
            "they share {}",
            list(held.iter().map(|pod| pod.object.id().name()))
        )],
        help: vec!["delete one budget, or narrow the selectors until each pod has one".to_owned()],
        ..Culprit::new("eviction-two-budgets", first, "/spec/selector")
    }
}

fn with_waiting_drain(mut culprit: Culprit, held: &[SelectedPod]) -> Culprit {
    let mut draining = held.iter().filter(|pod| pod.is_on_cordoned_node).peekable();
    if draining.peek().is_some() {
        let places =
            list(draining.map(|pod| format!("{} on {}", pod.object.id().name(), pod.node)));
        culprit.severity = Severity::Error;
        culprit.evidence.insert(
            0,
            format!("on cordoned nodes, where a drain would be waiting, it holds {places}"),
        );
    }
    culprit
}
