//! Follows one kind: a paged list, then a watch, and both again after any error.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use futures::{FutureExt, TryStreamExt};
use kube::api::ApiResource;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client};
use seaworthy_document::Node;
use seaworthy_document::unstable::text_at;
use seaworthy_policies::Kind;

use super::contents::WatchState;
use super::kinds::WatchedKind;
use super::pods::{Pods, controller_of};
use super::watched::WatchedObject;
use super::{Cache, Observer, objects};
use crate::cluster::{WATCH_SECONDS, status_of};
use crate::settings;

/// Every kind lists at once, and each holds a page in memory.
const PAGE: u32 = 100;
/// A node lists up to fifty images, which makes it several times the size of a pod.
const PAGE_OF_NODES: u32 = 25;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(8);
/// How often to look again for a kind that is missing or forbidden.
const RECHECK: Duration = Duration::from_secs(30);
const STARTING_TIME: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub(super) struct Watcher {
    pub(super) cache: Arc<Cache>,
    pub(super) client: Client,
    pub(super) settings: settings::Current,
    pub(super) observer: Arc<dyn Observer>,
}

impl Watcher {
    pub(super) async fn follow(self, watched_kind: WatchedKind) {
        let mut watch =
            KindWatch { watcher: self, watched_kind, pods: Pods::default(), live_since: None };
        let (mut pause, mut broke) = (FIRST_PAUSE, None);
        loop {
            let ended = AssertUnwindSafe(watch.run()).catch_unwind().await;
            let error = ended.unwrap_or_else(|_| Err(anyhow!("internal error"))).err();
            if let Some(since) = watch.live_since.take() {
                broke = Some(Instant::now());
                if since.elapsed() > RECHECK {
                    pause = FIRST_PAUSE;
                }
            }
            let state = state_after(error.as_ref(), broke.map(|broke| broke.elapsed()));
            watch.enter(state, error.as_ref());
            // The objects of a kind that is missing or forbidden are dropped. Namespaces are kept,
            // because losing a mode label could turn warnings into denials.
            if state != WatchState::Stale && watch.watched_kind.kind != Kind::Namespace {
                watch.begin_list();
                watch.retain(&HashSet::new());
            }
            pause = pause.min(if state == WatchState::Stale { LONGEST_PAUSE } else { RECHECK });
            tokio::time::sleep(pause).await;
            pause *= 2;
        }
    }
}

/// The state of a watch that has ended. An API server that is starting answers 403 to everything
/// and has no CRDs, until it has loaded them. A kind that was watched a moment ago is therefore
/// only stale, whatever the answer.
fn state_after(error: Option<&anyhow::Error>, since_live: Option<Duration>) -> WatchState {
    match error.map(status_of) {
        _ if since_live.is_some_and(|time| time < STARTING_TIME) => WatchState::Stale,
        None => WatchState::Missing,
        Some(Some(403)) => WatchState::Forbidden,
        Some(_) => WatchState::Stale,
    }
}

struct KindWatch {
    watcher: Watcher,
    watched_kind: WatchedKind,
    pods: Pods,
    live_since: Option<Instant>,
}

impl KindWatch {
    /// Lists and watches until an error. It returns `Ok` only if the cluster has no such kind.
    ///
    /// kube's watcher could resume after an error, but would not report when it had caught up, so
    /// the caller starts a new list instead. That list updates objects in place and then drops
    /// those that it did not see, so the cluster is never in memory twice.
    async fn run(&mut self) -> Result<()> {
        let Watcher { cache, client, .. } = self.watcher.clone();
        let Some(resource) = self.watched_kind.locate(&client).await? else { return Ok(()) };
        cache.contents.write().set_resource(&self.watched_kind, &resource);
        let page = if self.watched_kind.kind == Kind::Node { PAGE_OF_NODES } else { PAGE };
        let config = watcher::Config::default().page_size(page).timeout(WATCH_SECONDS);
        let mut events = pin!(watcher(Api::<WatchedObject>::all_with(client, &resource), config));
        let mut listed = HashSet::new();
        while let Some(event) = events.try_next().await? {
            match event {
                Event::Init => {
                    listed.clear();
                    self.begin_list();
                }
                Event::InitApply(watched) => {
                    let document = watched.document.root();
                    self.store(&resource, document, true);
                    // Most pods and ReplicaSets are not kept, and so need not be remembered here.
                    if self.holds(&resource, document) {
                        listed.insert(key_of(document));
                    }
                }
                Event::InitDone => {
                    self.retain(&std::mem::take(&mut listed));
                    self.live_since = Some(Instant::now());
                    self.enter(WatchState::Live, None);
                }
                Event::Apply(watched) => self.store(&resource, watched.document.root(), true),
                Event::Delete(watched) => self.store(&resource, watched.document.root(), false),
            }
        }
        bail!("the watch ended")
    }

