//! Follows one kind: a paged list, then a watch, and both again after any error.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use futures::{FutureExt, TryStreamExt};
use kube::api::{ApiResource, ObjectMeta};
use kube::core::DynamicResourceScope;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client, Resource};
use seaworthy_document::{Document, Node};
use seaworthy_policies::Kind;
use serde::{Deserialize, Deserializer};

use super::pods::Pods;
use super::snapshot::State;
use super::source::Source;
use super::{Cache, objects};
use crate::cluster::{WATCH_SECONDS, status_of};
use crate::live::Live;
use crate::settings;

/// Every kind lists at once, and each holds a page in memory.
const PAGE: u32 = 100;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(8);
/// How often to look again for a kind that is missing or forbidden.
const RECHECK: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) struct Watcher {
    pub(super) cache: Arc<Cache>,
    pub(super) client: Client,
    pub(super) settings: settings::Current,
}

impl Watcher {
    pub(super) async fn follow(self, source: Source) {
        let mut feed = Feed { watcher: self, source, pods: Pods::default() };
        let mut pause = FIRST_PAUSE;
        loop {
            let began = Instant::now();
            let ended = AssertUnwindSafe(feed.run()).catch_unwind().await;
            let error = ended.unwrap_or_else(|_| Err(anyhow!("internal error"))).err();
            let state = match error.as_ref().map(status_of) {
                None => State::Missing,
                Some(Some(403)) => State::Forbidden,
                Some(_) => State::Stale,
            };
            feed.enter(state, error.as_ref());
            if state == State::Stale {
                pause = if began.elapsed() > RECHECK { FIRST_PAUSE } else { pause };
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
            } else {
                feed.retain(&HashSet::new());
                tokio::time::sleep(RECHECK).await;
            }
        }
    }
}

struct Feed {
    watcher: Watcher,
    source: Source,
    pods: Pods,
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

/// The text at a JSON Pointer, or "".
pub(super) fn text_at<'a>(document: Node<'a>, pointer: &str) -> &'a str {
    document.at(pointer).and_then(|node| node.as_str()).unwrap_or_default()
}

fn key_of(document: Node<'_>) -> u64 {
    key(text_at(document, "/metadata/namespace"), text_at(document, "/metadata/name"))
}

fn key(namespace: &str, name: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((namespace, name))
}

/// An object of any kind in compact form, with the one piece of metadata that kube's watcher reads.
#[derive(Clone, Debug)]
struct Watched {
    metadata: ObjectMeta,
    document: Document,
}

impl<'de> Deserialize<'de> for Watched {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Live(document) = Live::deserialize(deserializer)?;
        let version = text_at(document.root(), "/metadata/resourceVersion").to_owned();
        let metadata = ObjectMeta { resource_version: Some(version), ..ObjectMeta::default() };
        Ok(Self { metadata, document })
    }
}

impl Resource for Watched {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&resource.kind)
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&resource.group)
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&resource.version)
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        Cow::Borrowed(&resource.plural)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
