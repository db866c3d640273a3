//! Slips in `apiVersion` and `kind`, which would otherwise let an object pass unchecked.

use seaworthy_document::Node;
use seaworthy_policies::{Kind, Object};

/// Built-in kinds that rules check. No custom kind can live in their API groups.
const CHECKED: [(&str, &str); 11] = [
    ("v1", "Pod"),
    ("v1", "Service"),
    ("v1", "ReplicationController"),
    ("apps/v1", "Deployment"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "DaemonSet"),
    ("apps/v1", "ReplicaSet"),
    ("batch/v1", "Job"),
    ("batch/v1", "CronJob"),
    ("policy/v1", "PodDisruptionBudget"),
    ("autoscaling/v2", "HorizontalPodAutoscaler"),
];

/// The complaint about an evident manifest that has only one of the two keys.
pub(super) fn missing(root: Node<'_>) -> Option<String> {
    let has = |key| root.get(key).and_then(Node::as_str).is_some_and(|text| !text.is_empty());
    let is_evident = root.at("/metadata/name").is_some() && has("apiVersion") != has("kind");
    is_evident
        .then(|| format!("this object has no {}", if has("kind") { "apiVersion" } else { "kind" }))
}

/// The complaint about a checked kind that is misspelt or put in the wrong built-in group.
pub(super) fn mistaken(object: &Object) -> Option<String> {
    let (api_version, kind) = (object.id().api_version(), object.id().kind());
    let group = |api_version: &'_ str| api_version.find('/').map_or(0, |end| end + 1);
    let is_own_group = |known: &str| known[..group(known)] == api_version[..group(api_version)];
    if object.kind() != Kind::Other || !CHECKED.iter().any(|(known, _)| is_own_group(known)) {
        return None;
    }
    let written = kind.to_lowercase();
    let is_near = |name: &str| {
        name.len().abs_diff(written.len()) <= 1
            && strsim::osa_distance(&name.to_lowercase(), &written) <= 1
    };
    let (version, name) = CHECKED.iter().find(|(_, name)| is_near(name))?;
    Some(format!("{api_version} has no kind {kind:?}; did you mean {name} in {version}?"))
}
