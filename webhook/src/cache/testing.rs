//! Fills a cache without a cluster.

use kube::api::{ApiResource, GroupVersionKind, TypeMeta};
use seaworthy_document::Document;
use seaworthy_policies::{Config, Kind};
use serde_json::Value;

use super::contents::WatchState;
use super::{Cache, WatchedKind, objects};

impl Cache {
    pub(crate) fn holding(objects: &[Value]) -> Self {
        let cache = Self::default();
        for watched_kind in WatchedKind::standard() {
            cache.contents.write().set_state(&watched_kind, WatchState::Live);
            for object in objects.iter().filter(|object| object["kind"] == *watched_kind.name) {
                let types: TypeMeta = serde_json::from_value(object.clone()).unwrap();
                let resource = ApiResource::from_gvk(&GroupVersionKind::try_from(types).unwrap());
                cache.contents.write().set_resource(&watched_kind, &resource);
                let document = Document::from_json(object);
                objects::put(&cache, &(), &resource, document.root(), &Config::default());
            }
        }
        cache
    }

    pub(crate) fn break_watch(&self, kind: Kind) {
        let watched_kind = WatchedKind::standard()
            .into_iter()
            .find(|watched_kind| watched_kind.kind == kind)
            .unwrap();
        self.contents.write().set_state(&watched_kind, WatchState::Stale);
    }
}
