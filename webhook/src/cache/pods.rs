//! Adds up restarts and crash loops by workload. A healthy pod costs no memory.

use std::collections::{HashMap, HashSet};
use std::ops::Add;
use std::sync::Arc;

use seaworthy_document::{Node, Value};
use seaworthy_policies::{Health, ObjectId};

use super::Cache;
use super::watched::text_at;

/// The label that marks the pods of a workload which owns them through one object per revision.
const REVISED: [(&str, &str); 3] = [
    ("rollouts-pod-template-hash", "Rollout"),
    ("pod-template-hash", "Deployment"),
    ("deploymentconfig", "DeploymentConfig"),
];

/// Pods are known by the hash of their name.
#[derive(Default)]
pub(super) struct Pods {
    owners: HashMap<u64, Arc<ObjectId>>,
    troubled: HashMap<Arc<ObjectId>, Vec<(u64, Health)>>,
}

impl Pods {
    pub(super) fn put(&mut self, cache: &Cache, pod: u64, document: Node<'_>) {
        let health = Health::of_pod(document);
        let owner = (health != Health::default()).then(|| workload_of(document)).flatten();
        let Some(owner) = owner else { return self.remove(cache, pod) };
        if self.owners.get(&pod).is_some_and(|known| **known != owner) {
            self.remove(cache, pod);
        }
        let entry = self.troubled.entry(Arc::new(owner));
        let owner = Arc::clone(entry.key());
        let pods = entry.or_default();
        if !pods.contains(&(pod, health)) {
            pods.retain(|(other, _)| *other != pod);
            pods.push((pod, health));
            publish(cache, &owner, pods);
            self.owners.insert(pod, owner);
        }
    }

    pub(super) fn remove(&mut self, cache: &Cache, pod: u64) {
        let Some(owner) = self.owners.remove(&pod) else { return };
        let Some(pods) = self.troubled.get_mut(&owner) else { return };
        pods.retain(|(other, _)| *other != pod);
        publish(cache, &owner, pods);
        if pods.is_empty() {
            self.troubled.remove(&owner);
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
    cache.snapshot.write().index.set_health(workload, sum);
    cache.note_change(workload.namespace());
}

fn workload_of(pod: Node<'_>) -> Option<ObjectId> {
    let controls = |owner: &Node<'_>| {
        owner.get("controller").is_some_and(|flag| flag.value() == Value::Bool(true))
    };
    let owner = pod.at("/metadata/ownerReferences")?.items().find(controls)?;
    let (kind, name) = (text_at(owner, "/kind"), text_at(owner, "/name"));
    let has_label = |label| pod.at("/metadata/labels").and_then(|it| it.get(label)).is_some();
    let revised = REVISED
        .into_iter()
        .filter(|_| matches!(kind, "ReplicaSet" | "ReplicationController"))
        .find(|(label, _)| has_label(*label))
        .and_then(|(_, kind)| Some((kind, name.rsplit_once('-')?.0)));
    let (kind, name) = revised.unwrap_or((kind, name));
    Some(ObjectId::new("", kind, text_at(pod, "/metadata/namespace"), name))
}
