//! Pods that the scheduler could not place, grouped by owner. The simulator adds the counts that
//! explain why.

use std::collections::BTreeMap;

use seaworthy_document::Node;
use seaworthy_policies::diagnose::{Culprit, Placement};
use seaworthy_policies::{ObjectId, Severity};

use super::fields::{items_at, text_at};
use super::reporting::{LiveCluster, name_to_report, some_of, with_usual_fixes};
use crate::report::counted;
use crate::triage::log::Recogniser;

/// What the scheduler said of a pod that it could not place.
pub(super) fn unschedulable_message(pod: Node<'_>) -> Option<String> {
    let is_unschedulable = |condition: &Node| {
        text_at(*condition, "/type") == "PodScheduled"
            && text_at(*condition, "/reason") == "Unschedulable"
    };
    let condition = items_at(pod, "/status/conditions").find(is_unschedulable)?;
    let is_waiting =
        text_at(pod, "/spec/nodeName").is_empty() && text_at(pod, "/status/phase") == "Pending";
    is_waiting.then(|| text_at(condition, "/message").to_owned())
}

pub(super) fn culprits(
    cluster: &LiveCluster,
    unschedulable: &[(ObjectId, String)],
    placement: &Placement,
) -> Vec<Culprit> {
    let mut groups: BTreeMap<_, Vec<&(ObjectId, String)>> = BTreeMap::new();
    for entry @ (pod, message) in unschedulable {
        let cause =
            Recogniser::shared().cause(message).map_or("scheduling-failed", |cause| cause.id);
        if let Some(owner) = cluster.owner_of(pod) {
            groups.entry((name_to_report(owner), cause)).or_default().push(entry);
        }
    }
    let explain = |((owner, cause), pods): ((&ObjectId, _), Vec<&(ObjectId, String)>)| {
        let (first, scheduler_said) = pods[0];
        // The simulator does not model everything that can block a pod, such as a volume. It then
        // finds room for the pod, and has no counts to add.
        let mut culprit = placement
            .unplaced
            .get(first)
            .cloned()
            .unwrap_or_else(|| Culprit::new(cause, owner, ""));
        (culprit.cause, culprit.severity) = (cause, Severity::Error);
        let names = some_of(pods.iter().map(|(pod, _)| pod.name()));
        culprit.message = format!("{} Pending: {names}", counted(pods.len(), "pod"));
        let reason =
            String::from_utf8_lossy(&Recogniser::shared().without_preemption(scheduler_said))
                .into_owned();
        let reason = reason.trim_end().trim_end_matches("no new claims to deallocate,").trim_end();
        culprit.evidence.push(format!("the scheduler says: {reason}"));
        with_usual_fixes(culprit)
    };
    groups.into_iter().map(explain).collect()
}
