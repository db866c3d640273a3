//! Keeps watched objects in the index.

use std::sync::Arc;

use kube::api::ApiResource;
use seaworthy_document::Node;
use seaworthy_document::unstable::text_at;
use seaworthy_policies::unstable::read_stored;
use seaworthy_policies::unstable::{TemplateOwner, api_group, template_owner};
use seaworthy_policies::{Config, Object, ObjectId};

use super::kinds::WatchedKind;
use super::{Cache, Observer};

pub(super) fn put(
    cache: &Cache,
    observer: &dyn Observer,
    resource: &ApiResource,
    document: Node<'_>,
    config: &Config,
) {
    let reading = read_stored(document, &resource.api_version, &resource.kind, config);
    let Some(mut object) = reading.object.filter(|it| !is_represented(it)) else {
        return remove(cache, observer, &id_of(resource, document));
    };
    let cached = cache.read().index.get(object.id()).cloned();
    match cached {
        // Most events change only a status, which the model leaves out.
        Some(cached) if *cached == object => return,
        Some(cached) => observer.superseded(&cached),
        None => {}
    }
    cache.shared_parts.lock().share(&mut object);
    let object = Arc::new(object);
    cache.contents.write().index.replace(Arc::clone(&object));
    note_change(cache, object.id());
}

pub(super) fn remove(cache: &Cache, observer: &dyn Observer, id: &ObjectId) {
    let Some(cached) = cache.read().index.get(id).cloned() else { return };
    observer.superseded(&cached);
    cache.contents.write().index.remove(id);
    note_change(cache, id);
}

pub(super) fn retain(
    cache: &Cache,
    observer: &dyn Observer,
    watched_kind: &WatchedKind,
    keep: impl Fn(&ObjectId) -> bool,
) {
    let is_gone = |object: &&Arc<Object>| {
        let id = object.id();
        id.kind() == watched_kind.name
            && api_group(id.api_version()) == watched_kind.group
            && !keep(id)
    };
    let gone: Vec<_> = cache.read().index.objects().filter(is_gone).cloned().collect();
    for object in gone {
        remove(cache, observer, object.id());
    }
}

pub(super) fn id_of(resource: &ApiResource, document: Node<'_>) -> ObjectId {
    let [namespace, name] =
        ["/metadata/namespace", "/metadata/name"].map(|it| text_at(document, it));
    ObjectId::new(&resource.api_version, &resource.kind, namespace, name)
}

/// Whether a watched workload made this object and stands for it. Such objects are not kept, which
/// saves memory: a Deployment has up to ten old ReplicaSets.
fn is_represented(object: &Object) -> bool {
    template_owner(object) == Some(TemplateOwner::Workload)
}

fn note_change(cache: &Cache, id: &ObjectId) {
    cache.note_change(if id.kind() == "Namespace" { id.name() } else { id.namespace() });
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Cache;

    fn is_kept(api_version: &str, kind: &str, controller: &str) -> bool {
        let owner =
            json!({"apiVersion": "v1", "kind": controller, "name": "web", "controller": true});
        let cache = Cache::holding(&[json!({
            "apiVersion": api_version, "kind": kind,
            "metadata": {"namespace": "shop", "name": "web-1", "ownerReferences": [owner]},
            "spec": {"template": {"spec": {"containers": [{"name": "app"}]}}},
        })]);
        cache.read().index.objects().count() == 1
    }

    #[test]
    fn what_an_operator_made_is_kept_because_no_cached_workload_stands_for_it() {
        for (api_version, kind, workload) in [
            ("apps/v1", "ReplicaSet", "Deployment"),
            ("apps/v1", "ReplicaSet", "Rollout"),
            ("v1", "ReplicationController", "DeploymentConfig"),
            ("batch/v1", "Job", "CronJob"),
        ] {
            assert!(!is_kept(api_version, kind, workload), "{kind} of {workload}");
            assert!(is_kept(api_version, kind, "Operator"), "{kind}");
        }
    }
}
