//! What the cache holds, and how far each kind in it can be trusted.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use kube::api::ApiResource;
use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::{Context, Index, Kind, KubeVersion, Object, ObjectId, View, Views};

use super::source::Source;
use crate::metrics;
use crate::settings::Settings;

const MODE_LABEL: &str = "seaworthy/mode";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum State {
    /// The first list has not ended.
    Cold,
    Live,
    /// The watch broke, and the list that follows has not ended.
    Stale,
    /// The cluster has no such kind.
    Missing,
    Forbidden,
}

struct Watch {
    source: Source,
    resource: Option<ApiResource>,
    state: State,
    /// When it stopped being up to date.
    behind_since: Option<Instant>,
}

pub(crate) struct Snapshot {
    pub(crate) index: Index,
    pub(super) version: Option<KubeVersion>,
    watches: BTreeMap<String, Watch>,
    /// These follow from the watches, and spare each review a pass over them.
    views: Views,
    fresh: bool,
    knows_namespaces: bool,
}

impl Default for Snapshot {
    fn default() -> Self {
        let mut snapshot = Self {
            index: Index::default(),
            version: None,
            watches: BTreeMap::new(),
            views: Views::all(View::Absent),
            fresh: false,
            knows_namespaces: false,
        };
        for source in Source::standard() {
            snapshot.set_state(&source, State::Cold);
        }
        snapshot
    }
}

impl Snapshot {
    /// Whether other objects may be relied on.
    pub(crate) fn is_fresh(&self) -> bool {
        self.fresh
    }

    /// Whether every first list has ended, one way or another.
    pub(crate) fn is_settled(&self) -> bool {
        self.fresh && self.watches.values().all(|watch| watch.state != State::Cold)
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

    /// What the namespace's label says, as last seen. A misspelt label, or a namespace too new to
    /// have been seen, must not lead to a denial that its owner meant to prevent.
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

    pub(super) fn set_resource(&mut self, source: &Source, resource: &ApiResource) {
        self.watch_of(source).resource = Some(resource.clone());
    }

    /// Returns the state before.
    pub(super) fn set_state(&mut self, source: &Source, state: State) -> State {
        let watch = self.watch_of(source);
        let is_behind = !matches!(state, State::Live | State::Missing);
        watch.behind_since = is_behind.then(|| watch.behind_since.unwrap_or_else(Instant::now));
        let before = std::mem::replace(&mut watch.state, state);
        if source.kind == Kind::Namespace && matches!(state, State::Live | State::Forbidden) {
            self.knows_namespaces = state == State::Live;
        }
        self.derive();
        before
    }

    pub(super) fn forget(&mut self, source: &Source) {
        self.watches.remove(&source.label());
        self.derive();
    }

    fn watch_of(&mut self, source: &Source) -> &mut Watch {
        self.watches.entry(source.label()).or_insert_with(|| Watch {
            source: source.clone(),
            resource: None,
            state: State::Cold,
            behind_since: None,
        })
    }

    fn derive(&mut self) {
        self.views = Views::all(View::Absent);
        self.views.set(Kind::CustomWorkload, View::Complete);
        self.fresh = true;
        for Watch { source, state, behind_since, .. } in self.watches.values() {
            self.fresh &= !(source.is_essential() && matches!(state, State::Cold | State::Stale));
            match (source.kind, behind_since) {
                // Of pods only counts are kept, and one configured kind does not vouch for the rest.
                (Kind::Pod, _) | (Kind::CustomWorkload, None) => {}
                (kind, None) => self.views.set(kind, View::Complete),
                (kind, Some(_)) => self.views.set(kind, View::Absent),
            }
        }
    }

    pub(super) fn describe_watches(&self) -> Vec<metrics::Watch> {
        let mut counts = HashMap::<_, usize>::new();
        for object in self.index.objects() {
            *counts.entry((object.kind(), object.id().kind())).or_default() += 1;
        }
        let describe = |(label, watch): (&String, &Watch)| metrics::Watch {
            kind: label.clone(),
            state: match watch.state {
                State::Cold => "cold",
                State::Live => "live",
                State::Stale => "stale",
                State::Missing => "missing",
                State::Forbidden => "forbidden",
            },
            age: watch.behind_since.map_or(Duration::ZERO, |since| since.elapsed()),
            objects: counts.get(&(watch.source.kind, &watch.source.name)).copied().unwrap_or(0),
        };
        self.watches.iter().map(describe).collect()
    }
}
