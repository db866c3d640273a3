//! What kube's watcher hands over, in place of a typed object many times the size.

use std::borrow::Cow;

use kube::Resource;
use kube::api::{ApiResource, ObjectMeta};
use kube::core::DynamicResourceScope;
use seaworthy_document::Document;
use seaworthy_document::unstable::text_at;
use serde::{Deserialize, Deserializer};

use crate::server_object::ServerObject;

/// An object of any kind in compact form, with the one piece of metadata that kube's watcher reads.
#[derive(Clone, Debug)]
pub(super) struct WatchedObject {
    metadata: ObjectMeta,
    pub(super) document: Document,
}

impl<'de> Deserialize<'de> for WatchedObject {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ServerObject(document) = ServerObject::deserialize(deserializer)?;
        let version = text_at(document.root(), "/metadata/resourceVersion").to_owned();
        let metadata = ObjectMeta { resource_version: Some(version), ..ObjectMeta::default() };
        Ok(Self { metadata, document })
    }
}

impl Resource for WatchedObject {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&resource.kind)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&resource.group)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&resource.version)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&resource.plural)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
