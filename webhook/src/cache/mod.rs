//! The slim model of the cluster, kept up to date by watches.

mod objects;
mod pods;
mod snapshot;
mod source;
#[cfg(test)]
mod testing;
mod watch;
mod watched;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::Client;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use tokio::task::JoinSet;
use tokio::time::sleep;

pub(crate) use self::snapshot::Snapshot;
use self::source::Source;
use self::watch::Watcher;
use crate::{metrics, settings};

/// A new replica takes no reviews until its cache is filled, or for this long.
const WARM_UP: Duration = Duration::from_secs(15);
const VERSION_INTERVAL: Duration = Duration::from_secs(60);
/// Only the auditing replica collects its changes, so the others' must not pile up.
const MOST_CHANGED_NAMESPACES: usize = 1024;

pub(crate) struct Cache {
    snapshot: RwLock<Snapshot>,
    changes: Mutex<Changes>,
    /// Until when readiness waits for the first lists.
    warming_until: Mutex<Option<Instant>>,
}

/// Where findings may have changed.
pub(crate) enum Changes {
    Everywhere,
    In(BTreeSet<String>),
}

impl Default for Cache {
    fn default() -> Self {
        Self {
            snapshot: RwLock::default(),
            changes: Mutex::new(Changes::Everywhere),
            warming_until: Mutex::new(Some(Instant::now() + WARM_UP)),
        }
    }
}

impl Cache {
    pub(crate) fn start(self: &Arc<Self>, client: &Client, settings: &settings::Current) {
        let watcher =
            Watcher { cache: Arc::clone(self), client: client.clone(), settings: settings.clone() };
        for source in Source::standard() {
            tokio::spawn(watcher.clone().follow(source));
        }
        tokio::spawn(follow_version(watcher.clone()));
        tokio::spawn(follow_configured_kinds(watcher));
    }

    /// Hold it briefly: a waiting writer keeps out every later reader.
    pub(crate) fn read(&self) -> RwLockReadGuard<'_, Snapshot> {
        self.snapshot.read()
    }

    pub(crate) fn is_warming_up(&self) -> bool {
        let mut until = self.warming_until.lock();
        until.take_if(|until| *until < Instant::now() || self.read().is_fresh());
        until.is_some()
    }

    pub(crate) fn watches(&self) -> Vec<metrics::Watch> {
        self.read().describe_watches()
    }

    pub(crate) fn take_changes(&self) -> Changes {
        std::mem::replace(&mut self.changes.lock(), Changes::In(BTreeSet::new()))
    }

    /// No namespace means a change that may bear on all.
    pub(crate) fn note_change(&self, namespace: &str) {
        let mut changes = self.changes.lock();
        match &mut *changes {
            Changes::In(names)
                if !namespace.is_empty() && names.len() < MOST_CHANGED_NAMESPACES =>
            {
                names.insert(namespace.to_owned());
            }
            _ => *changes = Changes::Everywhere,
        }
    }
}

async fn follow_version(Watcher { cache, client, .. }: Watcher) {
    loop {
        let version = client.apiserver_version().await.ok();
        let version = version.and_then(|info| info.git_version.parse().ok());
        if version.is_some() && version != cache.read().version {
            cache.snapshot.write().version = version;
            cache.note_change("");
        }
        sleep(if version.is_some() { VERSION_INTERVAL } else { watch::LONGEST_PAUSE }).await;
    }
}

/// Watches the config's further workload kinds, and starts again when that list changes.
async fn follow_configured_kinds(watcher: Watcher) {
    let mut settings = watcher.settings.clone();
    loop {
        let kinds = settings.borrow().config.workloads.clone();
        let sources: Vec<_> = kinds.iter().filter_map(Source::configured).collect();
        let mut watches: JoinSet<_> =
            sources.iter().map(|source| watcher.clone().follow(source.clone())).collect();
        if settings.wait_for(|now| now.config.workloads != kinds).await.is_err() {
            return watches.detach_all();
        }
        watches.shutdown().await;
        for source in &sources {
            objects::retain(&watcher.cache, source, |_| false);
            watcher.cache.snapshot.write().forget(source);
        }
    }
}
