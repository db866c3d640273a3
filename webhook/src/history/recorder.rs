//! Fills the history from what the watches see.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use seaworthy_document::Node;
use seaworthy_policies::unstable::read_stored;
use seaworthy_policies::unstable::{Stop, as_revision_of, revived, stop_on, template_owner};
use seaworthy_policies::{Context, Kind, Object, Severity};

use super::errors::{self, Basis, Errors, short_hash};
use super::recent::Fact;
use super::revisions::Revisions;
use super::source::{self, TEMPLATE};
use super::{History, key_of, spec_fact};
use crate::cache::{Cache, Observer};
use crate::settings::{self, Settings};

const REVISION_KINDS: [&str; 4] =
    ["ControllerRevision", "Pod", "ReplicaSet", "ReplicationController"];
/// A check across objects stops after this many steps, so that one crowded namespace cannot hold up
/// the watches.
const MOST_STEPS: usize = 20_000;

pub(crate) struct Recorder {
    history: Arc<History>,
    cache: Arc<Cache>,
    settings: settings::Current,
}

impl Recorder {
    pub(crate) fn new(
        history: &Arc<History>,
        cache: &Arc<Cache>,
        settings: &settings::Current,
    ) -> Self {
        for kind in REVISION_KINDS {
            history.revisions.lock().entry(kind).or_default().is_awaited = true;
        }
        Self { history: Arc::clone(history), cache: Arc::clone(cache), settings: settings.clone() }
    }

    fn alone<'a>(&self, settings: &'a Settings) -> Context<'a> {
        errors::alone(settings, Some(&self.cache.read()))
    }

    fn change_revisions(&self, kind: &str, change: impl FnOnce(&mut Revisions)) {
        if let Some(revisions) = self.history.revisions.lock().get_mut(kind) {
            change(revisions);
        }
    }

    /// Files each error that `old` has a part in under the object that the error is on, since a
    /// change to either of two objects can bring it back.
    fn remember_across_objects(&self, old: &Object, settings: &Settings) {
        let steps = AtomicUsize::new(0);
        let stop = Stop::when(move || steps.fetch_add(1, Ordering::Relaxed) > MOST_STEPS);
        let contents = self.cache.read();
        let mut context = contents.context(settings);
        context.min_severity = Severity::Error;
        stop_on(&mut context, &stop);
        let findings = context.review(old);
        for on_one in findings.chunk_by(|left, right| left.object.id() == right.object.id()) {
            let errors = Errors::among(on_one, old, Basis::AcrossObjects);
            self.history.remember(on_one[0].object.id(), Fact::Errors(Arc::new(errors)));
        }
    }
}

impl Observer for Recorder {
    fn superseded(&self, old: &Object) {
        // Neither what is outside namespaces nor what was made from a template is ever denied.
        if old.id().namespace().is_empty() || template_owner(old).is_some() {
            return;
        }
        let (old, settings) = (revived(old.clone()), self.settings.borrow().clone());
        let errors = Errors::of(&old, self.alone(&settings), "");
        if !errors.is_empty() {
            self.history.remember(old.id(), Fact::Errors(Arc::new(errors)));
        }
        if settings.config.webhook.deny_across_objects {
            self.remember_across_objects(&old, &settings);
            if matches!(
                old.kind(),
                Kind::PodDisruptionBudget | Kind::HorizontalPodAutoscaler | Kind::ScaledObject
            ) {
                self.history.remember(old.id(), spec_fact(&old));
            }
        }
    }

    fn revision(&self, kind: &str, document: Node<'_>, exists: bool) {
        let Some(owner) = source::owner_of(kind, document) else { return };
        let Some(workload) = source::workload_in(kind, document) else { return };
        let settings = self.settings.borrow().clone();
        let reading = read_stored(workload, owner.api_version(), owner.kind(), &settings.config);
        let Some(revision) = reading.object else { return };
        let revision = as_revision_of(revision, owner);
        // A revision stands only for a template: its replica count is not its owner's.
        let is_pod = revision.kind() == Kind::Pod;
        let errors =
            Errors::of(&revision, self.alone(&settings), if is_pod { "" } else { TEMPLATE });
        let owner = key_of(revision.id());
        let name = short_hash(document.at("/metadata/name").and_then(Node::as_str));
        if exists && !(is_pod && errors.is_empty()) {
            let template = source::template_hash(workload).unwrap_or_default();
            return self.change_revisions(kind, |held| held.put(owner, name, template, errors));
        }
        // `superseded` is never called for a Pod, because the cache keeps none.
        if is_pod && !errors.is_empty() {
            self.history.remember(revision.id(), Fact::Errors(Arc::new(errors)));
        }
        self.change_revisions(kind, |held| held.remove(owner, name));
    }

    fn revisions_listing(&self, kind: &str) {
        self.change_revisions(kind, Revisions::begin_list);
    }

    fn revisions_listed(&self, kind: &str) {
        self.change_revisions(kind, Revisions::end_list);
    }
}
