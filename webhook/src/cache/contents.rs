//! What the cache holds, and how far each kind in it can be trusted.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use kube::api::ApiResource;
use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::{Context, Index, Kind, KubeVersion, Object, ObjectId, View, Views};

use super::kinds::WatchedKind;
use super::lock::Contents;
use crate::metrics;
use crate::settings::Settings;

const MODE_LABEL: &str = "seaworthy/mode";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum WatchState {
    /// The first list has not ended.
    Cold,
    Live,
    /// The watch broke, and the list that follows has not ended.
    Stale,
    /// The cluster has no such kind.
    Missing,
    Forbidden,
}

#[derive(Clone)]
struct WatchStatus {
    watched_kind: WatchedKind,
    resource: Option<ApiResource>,
    state: WatchState,
    /// When it stopped being up to date.
    behind_since: Option<Instant>,
}

#[derive(Clone)]
pub(crate) struct CacheContents {
    pub(crate) index: Index,
    pub(super) version: Option<KubeVersion>,
    watches: BTreeMap<String, WatchStatus>,
    /// This and the next two fields are derived from `watches`, so that a review need not go
    /// through them.
    views: Views,
    fresh: bool,
    knows_namespaces: bool,
}

impl Default for CacheContents {
    fn default() -> Self {
        let mut contents = Self {
            index: Index::default(),
            version: None,
            watches: BTreeMap::new(),
            views: Views::all(View::Absent),
            fresh: false,
            knows_namespaces: false,
        };
        for watched_kind in WatchedKind::standard() {
            contents.set_state(&watched_kind, WatchState::Cold);
        }
        contents
    }
}

impl Contents for CacheContents {
    /// A copy's time and memory grow with the objects, so a large cluster is worth a longer wait.
    fn patience(&self) -> Duration {
        Duration::from_micros(self.index.objects().count() as u64)
    }
}

impl CacheContents {
    /// Whether other objects may be relied on.
    pub(crate) fn is_fresh(&self) -> bool {
        self.fresh
    }

    /// Whether every first list has ended, one way or another.
    pub(crate) fn is_settled(&self) -> bool {
        self.fresh && self.watches.values().all(|watch| watch.state != WatchState::Cold)
    }

    pub(crate) fn context<'a>(&'a self, settings: &'a Settings) -> Context<'a> {
        let mut context = settings.context(&self.index);
        context.views = self.views;
        context.version = self.version.unwrap_or(context.version);
        context
    }

    pub(crate) fn namespace(&self, name: &str) -> Option<&Object> {
        self.index.get(&ObjectId::new("v1", "Namespace", "", name)).map(AsRef::as_ref)
    }

    /// The mode in the namespace's label, as last seen. A misspelt label, or a namespace too new to
    /// have been seen, gives `Warn`, so that neither leads to a denial that its owner meant to
    /// prevent.
    pub(crate) fn mode_of(&self, namespace: &str) -> Option<Mode> {
        let Some(found) = self.namespace(namespace) else {
            return (self.knows_namespaces && !namespace.is_empty()).then_some(Mode::Warn);
        };
        Some(match found.label(MODE_LABEL)? {
            "off" => Mode::Off,
            "enforce" => Mode::Enforce,
            _ => Mode::Warn,
        })
    }

    /// An object by the parts of its URL.
    pub(crate) fn find(
        &self,
        group: &str,
        plural: &str,
        namespace: &str,
        name: &str,
    ) -> Option<&Object> {
        let mut resources = self.watches.values().filter_map(|watch| watch.resource.as_ref());
        let resource = resources.find(|it| it.group == group && it.plural == plural)?;
        let id = ObjectId::new(&resource.api_version, &resource.kind, namespace, name);
        self.index.get(&id).map(AsRef::as_ref)
    }

    pub(super) fn set_resource(&mut self, watched_kind: &WatchedKind, resource: &ApiResource) {
        self.watch_of(watched_kind).resource = Some(resource.clone());
    }

    /// Returns the state before.
    pub(super) fn set_state(
        &mut self,
        watched_kind: &WatchedKind,
        state: WatchState,
    ) -> WatchState {
        let watch = self.watch_of(watched_kind);
        let is_behind = !matches!(state, WatchState::Live | WatchState::Missing);
        watch.behind_since = is_behind.then(|| watch.behind_since.unwrap_or_else(Instant::now));
        let before = std::mem::replace(&mut watch.state, state);
        if watched_kind.kind == Kind::Namespace
            && matches!(state, WatchState::Live | WatchState::Forbidden)
        {
            self.knows_namespaces = state == WatchState::Live;
        }
        self.update_derived_fields();
        before
    }

    pub(super) fn forget(&mut self, watched_kind: &WatchedKind) {
        self.watches.remove(&watched_kind.label());
        self.update_derived_fields();
    }

    fn watch_of(&mut self, watched_kind: &WatchedKind) -> &mut WatchStatus {
        self.watches.entry(watched_kind.label()).or_insert_with(|| WatchStatus {
            watched_kind: watched_kind.clone(),
            resource: None,
            state: WatchState::Cold,
            behind_since: None,
        })
    }

    fn update_derived_fields(&mut self) {
        self.views = Views::all(View::Absent);
        self.views.set(Kind::CustomWorkload, View::Complete);
        self.fresh = true;
        for WatchStatus { watched_kind, state, behind_since, .. } in self.watches.values() {
            self.fresh &= !(watched_kind.is_essential()
                && matches!(state, WatchState::Cold | WatchState::Stale));
            match (watched_kind.kind, behind_since) {
                // Pods and ControllerRevisions are not kept, so they are never in view. Custom
                // workloads start as complete, and any one kind that is behind makes them absent.
                (Kind::Pod | Kind::Other, _) | (Kind::CustomWorkload, None) => {}
                (kind, None) => self.views.set(kind, View::Complete),
                (kind, Some(_)) => self.views.set(kind, View::Absent),
            }
        }
    }

    pub(super) fn describe_watches(&self) -> Vec<metrics::WatchMetrics> {
        let mut counts = HashMap::<_, usize>::new();
        for object in self.index.objects() {
            *counts.entry((object.kind(), object.id().kind())).or_default() += 1;
        }
        let describe = |(label, watch): (&String, &WatchStatus)| metrics::WatchMetrics {
            kind: label.clone(),
            state: match watch.state {
                WatchState::Cold => "cold",
                WatchState::Live => "live",
                WatchState::Stale => "stale",
                WatchState::Missing => "missing",
                WatchState::Forbidden => "forbidden",
            },
            age: watch.behind_since.map_or(Duration::ZERO, |since| since.elapsed()),
            objects: counts
                .get(&(watch.watched_kind.kind, &watch.watched_kind.name))
                .copied()
                .unwrap_or(0),
        };
        self.watches.iter().map(describe).collect()
    }
}
