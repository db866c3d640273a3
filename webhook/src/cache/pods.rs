//! Adds up restarts and crash loops by workload. A healthy pod costs no memory.

use std::collections::{HashMap, HashSet};
use std::ops::Add;
use std::sync::Arc;

use seaworthy_document::unstable::text_at;
use seaworthy_document::{Node, Value};
use seaworthy_policies::unstable::{ROLLOUT_HASH, TEMPLATE_HASH};
use seaworthy_policies::{Health, ObjectId};

use super::Cache;

/// These workloads own their pods through one ReplicaSet or ReplicationController for each
/// revision. A label on the pod tells which kind of workload it is.
const REVISION_LABELS: [(&str, &str); 3] = [
    (ROLLOUT_HASH, "Rollout"),
    (TEMPLATE_HASH, "Deployment"),
    ("deploymentconfig", "DeploymentConfig"),
];

/// The pods that have restarted or are in a crash loop. Each is identified by a hash of its
/// namespace and name.
#[derive(Default)]
pub(super) struct Pods {
    owners: HashMap<u64, Arc<ObjectId>>,
    unhealthy: HashMap<Arc<ObjectId>, Vec<(u64, Health)>>,
}

impl Pods {
    pub(super) fn put(&mut self, cache: &Cache, pod: u64, document: Node<'_>) {
        let health = Health::of_pod(document);
        let owner = if health == Health::default() { None } else { workload_of(document) };
        let Some(owner) = owner else { return self.remove(cache, pod) };
        if self.owners.get(&pod).is_some_and(|known| **known != owner) {
            self.remove(cache, pod);
        }
        let entry = self.unhealthy.entry(Arc::new(owner));
        let owner = Arc::clone(entry.key());
        let pods = entry.or_default();
        if !pods.contains(&(pod, health)) {
            pods.retain(|(other, _)| *other != pod);
            pods.push((pod, health));
            publish(cache, &owner, pods);
            self.owners.insert(pod, owner);
        }
    }

    pub(super) fn contains(&self, pod: u64) -> bool {
        self.owners.contains_key(&pod)
    }

    pub(super) fn remove(&mut self, cache: &Cache, pod: u64) {
        let Some(owner) = self.owners.remove(&pod) else { return };
        let Some(pods) = self.unhealthy.get_mut(&owner) else { return };
        pods.retain(|(other, _)| *other != pod);
        publish(cache, &owner, pods);
        if pods.is_empty() {
            self.unhealthy.remove(&owner);
        }
    }

    pub(super) fn retain(&mut self, cache: &Cache, listed: &HashSet<u64>) {
        let gone: Vec<_> =
            self.owners.keys().filter(|pod| !listed.contains(pod)).copied().collect();
        for pod in gone {
            self.remove(cache, pod);
        }
    }
}

fn publish(cache: &Cache, workload: &ObjectId, pods: &[(u64, Health)]) {
    let sum = pods.iter().map(|(_, health)| *health).fold(Health::default(), Add::add);
    cache.contents.write().index.set_health(workload, sum);
    cache.note_change(workload.namespace());
}

pub(crate) fn controller_of(object: Node<'_>) -> Option<Node<'_>> {
    let controls = |owner: &Node<'_>| {
        owner.get("controller").is_some_and(|flag| flag.value() == Value::Bool(true))
    };
    object.at("/metadata/ownerReferences")?.items().find(controls)
}

fn workload_of(pod: Node<'_>) -> Option<ObjectId> {
    let owner = controller_of(pod)?;
    let (mut kind, mut name) = (text_at(owner, "/kind"), text_at(owner, "/name"));
    let has_label = |label| pod.at("/metadata/labels").and_then(|it| it.get(label)).is_some();

    // The name of a revision is that of its workload, a dash and a suffix.
    if matches!(kind, "ReplicaSet" | "ReplicationController")
        && let Some((_, workload_kind)) =
            REVISION_LABELS.into_iter().find(|(label, _)| has_label(*label))
        && let Some((workload_name, _)) = name.rsplit_once('-')
    {
        (kind, name) = (workload_kind, workload_name);
    }
    Some(ObjectId::new("", kind, text_at(pod, "/metadata/namespace"), name))
}
