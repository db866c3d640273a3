//! Pods that the scheduler could not place, grouped by owner. The simulator adds the counts that
//! explain why.

use std::collections::BTreeMap;

use seaworthy_document::Node;
use seaworthy_document::unstable::text_at;
use seaworthy_policies::diagnose::{Culprit, Placement};
use seaworthy_policies::unstable::{VolumeHold, volume_hold};
use seaworthy_policies::{ObjectId, Severity};

use super::fields::items_at;
use super::reporting::{LiveCluster, cause_of, name_to_report, some_of, with_usual_fixes};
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
        let cause = cause_of(message, "scheduling-failed");
        if let Some(owner) = cluster.owner_of(pod) {
            groups.entry((name_to_report(owner), cause)).or_default().push(entry);
        }
    }
    let explain = |((owner, cause), pods): ((&ObjectId, _), Vec<&(ObjectId, String)>)| {
        let (first, scheduler_said) = pods[0];
        // The simulator does not model everything that can block a pod, such as a device. It then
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
        let pod = cluster.context.index.get(first);
        match pod.and_then(|pod| volume_hold(cluster.context, pod)) {
            Some(hold) => held_by_volume(culprit, hold),
            None => with_usual_fixes(culprit),
        }
    };
    groups.into_iter().map(explain).collect()
}

/// The usual fixes assume that any node would do, and some would remove the only one that can.
fn held_by_volume(mut culprit: Culprit, hold: VolumeHold) -> Culprit {
    // For these the scheduler found a node that the volume allows, and refused it for another reason.
    let is_later_filter =
        ["scheduling-spread", "scheduling-pod-affinity", "scheduling-topology-label"]
            .contains(&culprit.cause);
    if is_later_filter {
        culprit.help.push("the pod cannot leave its volume, so relax this constraint, or move the pods that are in its way".to_owned());
    } else {
        culprit.pointer = hold.pointer;
        culprit.help.push(hold.help);
    }
    culprit.evidence.insert(0, hold.evidence);
    culprit
}