    fn store(&mut self, resource: &ApiResource, document: Node<'_>, exists: bool) {
        let Watcher { cache, settings, observer, .. } = &self.watcher;
        let kind = self.watched_kind.kind;
        if self.watched_kind.holds_revisions()
            && (kind != Kind::Pod || controller_of(document).is_none())
        {
            observer.revision(&self.watched_kind.name, document, exists);
        }
        match (kind, exists) {
            (Kind::Other, _) => {}
            (Kind::Pod, true) => self.pods.put(cache, key_of(document), document),
            (Kind::Pod, false) => self.pods.remove(cache, key_of(document)),
            (_, true) => {
                let config = Arc::clone(&settings.borrow().config);
                objects::put(cache, &**observer, resource, document, &config);
            }
            (_, false) => objects::remove(cache, &**observer, &objects::id_of(resource, document)),
        }
    }

    fn holds(&self, resource: &ApiResource, document: Node<'_>) -> bool {
        if self.watched_kind.kind == Kind::Pod {
            return self.pods.contains(key_of(document));
        }
        self.watcher.cache.read().index.get(&objects::id_of(resource, document)).is_some()
    }

    fn begin_list(&self) {
        if self.watched_kind.holds_revisions() {
            self.watcher.observer.revisions_listing(&self.watched_kind.name);
        }
    }

    fn retain(&mut self, listed: &HashSet<u64>) {
        let Watcher { cache, observer, .. } = &self.watcher;
        self.pods.retain(cache, listed);
        objects::retain(cache, &**observer, &self.watched_kind, |id| {
            listed.contains(&key(id.namespace(), id.name()))
        });
        if self.watched_kind.holds_revisions() {
            observer.revisions_listed(&self.watched_kind.name);
        }
    }

    fn enter(&self, state: WatchState, error: Option<&anyhow::Error>) {
        let cache = &self.watcher.cache;
        if cache.contents.write().set_state(&self.watched_kind, state) == state {
            return;
        }
        cache.note_change("");
        let (kind, error) = (self.watched_kind.label(), error.map(ToString::to_string));
        match state {
            WatchState::Cold | WatchState::Live => tracing::info!(kind, "watching"),
            WatchState::Missing => {
                tracing::info!(kind, "not watching: the cluster has no such kind")
            }
            WatchState::Forbidden => {
                tracing::warn!(kind, error, "not watching: the list is forbidden")
            }
            WatchState::Stale => tracing::warn!(kind, error, "the watch broke; listing again"),
        }
    }
}

fn key_of(document: Node<'_>) -> u64 {
    key(text_at(document, "/metadata/namespace"), text_at(document, "/metadata/name"))
}

fn key(namespace: &str, name: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((namespace, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_believed_unless_the_kind_was_watched_a_moment_ago() {
        let status = |code| kube::core::Status::failure("no", "").with_code(code).boxed();
        let [forbidden, failed] = [403, 500].map(|code| kube::Error::Api(status(code)).into());
        let (lately, long_ago) = (Some(RECHECK), Some(STARTING_TIME));
        assert_eq!(state_after(Some(&forbidden), None), WatchState::Forbidden);
        assert_eq!(state_after(Some(&forbidden), lately), WatchState::Stale);
        assert_eq!(state_after(Some(&forbidden), long_ago), WatchState::Forbidden);
        assert_eq!(state_after(None, lately), WatchState::Stale);
        assert_eq!(state_after(None, long_ago), WatchState::Missing);
        assert_eq!(state_after(Some(&failed), long_ago), WatchState::Stale);
    }
}
