//! One version of a CustomResourceDefinition.

use std::sync::Arc;

use seaworthy_document::{Node, Value};

use super::schema::Schema;
use crate::Object;
use crate::behavior::apiserver::schema::is_built_in_group;
use crate::model::{CustomResourceDefinition, api_group};
use crate::scope::Scope;

pub(super) struct Definition {
    pub(super) plural: String,
    pub(super) is_namespaced: bool,
    pub(super) served: Vec<String>,
    /// `None` if the version is not served.
    pub(super) schema: Option<Schema>,
    /// The status is a subresource, so a manifest's is dropped.
    pub(super) drops_status: bool,
}

impl Definition {
    /// A CRD in the files comes before the cluster's, which it is about to replace.
    pub(super) fn find(scope: &Scope<'_>, api_version: &str, kind: &str) -> Option<Arc<Self>> {
        let group = api_group(api_version);
        if is_built_in_group(group) {
            return None;
        }
        Self::of(scope, scope.definition_of(group, kind), api_version, kind)
    }

    /// `source` is the CRD in a file, or `None` for the cluster's.
    pub(super) fn of(
        scope: &Scope<'_>,
        source: Option<&Object>,
        api_version: &str,
        kind: &str,
    ) -> Option<Arc<Self>> {
        let (host, (group, version)) = (scope.context.host?, api_version.split_once('/')?);
        let found = scope.shared((source.map(std::ptr::from_ref), api_version, kind), || {
            let document = match source.and_then(Object::downcast::<CustomResourceDefinition>) {
                Some(definition) => Some(Arc::clone(&definition.document)),
                None => host.stored_definition(group, kind).map(Arc::new),
            };
            (document.and_then(|it| Self::read(it.root(), version)).map(Arc::new), 0)
        });
        (*found).clone()
    }

    /// `None` for a CRD of the old API, whose schemas meant less, and for a patch to a CRD.
    fn read(root: Node<'_>, version: &str) -> Option<Self> {
        let text = |pointer| root.at(pointer).and_then(Node::as_str);
        if text("/apiVersion")? != "apiextensions.k8s.io/v1" {
            return None;
        }
        let is_served = |entry: &Node<'_>| {
            entry.get("served").is_some_and(|it| it.value() != Value::Bool(false))
        };
        let served = root.at("/spec/versions")?.items().filter(is_served);
        let name_of = |entry: Node<'_>| entry.get("name").and_then(Node::as_str).map(str::to_owned);
        let own = served.clone().find(|entry| name_of(*entry).is_some_and(|name| name == version));
        served.clone().next()?;
        Some(Self {
            plural: text("/spec/names/plural")?.to_owned(),
            is_namespaced: text("/spec/scope")? != "Cluster",
            served: served.filter_map(name_of).collect(),
            schema: own.and_then(|it| it.at("/schema/openAPIV3Schema")).map(Schema::read),
            drops_status: own.is_some_and(|it| {
                it.at("/subresources/status").is_some_and(|it| it.value() == Value::Map)
            }),
        })
    }
}
