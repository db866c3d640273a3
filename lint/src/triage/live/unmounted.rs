//! Pods that have a node and wait there for a volume, by owner.

use std::collections::BTreeMap;

use seaworthy_document::Node;
use seaworthy_document::unstable::text_at;
use seaworthy_policies::diagnose::Culprit;
use seaworthy_policies::unstable::pod_field;
use seaworthy_policies::{ObjectId, Severity};

use super::events::Events;
use super::fields::items_at;
use super::reporting::{LiveCluster, cause_of, name_to_report, some_of, with_usual_fixes};
use crate::report::counted;

/// Whether the pod has a node and none of its containers has been made. The kubelet mounts every
/// volume before it makes one.
pub(super) fn is_waiting(pod: Node<'_>) -> bool {
    let mut statuses = items_at(pod, "/status/initContainerStatuses")
        .chain(items_at(pod, "/status/containerStatuses"));
    let is_unmade = |status| {
        matches!(text_at(status, "/state/waiting/reason"), "ContainerCreating" | "PodInitializing")
    };
    text_at(pod, "/status/phase") == "Pending"
        && !text_at(pod, "/spec/nodeName").is_empty()
        && statuses.all(is_unmade)
}

pub(super) fn culprits(
    cluster: &LiveCluster,
    waiting: &[ObjectId],
    notices: &mut Vec<String>,
) -> Vec<Culprit> {
    if waiting.is_empty() {
        return Vec::new();
    }
    // A mount that times out after a failed attach says less than the attach did.
    let events =
        ["FailedAttachVolume", "FailedMount"].map(|reason| Events::read(cluster, reason, notices));
    let mut groups = BTreeMap::new();
    for pod in waiting {
        let answer = events.iter().find_map(|events| events.about(pod));
        let (Some(answer), Some(owner)) = (answer, cluster.owner_of(pod)) else { continue };
        let key = (name_to_report(owner), cause_of(answer, "volume-not-mounted"));
        groups.entry(key).or_insert((owner, answer, Vec::new())).2.push(pod.name());
    }
    let mut culprits = Vec::new();
    for ((name, cause), (owner, answer, pods)) in groups {
        let field = if name == owner.id() { pod_field(owner, "/volumes") } else { String::new() };
        let mut culprit = Culprit::new(cause, name, field);
        culprit.severity = Severity::Error;
        culprit.message = format!(
            "{} waiting for a volume: {}",
            counted(pods.len(), "pod"),
            some_of(pods.into_iter())
        );
        culprit.evidence.push(format!("an event says: {answer}"));
        culprits.push(with_usual_fixes(culprit));
    }
    culprits
}
