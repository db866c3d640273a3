//! Writes reports where the cluster has a CRD for them, and only when they differ.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use kube::api::{ApiResource, DeleteParams, GroupVersionKind, ObjectMeta, Patch, PatchParams};
use kube::core::Request;
use kube::{Client, Resource};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::report::PolicyReport;
use super::stored::StoredReports;
use crate::cluster::{self, FIELD_MANAGER, Installation, with_timeout};
use crate::metrics::Metrics;

/// The kinds that a report can be written as, the preferred one first. Both have the same fields.
const KINDS: [(&str, &str, &str); 2] =
    [("openreports.io", "v1alpha1", "Report"), ("wgpolicyk8s.io", "v1alpha2", "PolicyReport")];
/// How often to look for the CRDs and to retry failed writes.
const RECHECK: Duration = Duration::from_secs(30);
/// How often to compare every report, in case the watch of the reports does not work.
const RESYNC: Duration = Duration::from_secs(600);

pub(super) struct Publisher {
    installation: Installation,
    metrics: Arc<Metrics>,
    resource: Option<ApiResource>,
    watch: Option<StoredReports>,
    stored: HashMap<String, Published>,
    hasher: RandomState,
    failed: bool,
    next_recheck: Instant,
    next_resync: Instant,
}

/// What a namespace held when it was last read or written.
struct Published {
    digest: u64,
    /// The report's `resourceVersion`, if there is a report.
    version: Option<String>,
}

#[derive(Deserialize)]
struct Stored {
    metadata: ObjectMeta,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Manifest<'a> {
    api_version: &'a str,
    kind: &'a str,
    metadata: Value,
    #[serde(flatten)]
    report: &'a PolicyReport,
}

impl Publisher {
    pub(super) fn new(installation: Installation, metrics: Arc<Metrics>) -> Self {
        Self {
            installation,
            metrics,
            resource: None,
            watch: None,
            stored: HashMap::new(),
            hasher: RandomState::new(),
            failed: false,
            next_recheck: Instant::now(),
            next_resync: Instant::now(),
        }
    }

    /// Whether a CRD came or went, a write failed, or it is time to compare all reports again.
    pub(super) async fn needs_every_report(&mut self) -> bool {
        let now = Instant::now();
        if now < self.next_recheck {
            return false;
        }
        let Ok(resource) = with_timeout(discover(&self.installation.client)).await else {
            return false;
        };
        self.next_recheck = now + RECHECK;
        let start_again = resource != self.resource || now >= self.next_resync;
        if resource != self.resource {
            self.watch = resource.as_ref().map(|it| StoredReports::watch(&self.installation, it));
        }
        if start_again {
            self.resource = resource;
            self.stored.clear();
            self.next_resync = now + RESYNC;
        }
        std::mem::take(&mut self.failed) || start_again
    }

    /// The namespaces whose report someone has deleted, edited or created since it was published.
    pub(super) fn changed_by_others(&mut self) -> Vec<String> {
        let Some(watch) = &self.watch else { return Vec::new() };
        let changed =
            self.stored.extract_if(|namespace, it| watch.differs(namespace, it.version.as_ref()));
        changed.map(|(namespace, _)| namespace).collect()
    }

    /// `None` removes the namespace's report.
    pub(super) async fn publish(&mut self, namespace: &str, report: Option<PolicyReport>) {
        let Some(resource) = &self.resource else { return };
        let digest = self.hasher.hash_one(&report);
        if self.stored.get(namespace).is_some_and(|stored| stored.digest == digest) {
            return;
        }
        match with_timeout(self.write(resource, namespace, report)).await {
            Ok(version) => {
                self.stored.insert(namespace.to_owned(), Published { digest, version });
            }
            Err(error) => {
                self.stored.remove(namespace);
                self.metrics.wrote_report(false);
                if !std::mem::replace(&mut self.failed, true) {
                    tracing::warn!(
                        namespace,
                        error = format!("{error:#}"),
                        "cannot write a report"
                    );
                }
            }
        }
    }

    /// Returns the version of the report that the namespace then holds.
    async fn write(
        &self,
        resource: &ApiResource,
        namespace: &str,
        report: Option<PolicyReport>,
    ) -> Result<Option<String>> {
        let Installation { client, name, .. } = &self.installation;
        let url = Request::new(kube::api::DynamicObject::url_path(resource, Some(namespace)));
        let stored = found(client.request_text(url.get(name, &Default::default())?).await)?;
        match (stored, &report) {
            (None, None) => return Ok(None),
            (Some(stored), Some(report)) if is_intact(&stored, report) => {
                return version_of(&stored);
            }
            _ => {}
        }
        let request = match &report {
            None => url.delete(name, &DeleteParams::default())?,
            Some(report) => {
                let (api_version, kind) = (&resource.api_version, &resource.kind);
                let manifest =
                    Manifest { api_version, kind, metadata: cluster::metadata(name), report };
                url.patch(
                    name,
                    &PatchParams::apply(FIELD_MANAGER).force(),
                    &Patch::Apply(manifest),
                )?
            }
        };
        let written = client.request_text(request).await?;
        self.metrics.wrote_report(true);
        if report.is_some() { version_of(&written) } else { Ok(None) }
    }
}

/// A report that was edited until it cannot be read is simply different.
fn is_intact(stored: &str, report: &PolicyReport) -> bool {
    let labels = serde_json::from_str::<Stored>(stored).ok().and_then(|it| it.metadata.labels);
    let (key, value) = cluster::MANAGED_BY;
    labels.is_some_and(|labels| labels.get(key).is_some_and(|it| it == value))
        && serde_json::from_str::<PolicyReport>(stored).is_ok_and(|stored| stored == *report)
}

fn version_of(stored: &str) -> Result<Option<String>> {
    Ok(serde_json::from_str::<Stored>(stored)?.metadata.resource_version)
}

async fn discover(client: &Client) -> Result<Option<ApiResource>> {
    for (group, version, kind) in KINDS {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind));
        let served = found(client.list_api_group_resources(&resource.api_version).await)?;
        if served.is_some_and(|list| list.resources.iter().any(|it| it.name == resource.plural)) {
            return Ok(Some(resource));
        }
    }
    Ok(None)
}

fn found<T>(answer: kube::Result<T>) -> kube::Result<Option<T>> {
    match answer {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        answer => answer.map(Some),
    }
}
