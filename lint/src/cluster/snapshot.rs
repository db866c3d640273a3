//! Everything that could be read of a cluster, and an account of what could not.

use std::fmt;

use anyhow::{Context, bail, ensure};
use futures::{StreamExt, stream};
use seaworthy_document::Node;
use seaworthy_policies::{Config, Kind, KubeVersion, Object, View, Views};

use super::discovery::{self, Found, Resource, Wanted};
use super::failure::Failure;
use super::list;
use super::session::{JSON, Session};

/// Few enough to be a polite client of a server that is already in trouble.
const LISTS_AT_ONCE: usize = 4;

pub(crate) struct Snapshot {
    /// Sorted by namespace, kind and name.
    pub(crate) objects: Vec<Object>,
    /// Kinds that could not be read. Every other kind that was asked for is complete.
    pub(crate) hidden: Vec<Hidden>,
    /// Failures other than a refusal by RBAC, and objects that the model could not read.
    pub(crate) errors: Vec<String>,
    pub(crate) notices: Vec<String>,
    pub(crate) version: KubeVersion,
    /// Where `kubectl apply` would put an object that names no namespace.
    pub(crate) default_namespace: String,
    /// The one namespace that was read, if not all were.
    pub(crate) namespace: Option<String>,
    is_namespace_named: bool,
}

impl Snapshot {
    pub(crate) fn views(&self) -> Views {
        let mut views = Views::all(View::Complete);
        views.set(Kind::Other, View::Partial);
        for hidden in &self.hidden {
            views.set(hidden.kind, View::Absent);
        }
        views
    }

    /// Fails when the one namespace asked for does not exist, so that a slip in its name is not a clean result.
    pub(crate) fn require_namespace(&self) -> anyhow::Result<()> {
        let name = &self.default_namespace;
        let is_it =
            |object: &Object| object.kind() == Kind::Namespace && object.id().name() == name;
        let may_exist =
            self.views().of(Kind::Namespace) == View::Absent || self.objects.iter().any(is_it);
        ensure!(may_exist || !self.is_namespace_named, "the cluster has no namespace {name:?}");
        Ok(())
    }
}

pub(crate) struct Hidden {
    pub(crate) kind: Kind,
    pub(crate) resource: String,
    reason: String,
}

impl fmt::Display for Hidden {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cannot list {}: {}", self.resource, self.reason)
    }
}

pub(crate) struct Selection<'a> {
    pub(crate) namespace: Option<&'a str>,
    /// Read every namespace although one is named, unless RBAC allows only that one.
    pub(crate) tries_all: bool,
    pub(crate) config: &'a Config,
    pub(crate) wants: fn(Kind) -> bool,
}

/// What is kept of one item.
struct Item<T> {
    object: Option<Object>,
    errors: Vec<String>,
    extra: Option<T>,
}

