//! The model of the cluster, kept up to date by watches.

mod contents;
mod kinds;
mod lock;
mod objects;
mod observer;
mod pods;
#[cfg(test)]
mod testing;
mod watch;
mod watched;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::Client;
use parking_lot::Mutex;
use seaworthy_policies::unstable::SharedParts;
use tokio::task::JoinSet;
use tokio::time::sleep;

pub(crate) use self::contents::CacheContents;
use self::kinds::WatchedKind;
use self::lock::{ReadGuard, SnapshotLock};
pub(crate) use self::observer::Observer;
pub(crate) use self::pods::controller_of;
use self::watch::Watcher;
use crate::budget::Budget;
use crate::{metrics, settings};

/// A new replica takes no reviews until its cache is filled, or for this long.
const WARM_UP: Duration = Duration::from_secs(15);
const VERSION_INTERVAL: Duration = Duration::from_secs(60);
/// Past this many changed namespaces, everything counts as changed. That bounds the list on the
/// replicas that do not audit, where nothing ever empties it.
const MOST_CHANGED_NAMESPACES: usize = 1024;

pub(crate) struct Cache {
    contents: SnapshotLock<CacheContents>,
    shared_parts: Mutex<SharedParts>,
    changes: Mutex<ChangedNamespaces>,
    /// Until when readiness waits for the first lists.
    warming_until: Mutex<Option<Instant>>,
}

/// Where findings may have changed.
pub(crate) enum ChangedNamespaces {
    Everywhere,
    In(BTreeSet<String>),
}

impl Default for Cache {
    fn default() -> Self {
        Self {
            contents: SnapshotLock::default(),
            shared_parts: Mutex::default(),
            changes: Mutex::new(ChangedNamespaces::Everywhere),
            warming_until: Mutex::new(Some(Instant::now() + WARM_UP)),
        }
    }
}

impl Cache {
    pub(crate) fn start(
        self: &Arc<Self>,
        client: &Client,
        settings: &settings::Current,
        observer: Arc<dyn Observer>,
    ) {
        let (client, settings) = (client.clone(), settings.clone());
        let watcher = Watcher { cache: Arc::clone(self), client, settings, observer };
        for watched_kind in WatchedKind::standard() {
            tokio::spawn(watcher.clone().follow(watched_kind));
        }
        tokio::spawn(follow_version(watcher.clone()));
        tokio::spawn(follow_configured_kinds(watcher));
    }

    /// Hold the lock only briefly, because the watches cannot update the cache meanwhile.
    pub(crate) fn read(&self) -> ReadGuard<'_, CacheContents> {
        self.contents.read()
    }

    /// The contents, to be held for as long as the budget lasts.
    pub(crate) fn read_for(&self, budget: &Budget) -> ReadGuard<'_, CacheContents> {
        if budget.is_brief() { self.contents.read() } else { self.contents.snapshot() }
    }

    pub(crate) fn is_warming_up(&self) -> bool {
        let mut until = self.warming_until.lock();
        until.take_if(|until| *until < Instant::now() || self.read().is_fresh());
        until.is_some()
    }

    pub(crate) fn watches(&self) -> Vec<metrics::WatchMetrics> {
        self.read().describe_watches()
    }

    pub(crate) fn take_changes(&self) -> ChangedNamespaces {
        std::mem::replace(&mut self.changes.lock(), ChangedNamespaces::In(BTreeSet::new()))
    }

    /// Tells the audit where to look again. An empty namespace stands for a change that may affect
    /// all.
    pub(crate) fn note_change(&self, namespace: &str) {
        let mut changes = self.changes.lock();
        match &mut *changes {
            ChangedNamespaces::In(names)
                if !namespace.is_empty() && names.len() < MOST_CHANGED_NAMESPACES =>
            {
                names.insert(namespace.to_owned());
            }
            _ => *changes = ChangedNamespaces::Everywhere,
        }
    }
}

async fn follow_version(Watcher { cache, client, .. }: Watcher) {
    loop {
        let version = client.apiserver_version().await.ok();
        let version = version.and_then(|info| info.git_version.parse().ok());
        if version.is_some() && version != cache.read().version {
            cache.contents.write().version = version;
            cache.note_change("");
        }
        sleep(if version.is_some() { VERSION_INTERVAL } else { watch::LONGEST_PAUSE }).await;
    }
}

/// Watches the custom workload kinds of the config, and starts again when that list changes.
async fn follow_configured_kinds(watcher: Watcher) {
    let mut settings = watcher.settings.clone();
    loop {
        let kinds = settings.borrow().config.workloads.clone();
        let watched_kinds: Vec<_> = kinds.iter().filter_map(WatchedKind::configured).collect();
        let mut watches: JoinSet<_> = watched_kinds
            .iter()
            .map(|watched_kind| watcher.clone().follow(watched_kind.clone()))
            .collect();
        if settings.wait_for(|now| now.config.workloads != kinds).await.is_err() {
            return watches.detach_all();
        }
        watches.shutdown().await;
        for watched_kind in &watched_kinds {
            objects::retain(&watcher.cache, &*watcher.observer, watched_kind, |_| false);
            watcher.cache.contents.write().forget(watched_kind);
        }
    }
}
