//! Writes reports where the cluster has a CRD for them, and only when they differ.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use kube::api::{ApiResource, DeleteParams, GroupVersionKind, Patch, PatchParams};
use kube::core::Request;
use kube::{Client, Resource};
use serde::Serialize;
use serde_json::Value;

use super::report::PolicyReport;
use crate::cluster::{self, FIELD_MANAGER, Installation, with_timeout};
use crate::metrics::Metrics;

/// The kinds that a report can be written as, the preferred one first. Both have the same fields.
const KINDS: [(&str, &str, &str); 2] =
    [("openreports.io", "v1alpha1", "Report"), ("wgpolicyk8s.io", "v1alpha2", "PolicyReport")];
/// How often to look for the CRDs and to retry failed writes.
const RECHECK: Duration = Duration::from_secs(30);
/// How often to compare every report, in case someone else changed it.
const RESYNC: Duration = Duration::from_secs(600);

pub(super) struct Publisher {
    installation: Installation,
    metrics: Arc<Metrics>,
    resource: Option<ApiResource>,
    /// The digest of what each namespace is known to hold.
    stored: HashMap<String, u64>,
    hasher: RandomState,
    failed: bool,
    next_recheck: Instant,
    next_resync: Instant,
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
        if start_again {
            self.resource = resource;
            self.stored.clear();
            self.next_resync = now + RESYNC;
        }
        std::mem::take(&mut self.failed) || start_again
    }

    /// `None` removes the namespace's report.
    pub(super) async fn publish(&mut self, namespace: &str, report: Option<PolicyReport>) {
        let Some(resource) = &self.resource else { return };
        let digest = self.hasher.hash_one(&report);
        if self.stored.get(namespace) == Some(&digest) {
            return;
        }
        match with_timeout(self.write(resource, namespace, report)).await {
            Ok(()) => drop(self.stored.insert(namespace.to_owned(), digest)),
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

    async fn write(
        &self,
        resource: &ApiResource,
        namespace: &str,
        report: Option<PolicyReport>,
    ) -> Result<()> {
        let Installation { client, name, .. } = &self.installation;
        let url = Request::new(kube::api::DynamicObject::url_path(resource, Some(namespace)));
        let stored = found(client.request(url.get(name, &Default::default())?).await)?;
        if stored == report {
            return Ok(());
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
        client.request_text(request).await?;
        self.metrics.wrote_report(true);
        Ok(())
    }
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
