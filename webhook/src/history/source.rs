//! The kinds that hold a workload's revisions, and how to read one.

use std::hash::{DefaultHasher, Hash, Hasher};

use seaworthy_document::{Node, Value};
use seaworthy_policies::unstable::KINDS;
use seaworthy_policies::unstable::{REVISION_HASH, ROLLOUT_HASH, TEMPLATE_HASH};
use seaworthy_policies::{Kind, ObjectId};

use super::errors::hash;
use crate::cache::controller_of;

pub(crate) const TEMPLATE: &str = "/spec/template";

/// A controller adds these keys to the template of a revision, and a rollback takes them out again.
const ADDED_KEYS: [&str; 3] = [TEMPLATE_HASH, ROLLOUT_HASH, "$patch"];

/// The kind of revision, the kind of its owner, and a label that such a revision has. The label
/// tells whose it was after `kubectl delete --cascade=orphan` has taken its owner away.
const OWNERS: [(&str, &str, &str); 5] = [
    ("ReplicaSet", "Rollout", ROLLOUT_HASH),
    ("ReplicaSet", "Deployment", TEMPLATE_HASH),
    ("ReplicationController", "DeploymentConfig", "openshift.io/deployment-config.name"),
    ("ControllerRevision", "StatefulSet", "controller.kubernetes.io/hash"),
    ("ControllerRevision", "DaemonSet", REVISION_HASH),
];

/// The kind that holds the revisions of this kind. The cache keeps no Pods, so a Pod that has no
/// controller is kept as its own only revision.
pub(super) fn revision_kind(owner: Kind) -> Option<&'static str> {
    match owner {
        Kind::Deployment | Kind::Rollout => Some("ReplicaSet"),
        Kind::DeploymentConfig => Some("ReplicationController"),
        Kind::StatefulSet | Kind::DaemonSet => Some("ControllerRevision"),
        Kind::Pod => Some("Pod"),
        _ => None,
    }
}

/// The workload that this is a revision of.
pub(super) fn owner_of(kind: &str, revision: Node<'_>) -> Option<ObjectId> {
    let namespace = revision.at("/metadata/namespace")?.as_str()?;
    let name = revision.at("/metadata/name")?.as_str()?;
    let mut owners = OWNERS.into_iter().filter(|(revision_kind, ..)| *revision_kind == kind);
    let (owner_kind, owner_name) = match controller_of(revision) {
        Some(controller) => {
            let controller_kind = controller.get("kind")?.as_str()?;
            owners.find(|(_, owner_kind, _)| *owner_kind == controller_kind)?;
            (controller_kind, controller.get("name")?.as_str()?)
        }
        None if kind == "Pod" => (kind, name),
        None => {
            let labels = revision.at("/metadata/labels")?;
            let (_, owner_kind, _) = owners.find(|(.., label)| labels.get(label).is_some())?;
            // The name of a revision is that of its workload, a dash and a suffix.
            (owner_kind, name.rsplit_once('-')?.0)
        }
    };
    let api_version = KINDS.iter().find(|info| info.name == owner_kind)?.api_version();
    Some(ObjectId::new(&api_version, owner_kind, namespace, owner_name))
}

/// The part of a revision that reads as its owner would.
pub(super) fn workload_in<'a>(kind: &str, revision: Node<'a>) -> Option<Node<'a>> {
    if kind == "ControllerRevision" { revision.get("data") } else { Some(revision) }
}

/// A hash that a revision's template shares with that of a workload which is rolled back to it.
pub(super) fn template_hash(workload: Node<'_>) -> Option<u32> {
    workload.at(TEMPLATE).map(|template| content_hash(template) as u32)
}

/// The order of a map's keys does not count, because a ControllerRevision has them sorted.
fn content_hash(node: Node<'_>) -> u64 {
    match node.value() {
        Value::Null => 0,
        Value::Bool(flag) => hash(flag),
        Value::Int(number) => hash(number),
        Value::Float(number) => hash(number.to_bits()),
        Value::Str(text) => hash(text),
        Value::Seq => {
            let mut hasher = DefaultHasher::new();
            for item in node.items() {
                content_hash(item).hash(&mut hasher);
            }
            hasher.finish()
        }
        Value::Map => {
            let mut sum = 0_u64;
            for (key, value) in node.entries() {
                if value.value() != Value::Null && !ADDED_KEYS.contains(&key) {
                    sum = sum.wrapping_add(hash((key, content_hash(value))));
                }
            }
            sum
        }
    }
}
