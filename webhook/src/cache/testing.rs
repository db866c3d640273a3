//! Fills a cache without a cluster.

use kube::api::{ApiResource, GroupVersionKind, TypeMeta};
use seaworthy_document::Document;
use seaworthy_policies::{Config, Kind};
use serde_json::Value;

use super::snapshot::State;
use super::{Cache, Source, objects};

impl Cache {
    pub(crate) fn holding(objects: &[Value]) -> Self {
        let cache = Self::default();
        for source in Source::standard() {
            cache.snapshot.write().set_state(&source, State::Live);
            for object in objects.iter().filter(|object| object["kind"] == *source.name) {
                let types: TypeMeta = serde_json::from_value(object.clone()).unwrap();
                let resource = ApiResource::from_gvk(&GroupVersionKind::try_from(types).unwrap());
                cache.snapshot.write().set_resource(&source, &resource);
                let document = Document::from_json(object);
                objects::put(&cache, &resource, document.root(), &Config::default());
            }
        }
        cache
    }

    pub(crate) fn break_watch(&self, kind: Kind) {
        let source = Source::standard().into_iter().find(|source| source.kind == kind).unwrap();
        self.snapshot.write().set_state(&source, State::Stale);
    }
}
