//! Lists the selected kinds into a snapshot.

use anyhow::{Context, bail, ensure};
use futures::{StreamExt, stream};
use seaworthy_document::Node;
use seaworthy_policies::unstable::{kind_info, template_owner};
use seaworthy_policies::{Config, Kind, Object};

use super::discovery::{self, Discovered, ServedKind, WantedKind};
use super::error::ApiError;
use super::list;
use super::session::{JSON, Session};
use super::snapshot::{HiddenKind, Snapshot};

/// The server may already be overloaded, so only a few lists run at once.
const LISTS_AT_ONCE: usize = 4;

/// Which objects to read.
pub(crate) struct Selection<'a> {
    pub(crate) namespace: Option<&'a str>,
    /// Read every namespace although one is named, unless RBAC allows only that one.
    pub(crate) tries_all: bool,
    pub(crate) config: &'a Config,
    pub(crate) wants: fn(Kind) -> bool,
}

/// What is kept of one item.
struct ReducedItem<T> {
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
            namespace: if selection.tries_all {
                None
            } else {
                selection.namespace.map(str::to_owned)
            },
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

    /// Whether the user may list pods in this namespace, but not in all.
    async fn is_confined_to(&self, namespace: &str) -> bool {
        matches!(self.api.get("/api/v1/pods?limit=1", JSON).await, Err(ApiError::Forbidden))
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
    ) -> anyhow::Result<Vec<ServedKind>> {
        let mut wanted: Vec<WantedKind> = discovery::known_kinds().collect();
        for workload in &selection.config.workloads {
            let (group, name) = (workload.group.as_str(), workload.kind.as_str());
            if Kind::of(group, name) == Kind::Other {
                wanted.push(WantedKind { group, name, kind: Kind::CustomWorkload });
            }
        }
        wanted.retain(|wanted| (selection.wants)(wanted.kind));
        let mut resources = Vec::new();
        for found in discovery::find(&self.api, &wanted).await.context("cannot discover its API")? {
            match found {
                Discovered::Served(resource) => resources.push(resource),
                Discovered::Unknown(wanted, reason) => {
                    let hidden =
                        HiddenKind { kind: wanted.kind, resource: wanted.name.to_owned(), reason };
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
        resources: &[ServedKind],
        reduce: &impl Fn(serde_json::Result<Node<'_>>) -> ReducedItem<T>,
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
                    // Some clusters let every user list classes, which alone check nothing.
                    any_listed |= !kind_info(resource.kind).is_some_and(|info| info.lookup_only);
                    for item in items {
                        snapshot.objects.extend(item.object);
                        snapshot.errors.extend(item.errors);
                        extras.extend(item.extra);
                    }
                }
                Err(error) if error.is_fatal() => {
                    bail!("cannot list {}: {error}", resource.plural)
                }
                Err(error) => {
                    let hidden = HiddenKind {
                        kind: resource.kind,
                        resource: resource.plural.clone(),
                        reason: error.to_string(),
                    };
                    if !matches!(error, ApiError::Forbidden) {
                        snapshot.errors.push(hidden.to_string());
                    }
                    snapshot.hidden.push(hidden);
                }
            }
        }
        if !any_listed && let Some(error) = snapshot.errors.first() {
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
) -> ReducedItem<T> {
    let root = match root {
        Ok(root) => root,
        Err(error) => {
            return ReducedItem {
                object: None,
                errors: vec![format!("an object is unreadable: {error}")],
                extra: None,
            };
        }
    };
    let reading = Object::read(root, config);
    let Some(mut object) = reading.object else {
        return ReducedItem { object: None, errors: Vec::new(), extra: None };
    };
    object.mark_stored();
    let mut errors = Vec::new();
    // A problem in a template recurs in everything made from it, so only the owner reports it.
    if template_owner(&object).is_none() {
        let id = object.id();
        for problem in &reading.problems {
            errors.push(format!(
                "{} {}/{}: {}",
                id.kind(),
                id.namespace(),
                id.name(),
                problem.message
            ));
        }
    }
    ReducedItem { errors, extra: extract(&object, root), object: Some(object) }
}

/// The name becomes part of a URL, so it must be a DNS label.
fn is_namespace_name(name: &str) -> bool {
    (1..=63).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

#[cfg(test)]
mod tests {
    use seaworthy_document::Document;
    use serde_json::{Value, json};

    use super::*;

    /// How many errors are reported for an object whose pod template has an unreadable quantity.
    fn errors(api_version: &str, kind: &str, controller: Option<&str>) -> usize {
        let owners: Value = controller
            .map(
                |kind| json!({"apiVersion": "v1", "kind": kind, "name": "web", "controller": true}),
            )
            .into_iter()
            .collect();
        let container = json!({"name": "app", "resources": {"requests": {"cpu": "lots"}}});
        let object = Document::from_json(&json!({
            "apiVersion": api_version, "kind": kind,
            "metadata": {"namespace": "shop", "name": "web-1", "ownerReferences": owners},
            "spec": {"template": {"spec": {"containers": [container]}}},
        }));
        reduce(Ok(object.root()), &Config::default(), &|_, _| None::<()>).errors.len()
    }

    #[test]
    fn a_problem_in_a_template_is_not_repeated_for_what_was_made_from_it() {
        for (api_version, kind, controller) in [
            ("apps/v1", "ReplicaSet", "Deployment"),
            ("v1", "ReplicationController", "DeploymentConfig"),
            ("batch/v1", "Job", "CronJob"),
        ] {
            assert_eq!(errors(api_version, kind, None), 1, "{kind}");
            assert_eq!(errors(api_version, kind, Some(controller)), 0, "{kind}");
        }
        assert_eq!(errors("apps/v1", "Deployment", Some("Operator")), 1);
    }
}