impl Session {
    /// Reads the selected kinds. `extract` may keep more of each object than the model does.
    pub(crate) fn read<T>(
        &self,
        selection: &Selection,
        extract: impl Fn(&Object, Node<'_>) -> Option<T>,
    ) -> anyhow::Result<(Snapshot, Vec<T>)> {
        let default_namespace = selection.namespace.unwrap_or(self.api.default_namespace());
        ensure!(
            is_namespace_name(default_namespace),
            "{default_namespace:?} is not a namespace's name"
        );
        let mut snapshot = Snapshot {
            objects: Vec::new(),
            hidden: Vec::new(),
            errors: Vec::new(),
            notices: Vec::new(),
            version: self.version,
            default_namespace: default_namespace.to_owned(),
            namespace: selection.namespace.filter(|_| !selection.tries_all).map(str::to_owned),
            is_namespace_named: selection.namespace.is_some(),
        };
        let extras = self.block_on(async {
            if snapshot.namespace.is_none() && self.is_confined_to(default_namespace).await {
                snapshot.namespace = Some(default_namespace.to_owned());
                snapshot.notices.push(format!(
                    "this user may not list all namespaces, so only {default_namespace} was read"
                ));
            }
            let resources = self.discover(selection, &mut snapshot).await?;
            let reduce =
                |root: serde_json::Result<Node<'_>>| reduce(root, selection.config, &extract);
            self.list_into(&mut snapshot, &resources, &reduce).await
        });
        let extras =
            extras.with_context(|| format!("cannot read the cluster at {}", self.server))?;
        snapshot.objects.sort_unstable_by(|left, right| left.id().cmp(right.id()));
        snapshot.hidden.sort_by_key(|hidden| hidden.kind);
        snapshot.errors.sort();
        Ok((snapshot, extras))
    }

    async fn is_confined_to(&self, namespace: &str) -> bool {
        matches!(self.api.get("/api/v1/pods?limit=1", JSON).await, Err(Failure::Forbidden))
            && self
                .api
                .get(&format!("/api/v1/namespaces/{namespace}/pods?limit=1"), JSON)
                .await
                .is_ok()
    }

    async fn discover(
        &self,
        selection: &Selection<'_>,
        snapshot: &mut Snapshot,
    ) -> anyhow::Result<Vec<Resource>> {
        let mapped =
            selection.config.workloads.iter().map(|kind| (kind.group.as_str(), kind.kind.as_str()));
        let mapped = mapped.filter(|(group, name)| Kind::of(group, name) == Kind::Other);
        let mapped = mapped.map(|(group, name)| Wanted { group, name, kind: Kind::CustomWorkload });
        let wanted: Vec<Wanted> = discovery::known_kinds()
            .chain(mapped)
            .filter(|wanted| (selection.wants)(wanted.kind))
            .collect();
        let mut resources = Vec::new();
        for found in discovery::find(&self.api, &wanted).await.context("cannot discover its API")? {
            match found {
                Found::Served(resource) => resources.push(resource),
                Found::Unknown(wanted, reason) => {
                    let hidden =
                        Hidden { kind: wanted.kind, resource: wanted.name.to_owned(), reason };
                    snapshot.errors.push(hidden.to_string());
                    snapshot.hidden.push(hidden);
                }
            }
        }
        Ok(resources)
    }

    async fn list_into<T>(
        &self,
        snapshot: &mut Snapshot,
        resources: &[Resource],
        reduce: &impl Fn(serde_json::Result<Node<'_>>) -> Item<T>,
    ) -> anyhow::Result<Vec<T>> {
        let namespace = snapshot.namespace.clone();
        let list = async |resource| {
            (resource, list::all(self, resource, namespace.as_deref(), reduce).await)
        };
        let mut lists = stream::iter(resources).map(list).buffer_unordered(LISTS_AT_ONCE);
        let (mut extras, mut any_listed) = (Vec::new(), false);
        while let Some((resource, outcome)) = lists.next().await {
            match outcome {
                Ok(items) => {
                    any_listed = true;
                    for item in items {
                        snapshot.objects.extend(item.object);
                        snapshot.errors.extend(item.errors);
                        extras.extend(item.extra);
                    }
                }
                Err(failure) if failure.is_fatal() => {
                    bail!("cannot list {}: {failure}", resource.plural)
                }
                Err(failure) => {
                    let hidden = Hidden {
                        kind: resource.kind,
                        resource: resource.plural.clone(),
                        reason: failure.to_string(),
                    };
                    if !matches!(failure, Failure::Forbidden) {
                        snapshot.errors.push(hidden.to_string());
                    }
                    snapshot.hidden.push(hidden);
                }
            }
        }
        if let (false, Some(error)) = (any_listed, snapshot.errors.first()) {
            bail!("{error}");
        }
        ensure!(
            any_listed,
            "this user is forbidden to list anything: bind a read-only role, or name a namespace \
             with -n"
        );
        Ok(extras)
    }
}

fn reduce<T>(
    root: serde_json::Result<Node<'_>>,
    config: &Config,
    extract: &impl Fn(&Object, Node<'_>) -> Option<T>,
) -> Item<T> {
    let root = match root {
        Ok(root) => root,
        Err(error) => {
            return Item {
                object: None,
                errors: vec![format!("an object is unreadable: {error}")],
                extra: None,
            };
        }
    };
    let reading = Object::read(root, config);
    let Some(mut object) = reading.object else {
        return Item { object: None, errors: Vec::new(), extra: None };
    };
    object.mark_stored();
    // A template's problem is in every ReplicaSet and Pod made from it, and is reported for their owner.
    let is_copy = matches!(object.kind(), Kind::Pod | Kind::ReplicaSet | Kind::Job)
        && object.controller().is_some();
    let id = object.id();
    let errors = reading.problems.iter().filter(|_| !is_copy);
    let errors = errors.map(|problem| {
        format!("{} {}/{}: {}", id.kind(), id.namespace(), id.name(), problem.message)
    });
    Item { errors: errors.collect(), extra: extract(&object, root), object: Some(object) }
}

/// The name becomes part of a URL.
fn is_namespace_name(name: &str) -> bool {
    (1..=63).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
