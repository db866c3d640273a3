//! Pods that the scheduler has refused, by owner, with the simulator's arithmetic.

use std::collections::BTreeMap;

use seaworthy_document::Node;
use seaworthy_policies::diagnose::{Culprit, Placement};
use seaworthy_policies::{ObjectId, Severity};

use super::{Inquiry, items_at, name_to_report, some_of, text_at, with_usual_fixes};
use crate::report::counted;

/// What the scheduler said of a pod that it could not place.
pub(super) fn refusal(pod: Node<'_>) -> Option<String> {
    let is_refusal = |condition: &Node| {
        text_at(*condition, "/type") == "PodScheduled"
            && text_at(*condition, "/reason") == "Unschedulable"
    };
    let condition = items_at(pod, "/status/conditions").find(is_refusal)?;
    let is_waiting =
        text_at(pod, "/spec/nodeName").is_empty() && text_at(pod, "/status/phase") == "Pending";
    is_waiting.then(|| text_at(condition, "/message").to_owned())
}

pub(super) fn culprits(
    inquiry: &Inquiry,
    refused: &[(ObjectId, String)],
    placement: &Placement,
) -> Vec<Culprit> {
    let mut groups: BTreeMap<_, Vec<&(ObjectId, String)>> = BTreeMap::new();
    for refusal @ (pod, message) in refused {
        let cause = inquiry.recogniser.cause(message).map_or("scheduling-failed", |cause| cause.id);
        if let Some(owner) = inquiry.owner_of(pod) {
            groups.entry((name_to_report(owner), cause)).or_default().push(refusal);
        }
    }
    let explain = |((owner, cause), pods): ((&ObjectId, _), Vec<&(ObjectId, String)>)| {
        let (first, scheduler_said) = pods[0];
        // The simulator finds room for a pod that is held by what it does not model, such as a volume.
        let mut culprit = placement
            .unplaced
            .get(first)
            .cloned()
            .unwrap_or_else(|| Culprit::new(cause, owner, ""));
        (culprit.cause, culprit.severity) = (cause, Severity::Error);
        let names = some_of(pods.iter().map(|(pod, _)| pod.name()));
        culprit.message = format!("{} Pending: {names}", counted(pods.len(), "pod"));
        let verdict =
            String::from_utf8_lossy(&inquiry.recogniser.essence(scheduler_said)).into_owned();
        let verdict =
            verdict.trim_end().trim_end_matches("no new claims to deallocate,").trim_end();
        culprit.evidence.push(format!("the scheduler says: {verdict}"));
        with_usual_fixes(culprit)
    };
    groups.into_iter().map(explain).collect()
}
