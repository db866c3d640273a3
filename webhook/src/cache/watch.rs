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
use seaworthy_policies::Kind;

use super::pods::Pods;
use super::snapshot::State;
use super::source::Source;
use super::watched::{Watched, text_at};
use super::{Cache, objects};
use crate::cluster::{WATCH_SECONDS, status_of};
use crate::settings;

/// Every kind lists at once, and each holds a page in memory.
const PAGE: u32 = 100;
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
}

impl Watcher {
    pub(super) async fn follow(self, source: Source) {
        let mut feed = Feed { watcher: self, source, pods: Pods::default(), live_since: None };
        let (mut pause, mut broke) = (FIRST_PAUSE, None);
        loop {
            let ended = AssertUnwindSafe(feed.run()).catch_unwind().await;
            let error = ended.unwrap_or_else(|_| Err(anyhow!("internal error"))).err();
            if let Some(since) = feed.live_since.take() {
                broke = Some(Instant::now());
                pause = if since.elapsed() > RECHECK { FIRST_PAUSE } else { pause };
            }
            let state = state_after(error.as_ref(), broke.map(|broke| broke.elapsed()));
            feed.enter(state, error.as_ref());
            // The labels last seen on namespaces are safer than none.
            if state != State::Stale && feed.source.kind != Kind::Namespace {
                feed.retain(&HashSet::new());
            }
            pause = pause.min(if state == State::Stale { LONGEST_PAUSE } else { RECHECK });
            tokio::time::sleep(pause).await;
            pause *= 2;
        }
    }
}

/// An API server that is starting forbids everything and has no CRDs, until it has loaded them. So
/// of a kind that was watched a moment ago, neither answer is believed yet.
fn state_after(error: Option<&anyhow::Error>, since_live: Option<Duration>) -> State {
    match error.map(status_of) {
        _ if since_live.is_some_and(|time| time < STARTING_TIME) => State::Stale,
        None => State::Missing,
        Some(Some(403)) => State::Forbidden,
        Some(_) => State::Stale,
    }
}

struct Feed {
    watcher: Watcher,
    source: Source,
    pods: Pods,
    live_since: Option<Instant>,
}

impl Feed {
    /// Ends well only if the cluster has no such kind.
    ///
    /// kube's watcher could resume after an error, but would not tell us when it had. A new list
    /// does. That list updates objects in place and then drops the unlisted, so there is one copy.
    async fn run(&mut self) -> Result<()> {
        let Watcher { cache, client, .. } = self.watcher.clone();
        let Some(resource) = self.source.locate(&client).await? else { return Ok(()) };
        cache.snapshot.write().set_resource(&self.source, &resource);
        let config = watcher::Config::default().page_size(PAGE).timeout(WATCH_SECONDS);
        let mut events = pin!(watcher(Api::<Watched>::all_with(client, &resource), config));
        let mut listed = HashSet::new();
        while let Some(event) = events.try_next().await? {
            match event {
                Event::Init => listed.clear(),
                Event::InitApply(watched) => {
                    listed.insert(key_of(watched.document.root()));
                    self.store(&resource, watched.document.root(), true);
                }
                Event::InitDone => {
                    self.retain(&std::mem::take(&mut listed));
                    self.live_since = Some(Instant::now());
                    self.enter(State::Live, None);
                }
                Event::Apply(watched) => self.store(&resource, watched.document.root(), true),
                Event::Delete(watched) => self.store(&resource, watched.document.root(), false),
            }
        }
        bail!("the watch ended")
    }

    fn store(&mut self, resource: &ApiResource, document: Node<'_>, exists: bool) {
        let Watcher { cache, settings, .. } = &self.watcher;
        match (self.source.kind, exists) {
            (Kind::Pod, true) => self.pods.put(cache, key_of(document), document),
            (Kind::Pod, false) => self.pods.remove(cache, key_of(document)),
            (_, true) => objects::put(cache, resource, document, &settings.borrow().config),
            (_, false) => objects::remove(cache, &objects::id_of(resource, document)),
        }
    }

    fn retain(&mut self, listed: &HashSet<u64>) {
        let cache = &self.watcher.cache;
        self.pods.retain(cache, listed);
        objects::retain(cache, &self.source, |id| listed.contains(&key(id.namespace(), id.name())));
    }

    fn enter(&self, state: State, error: Option<&anyhow::Error>) {
        let cache = &self.watcher.cache;
        if cache.snapshot.write().set_state(&self.source, state) == state {
            return;
        }
        cache.note_change("");
        let (kind, error) = (self.source.label(), error.map(ToString::to_string));
        match state {
            State::Cold | State::Live => tracing::info!(kind, "watching"),
            State::Missing => tracing::info!(kind, "not watching: the cluster has no such kind"),
            State::Forbidden => tracing::warn!(kind, error, "not watching: the list is forbidden"),
            State::Stale => tracing::warn!(kind, error, "the watch broke; listing again"),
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
        assert_eq!(state_after(Some(&forbidden), None), State::Forbidden);
        assert_eq!(state_after(Some(&forbidden), lately), State::Stale);
        assert_eq!(state_after(Some(&forbidden), long_ago), State::Forbidden);
        assert_eq!(state_after(None, lately), State::Stale);
        assert_eq!(state_after(None, long_ago), State::Missing);
        assert_eq!(state_after(Some(&failed), long_ago), State::Stale);
    }
}
