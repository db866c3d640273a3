//! Keeps watched objects in the index.

use std::sync::Arc;

use kube::api::ApiResource;
use seaworthy_document::Node;
use seaworthy_policies::{Config, Kind, Object, ObjectId};

use super::Cache;
use super::source::Source;
use super::watched::text_at;

pub(super) fn put(cache: &Cache, resource: &ApiResource, document: Node<'_>, config: &Config) {
    let reading = Object::read_as(document, &resource.api_version, &resource.kind, config);
    let Some(object) = reading.object.filter(|it| !is_represented(it)) else {
        return remove(cache, &id_of(resource, document));
    };
    // Most events change only a status, which the model leaves out.
    if cache.read().index.get(object.id()).is_some_and(|cached| **cached == object) {
        return;
    }
    let object = Arc::new(object);
    cache.snapshot.write().index.replace(Arc::clone(&object));
    note_change(cache, object.id());
}

pub(super) fn remove(cache: &Cache, id: &ObjectId) {
    if cache.read().index.get(id).is_some() {
        cache.snapshot.write().index.remove(id);
        note_change(cache, id);
    }
}

pub(super) fn retain(cache: &Cache, source: &Source, keep: impl Fn(&ObjectId) -> bool) {
    let is_gone = |object: &&Arc<Object>| {
        let id = object.id();
        let group = id.api_version().split_once('/').map_or("", |(group, _)| group);
        id.kind() == source.name && group == source.group && !keep(id)
    };
    let gone: Vec<_> = cache.read().index.objects().filter(is_gone).cloned().collect();
    for object in gone {
        remove(cache, object.id());
    }
}

pub(super) fn id_of(resource: &ApiResource, document: Node<'_>) -> ObjectId {
    let [namespace, name] =
        ["/metadata/namespace", "/metadata/name"].map(|it| text_at(document, it));
    ObjectId::new(&resource.api_version, &resource.kind, namespace, name)
}

/// Whether its owner is watched and stands for it. A Deployment keeps ten old ReplicaSets.
fn is_represented(object: &Object) -> bool {
    matches!(
        (object.kind(), object.controller().map(ObjectId::kind)),
        (Kind::ReplicaSet, Some("Deployment" | "Rollout"))
            | (Kind::ReplicationController, Some("DeploymentConfig"))
            | (Kind::Job, Some("CronJob"))
    )
}

fn note_change(cache: &Cache, id: &ObjectId) {
    cache.note_change(if id.kind() == "Namespace" { id.name() } else { id.namespace() });
}
