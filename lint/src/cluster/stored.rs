//! Single objects of a cluster, read whole when a rule first asks for them.
//!
//! Each is read as a list with a field selector, since the documented role can list and cannot get.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use seaworthy_document::{Document, Node};
use seaworthy_policies::unstable::api_group;
use seaworthy_policies::{Kind, ObjectId};
use serde_json::{Value, json};

use super::discovery::{self, Discovered, ServedKind, WantedKind};
use super::error::ApiError;
use super::list;
use super::session::Session;

/// A table of Secrets has their types and metadata, and none of their data.
const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";

type Answers<K, V> = Mutex<HashMap<K, Arc<OnceLock<V>>>>;

pub(crate) struct Stored {
    session: Session,
    /// By `apiVersion` and kind.
    served: Answers<[String; 2], Option<Arc<ServedKind>>>,
    objects: Answers<ObjectId, Option<Document>>,
    lists: Answers<[String; 2], Option<Arc<[Document]>>>,
    /// Why each resource could not be read.
    failures: Mutex<BTreeMap<String, ApiError>>,
}

impl fmt::Debug for Stored {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.session.server)
    }
}

// The public `Context` refers to this through its host, and may be held across a caught panic. The
// client only reads, so a panic can leave nothing half changed.
impl std::panic::RefUnwindSafe for Stored {}

impl Stored {
    pub(super) fn new(session: Session) -> Self {
        session.progress.finish_and_clear();
        let (served, objects, lists, failures) = Default::default();
        Self { session, served, objects, lists, failures }
    }

    pub(crate) fn get(&self, id: &ObjectId) -> Option<Document> {
        once(&self.objects, id.clone(), || {
            let resource = self.served(id.api_version(), id.kind())?;
            let namespace = utf8_percent_encode(id.namespace(), NON_ALPHANUMERIC).to_string();
            // A placeholder, or a name that no object can have, would break the selector.
            if id.name().contains(['\\', ',', '=', '/', '%']) || id.namespace().contains(['/', '%'])
            {
                return None;
            }
            let name = utf8_percent_encode(id.name(), NON_ALPHANUMERIC);
            let path =
                format!("{}?fieldSelector=metadata.name%3D{name}", resource.path(Some(&namespace)));
            self.ask(&resource, || self.first_at(&path, &resource))?
        })
    }

    pub(crate) fn list(&self, api_version: &str, kind: &str) -> Option<Arc<[Document]>> {
        once(&self.lists, [api_version, kind].map(str::to_owned), || {
            let resource = self.served(api_version, kind)?;
            let keep = |root: serde_json::Result<Node<'_>>| {
                Some(Document::from_json(&root.ok()?.to_json()))
            };
            let all = || self.session.block_on(list::all(&self.session, &resource, None, &keep));
            Some(self.ask(&resource, all)?.into_iter().flatten().collect())
        })
    }

    /// The CustomResourceDefinition of a kind, which is named for its resource and its group.
    pub(crate) fn definition(&self, group: &str, kind: &str) -> Option<Document> {
        let wanted = [WantedKind { group, name: kind, kind: Kind::Other }];
        let resource = once(&self.served, [group, kind].map(str::to_owned), || {
            let found = self.session.block_on(discovery::find(&self.session.api, &wanted));
            match found.map_err(|error| self.fail(group, error)).ok()?.pop()? {
                Discovered::Served(resource) => Some(Arc::new(resource)),
                Discovered::Unknown(..) => None,
            }
        })?;
        let name = format!("{}.{group}", resource.plural);
        self.get(&ObjectId::new("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", &name))
    }

    /// What could not be read, each with whether RBAC is the cause.
    pub(crate) fn failures(&self) -> Vec<(String, bool)> {
        let failures = lock(&self.failures);
        let describe = |(resource, error): (&String, &ApiError)| {
            let message =
                format!("cannot list {resource}: {error}; the checks that need them did not run");
            (message, matches!(error, ApiError::Forbidden))
        };
        failures.iter().map(describe).collect()
    }

    fn served(&self, api_version: &str, kind: &str) -> Option<Arc<ServedKind>> {
        once(&self.served, [api_version, kind].map(str::to_owned), || {
            // The text comes from a manifest, and becomes part of a URL.
            let is_plain = |part: &str| {
                part.starts_with(|it: char| it.is_ascii_alphanumeric())
                    && part.chars().all(|it| it.is_ascii_alphanumeric() || it == '.' || it == '-')
            };
            if !api_version.splitn(2, '/').all(is_plain) {
                return None;
            }
            let wanted = WantedKind {
                group: api_group(api_version),
                name: kind,
                kind: Kind::of(api_group(api_version), kind),
            };
            let found =
                self.session.block_on(discovery::find_at(&self.session.api, api_version, &wanted));
            found.map_err(|error| self.fail(api_version, error)).ok()?.map(Arc::new)
        })
    }

    fn first_at(&self, path: &str, resource: &ServedKind) -> Result<Option<Document>, ApiError> {
        let is_secret = resource.kind == Kind::Secret;
        let accept = if is_secret { TABLE } else { super::session::JSON };
        let mut page: Value =
            serde_json::from_str(&self.session.block_on(self.session.api.get(path, accept))?)?;
        let mut item = match page.pointer_mut(if is_secret { "/rows/0" } else { "/items/0" }) {
            Some(item) if item.is_object() => item.take(),
            _ => return Ok(None),
        };
        if is_secret {
            // An annotation can hold a copy of the data.
            let of = |key: &str| item["object"]["metadata"][key].clone();
            let metadata = json!({"name": of("name"), "namespace": of("namespace"), "labels": of("labels"), "uid": of("uid")});
            item = json!({"metadata": metadata, "type": item["cells"][1]});
        }
        item["apiVersion"] = resource.api_version.as_str().into();
        item["kind"] = resource.kind_name.as_str().into();
        Ok(Some(Document::from_json(&item)))
    }

    /// After one failure, a resource is not asked for again.
    fn ask<T>(
        &self,
        resource: &ServedKind,
        request: impl FnOnce() -> Result<T, ApiError>,
    ) -> Option<T> {
        if lock(&self.failures)
            .iter()
            .any(|(failed, error)| *failed == resource.plural || error.is_fatal())
        {
            return None;
        }
        request().map_err(|error| self.fail(&resource.plural, error)).ok()
    }

    fn fail(&self, resource: &str, error: ApiError) {
        lock(&self.failures).entry(resource.to_owned()).or_insert(error);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Threads that ask the same question wait for one answer.
fn once<K: Eq + Hash, V: Clone>(answers: &Answers<K, V>, key: K, work: impl FnOnce() -> V) -> V {
    let answer = lock(answers).entry(key).or_default().clone();
    answer.get_or_init(work).clone()
}
