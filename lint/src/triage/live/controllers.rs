//! What controllers report of their own objects: pods that were never created, rollouts that have
//! stalled, and autoscalers that cannot scale.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use seaworthy_document::Node;
use seaworthy_document::unstable::text_at;
use seaworthy_policies::diagnose::Culprit;
use seaworthy_policies::unstable::pod_field;
use seaworthy_policies::{Kind, ObjectId, Severity};

use super::events::Events;
use super::fields::{condition, is_true, number_at};
use super::reporting::{LiveCluster, cause_of, with_usual_fixes};
use crate::report::counted;

/// A new workload may lack its pods for this long with nothing wrong.
const SETTLING: SignedDuration = SignedDuration::from_mins(1);

/// A controller that has fewer pods than it wants.
pub(super) struct Shortfall {
    missing: usize,
    /// The API server's answer, where the status has it. Otherwise only an event does.
    refusal: Option<String>,
    /// It has had no pod at all for a while, which is worth naming even with no answer.
    is_empty: bool,
}

pub(super) fn shortfall(kind: Kind, root: Node<'_>) -> Option<Shortfall> {
    let number = |pointer| number_at(root, pointer).unwrap_or(0);
    let replicas = || (number_at(root, "/spec/replicas").unwrap_or(1), number("/status/replicas"));
    let (wanted, made) = match kind {
        Kind::DaemonSet => {
            (number("/status/desiredNumberScheduled"), number("/status/currentNumberScheduled"))
        }
        Kind::Job => {
            let has_ended = ["Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"]
                .iter()
                .any(|it| condition(root, it, "True").is_some());
            let runs =
                !has_ended && !is_true(root, "/spec/suspend") && number("/spec/parallelism") > 0;
            (usize::from(runs), number("/status/active"))
        }
        // Any other Deployment leaves the creating of pods to a ReplicaSet.
        Kind::Deployment if !is_true(root, "/spec/paused") || replicas().1 > 0 => return None,
        _ => replicas(),
    };
    if made >= wanted {
        return None;
    }
    let refusal = match kind {
        Kind::Deployment => Some("it is paused, so it creates no ReplicaSet".to_owned()),
        _ => condition(root, "ReplicaFailure", "True").map(|it| text_at(it, "/message").to_owned()),
    };
    let created = text_at(root, "/metadata/creationTimestamp").parse::<Timestamp>().ok();
    let is_settled = created.is_some_and(|time| Timestamp::now().duration_since(time) > SETTLING);
    // A Job has no pod between two tries, and a DaemonSet counts none that waits for its node.
    let is_empty = made == 0 && is_settled && !matches!(kind, Kind::Job | Kind::DaemonSet);
    Some(Shortfall { missing: wanted - made, refusal, is_empty })
}

pub(super) fn uncreated_pods(
    cluster: &LiveCluster,
    shortfalls: &[(ObjectId, Shortfall)],
    notices: &mut Vec<String>,
) -> Vec<Culprit> {
    let needs_events = shortfalls.iter().any(|(_, it)| it.refusal.is_none());
    let events = if needs_events {
        Events::read(cluster, "FailedCreate", notices)
    } else {
        Events::default()
    };
    let mut culprits = BTreeMap::new();
    for (id, shortfall) in shortfalls {
        let answer = shortfall.refusal.as_deref().or(events.about(id));
        let Some(owner) = cluster.owner_of(id).filter(|_| answer.is_some() || shortfall.is_empty)
        else {
            continue;
        };
        let cause = answer.map_or(NOT_CREATED, |answer| cause_of(answer, NOT_CREATED));
        let field = match answer.and_then(field_named_by) {
            _ if id.kind() == "Deployment" => "/spec/paused".to_owned(),
            field => pod_field(owner, field.unwrap_or_default()),
        };
        let mut culprit = Culprit::new(cause, owner.id(), field);
        culprit.message = format!("{} wanted and never created", counted(shortfall.missing, "pod"));
        culprit.severity = if answer.is_some() { Severity::Error } else { Severity::Warning };
        culprit.evidence.push(match answer {
            Some(answer) => format!("{id}: {answer}"),
            None => format!("no event of {id} says why; events are kept for an hour"),
        });
        let culprit = if id.kind() == "Deployment" {
            culprit.help.push(format!(
                "kubectl rollout resume deployment/{} -n {}",
                id.name(),
                id.namespace()
            ));
            culprit
        } else {
            with_usual_fixes(culprit)
        };
        culprits.entry((owner.id(), cause)).or_insert(culprit);
    }
    culprits.into_values().collect()
}

const NOT_CREATED: &str = "pods-not-created";

/// The field of the pod's spec that the API server's answer is about.
fn field_named_by(answer: &str) -> Option<&'static str> {
    const FIELDS: [(&str, &str); 7] = [
        ("PriorityClass", "/priorityClassName"),
        ("RuntimeClass", "/runtimeClassName"),
        ("service account", "/serviceAccountName"),
        ("PodSecurity", "/securityContext"),
        ("quota", "/containers"),
        (" per Container", "/containers"),
        (".resources.", "/containers"),
    ];
    FIELDS.into_iter().find(|(words, _)| answer.contains(words)).map(|(_, field)| field)
}

/// A Deployment that has passed its progress deadline.
pub(super) fn stalled_rollout(id: &ObjectId, root: Node<'_>) -> Option<Culprit> {
    let progress = condition(root, "Progressing", "False")?;
    if text_at(progress, "/reason") != "ProgressDeadlineExceeded" {
        return None;
    }
    let [wanted, updated, available] =
        ["/spec/replicas", "/status/updatedReplicas", "/status/availableReplicas"]
            .map(|pointer| number_at(root, pointer).unwrap_or(0));
    let mut culprit = Culprit::new("rollout-stalled", id, "/spec/template");
    culprit.severity = if available < wanted { Severity::Error } else { Severity::Warning };
    culprit.message = format!(
        "the rollout has stalled with {updated} of {} updated and {available} available",
        counted(wanted, "pod")
    );
    culprit.evidence.push(format!("the controller says: {}", text_at(progress, "/message")));
    Some(with_usual_fixes(culprit))
}

pub(super) fn failing_autoscaler(id: &ObjectId, root: Node<'_>) -> Option<Culprit> {
    let failed =
        condition(root, "AbleToScale", "False").or(condition(root, "ScalingActive", "False"))?;
    let (reason, answer) = (text_at(failed, "/reason"), text_at(failed, "/message"));
    // This is how it says that someone has scaled the target to zero.
    if reason == "ScalingDisabled" {
        return None;
    }
    let field = if reason.ends_with("Metric") { "/spec/metrics" } else { "/spec/scaleTargetRef" };
    let mut culprit =
        Culprit::new(cause_of(&format!("{reason} {answer}"), "hpa-failing"), id, field);
    let [kind, name] =
        ["/spec/scaleTargetRef/kind", "/spec/scaleTargetRef/name"].map(|it| text_at(root, it));
    culprit.message = format!("{kind} {name} is not being scaled");
    culprit.evidence.push(format!("the controller says: {answer}"));
    Some(with_usual_fixes(culprit))
}
