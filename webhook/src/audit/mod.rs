//! Checks what the cluster already holds, on one elected replica, whenever it changes.

mod lease;
mod publish;
mod report;

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::{Kind, Object};
use tokio_util::sync::CancellationToken;

use self::lease::Election;
use self::publish::Publisher;
use self::report::{Counts, Tally};
use crate::cache::{Cache, Changes};
use crate::cluster::Installation;
use crate::metrics::Metrics;
use crate::settings::{self, Settings};

/// Changes are gathered for this long.
const PAUSE: Duration = Duration::from_secs(2);
/// After checking, the audit rests this many times as long, so that it never takes over a core.
const REST_FACTOR: u32 = 9;
/// Objects checked between turns of the watches, which share the thread.
const BATCH: usize = 64;

pub(crate) struct Audit {
    pub(crate) installation: Installation,
    pub(crate) cache: Arc<Cache>,
    pub(crate) settings: settings::Current,
    pub(crate) metrics: Arc<Metrics>,
}

impl Audit {
    pub(crate) async fn run(mut self, stopping: CancellationToken) {
        let mut election = Election::new(self.installation.clone());
        let terms = async {
            loop {
                election.win().await;
                tracing::info!("auditing");
                self.metrics.auditing(true);
                tokio::select! {
                    () = election.hold() => tracing::warn!("lost the audit's Lease"),
                    () = self.lead() => {}
                }
                self.metrics.auditing(false);
            }
        };
        stopping.run_until_cancelled::<_>(terms).await;
        self.metrics.auditing(false);
        election.resign().await;
    }

    async fn lead(&mut self) {
        let mut publisher = Publisher::new(self.installation.clone(), Arc::clone(&self.metrics));
        let mut counts = HashMap::<String, Counts>::new();
        let mut rest = Duration::ZERO;
        self.cache.note_change("");
        loop {
            tokio::time::sleep(PAUSE.max(std::mem::take(&mut rest))).await;
            if publisher.needs_every_report().await || self.settings.has_changed().unwrap_or(false)
            {
                self.cache.note_change("");
            }
            let settings = self.settings.borrow_and_update().clone();
            if !self.cache.read().is_settled() {
                continue;
            }
            for (namespace, objects) in self.changed(&counts) {
                let began = Instant::now();
                let Some(tally) = self.check(&objects, &settings).await else { break };
                rest += began.elapsed() * REST_FACTOR;
                self.count(counts.remove(&namespace).as_ref(), -1);
                self.count(Some(&tally.counts), 1);
                if !tally.counts.is_empty() {
                    counts.insert(namespace.clone(), tally.counts.clone());
                }
                let is_going =
                    self.cache.read().namespace(&namespace).is_some_and(Object::is_terminating);
                if !namespace.is_empty() {
                    publisher.publish(&namespace, tally.into_report().filter(|_| !is_going)).await;
                }
            }
        }
    }

    /// The objects to check, in order, for each namespace that changed. Nodes are under "".
    fn changed(&self, reported: &HashMap<String, Counts>) -> BTreeMap<String, Vec<Arc<Object>>> {
        let (everywhere, names) = match self.cache.take_changes() {
            Changes::In(names) if names.is_empty() => return BTreeMap::new(),
            Changes::In(names) => (false, names),
            Changes::Everywhere => (true, reported.keys().cloned().collect()),
        };
        let mut changed: BTreeMap<_, _> = names.into_iter().map(|it| (it, Vec::new())).collect();
        let objects: Vec<_> = self.cache.read().index.objects().cloned().collect();
        for object in objects {
            let id = object.id();
            let namespace =
                if object.kind() == Kind::Namespace { id.name() } else { id.namespace() };
            match changed.get_mut(namespace) {
                Some(objects) => objects.push(object),
                None if everywhere => drop(changed.insert(namespace.to_owned(), vec![object])),
                None => {}
            }
        }
        for (namespace, objects) in &mut changed {
            if self.cache.read().mode_of(namespace) == Some(Mode::Off) {
                objects.clear();
            }
            objects.sort_unstable_by(|one, other| one.id().cmp(other.id()));
        }
        changed
    }

    /// `None` if the cache went stale meanwhile. Its recovery starts a whole new audit.
    async fn check(&self, objects: &[Arc<Object>], settings: &Settings) -> Option<Tally> {
        let mut tally = Tally::default();
        for batch in objects.chunks(BATCH) {
            tokio::task::yield_now().await;
            let snapshot = Some(self.cache.read()).filter(|snapshot| snapshot.is_fresh())?;
            let context = snapshot.context(settings);
            for object in batch {
                let Ok(findings) = catch_unwind(AssertUnwindSafe(|| context.check(object))) else {
                    self.metrics.panicked();
                    tracing::error!(object = ?object.id(), "not audited after an internal error");
                    tally.add_unchecked();
                    continue;
                };
                for finding in &findings {
                    tally.add(finding, settings.ignores(finding));
                }
            }
        }
        Some(tally)
    }

    fn count(&self, counts: Option<&Counts>, sign: i64) {
        for ((rule, severity), count) in counts.into_iter().flatten() {
            self.metrics.audited(rule, severity.as_str(), sign * count);
        }
    }
}
