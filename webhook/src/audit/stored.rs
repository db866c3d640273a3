//! Watches this installation's reports, so that one that is deleted or edited can be restored.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt;
use kube::api::{ApiResource, DynamicObject, PartialObjectMeta};
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, ResourceExt};
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::cluster::{Installation, WATCH_SECONDS};

const RETRY: Duration = Duration::from_secs(8);

type ReportMetadata = PartialObjectMeta<DynamicObject>;
/// The `resourceVersion` of each namespace's report. It is `None` while the watch is down.
type Versions = Mutex<Option<HashMap<String, String>>>;

/// The watch ends when this is dropped.
pub(super) struct StoredReports {
    versions: Arc<Versions>,
    _watch: AbortOnDropHandle<()>,
}

impl StoredReports {
    pub(super) fn watch(installation: &Installation, resource: &ApiResource) -> Self {
        let api = Api::all_with(installation.client.clone(), resource);
        // RBAC allows a watch of one name only if the request selects that name.
        let selector = format!("metadata.name={}", installation.name);
        let config = watcher::Config::default().fields(&selector).timeout(WATCH_SECONDS);
        let versions = Arc::<Versions>::default();
        let watch = tokio::spawn(follow(api, config, Arc::clone(&versions)));
        Self { versions, _watch: AbortOnDropHandle::new(watch) }
    }

    /// Whether the namespace's report is known not to be at `version`, where `None` is no report.
    pub(super) fn differs(&self, namespace: &str, version: Option<&String>) -> bool {
        self.versions.lock().as_ref().is_some_and(|versions| versions.get(namespace) != version)
    }
}

async fn follow(api: Api<ReportMetadata>, config: watcher::Config, versions: Arc<Versions>) {
    let mut is_first_failure = true;
    loop {
        let error = list_and_watch(api.clone(), config.clone(), &versions).await.err();
        let was_up = versions.lock().take().is_some();
        if std::mem::take(&mut is_first_failure) || was_up {
            tracing::warn!(error = error.map(|it| it.to_string()), "cannot watch the reports");
        }
        tokio::time::sleep(RETRY).await;
    }
}

async fn list_and_watch(
    api: Api<ReportMetadata>,
    config: watcher::Config,
    versions: &Versions,
) -> watcher::Result<()> {
    let entry = |report: &ReportMetadata| {
        (report.namespace().unwrap_or_default(), report.resource_version().unwrap_or_default())
    };
    let mut events = pin!(watcher(api, config));
    let mut listed = HashMap::new();
    while let Some(event) = events.try_next().await? {
        let mut versions = versions.lock();
        match event {
            Event::Init => listed.clear(),
            Event::InitApply(report) => listed.extend([entry(&report)]),
            Event::InitDone => *versions = Some(std::mem::take(&mut listed)),
            Event::Apply(report) => versions.get_or_insert_default().extend([entry(&report)]),
            Event::Delete(report) => _ = versions.get_or_insert_default().remove(&entry(&report).0),
        }
    }
    Ok(())
}
