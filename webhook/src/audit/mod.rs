//! Checks what the cluster already holds, on one elected replica, whenever it changes.

mod check;
mod lease;
mod publish;
mod report;
mod stored;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::{Kind, Object};
use tokio_util::sync::CancellationToken;

use self::check::{NAMESPACE_TIME, NamespaceCheck};
use self::lease::Election;
use self::publish::Publisher;
use self::report::Counts;
use crate::cache::{Cache, ChangedNamespaces};
use crate::cluster::Installation;
use crate::metrics::Metrics;
use crate::settings;

/// Changes are gathered for this long.
const PAUSE: Duration = Duration::from_secs(2);
/// After checking, the audit rests this many times as long, so that it never takes over a core.
const REST_FACTOR: u32 = 9;
/// A namespace that takes longer than this rests by itself, so that it does not delay the others.
const CROWDED: Duration = Duration::from_millis(200);

pub(crate) struct Audit {
    pub(crate) installation: Installation,
    pub(crate) cache: Arc<Cache>,
    pub(crate) settings: settings::Current,
    pub(crate) metrics: Arc<Metrics>,
}

impl Audit {
    pub(crate) async fn run(mut self, stopping: CancellationToken) {
        let mut election = Election::new(self.installation.clone());
        let lead_whenever_elected = async {
            loop {
                election.acquire().await;
                tracing::info!("auditing");
                self.metrics.auditing(true);
                tokio::select! {
                    () = election.keep_renewing() => tracing::warn!("lost the audit's Lease"),
                    () = self.audit_changes() => {}
                }
                self.metrics.auditing(false);
            }
        };
        stopping.run_until_cancelled::<_>(lead_whenever_elected).await;
        self.metrics.auditing(false);
        election.release().await;
    }

    async fn audit_changes(&mut self) {
        let mut publisher = Publisher::new(self.installation.clone(), Arc::clone(&self.metrics));
        let mut counts = HashMap::<String, Counts>::new();
        let mut rest = Duration::ZERO;
        let mut resting = HashMap::<String, Instant>::new();
        self.cache.note_change("");
        loop {
            tokio::time::sleep(PAUSE.max(std::mem::take(&mut rest))).await;
            if publisher.needs_every_report().await || self.settings.has_changed().unwrap_or(false)
            {
                self.cache.note_change("");
            }
            for namespace in publisher.changed_by_others() {
                self.cache.note_change(&namespace);
            }
            resting.retain(|_, until| *until > Instant::now());
            let settings = self.settings.borrow_and_update().clone();
            if !self.cache.read().is_settled() {
                continue;
            }
            let check = NamespaceCheck {
                cache: &self.cache,
                settings: &settings,
                metrics: &self.metrics,
                time_limit: NAMESPACE_TIME,
            };
            for (namespace, objects) in self.changed(&counts) {
                if resting.contains_key(&namespace) {
                    self.cache.note_change(&namespace);
                    continue;
                }
                let Some((report, worked)) = check.run(&objects).await else { break };
                if worked > CROWDED && !namespace.is_empty() {
                    resting.insert(namespace.clone(), Instant::now() + worked * REST_FACTOR);
                } else {
                    rest += worked * REST_FACTOR;
                }
                self.count(counts.remove(&namespace).as_ref(), -1);
                self.count(Some(&report.counts), 1);
                if !report.counts.is_empty() {
                    counts.insert(namespace.clone(), report.counts.clone());
                }
                if namespace.is_empty() {
                    continue;
                }
                let is_terminating =
                    self.cache.read().namespace(&namespace).is_some_and(Object::is_terminating);
                let report = if is_terminating { None } else { report.into_report() };
                publisher.publish(&namespace, report).await;
            }
        }
    }

    /// The objects to check, in order, for each namespace that changed. Nodes are under "".
    fn changed(&self, reported: &HashMap<String, Counts>) -> BTreeMap<String, Vec<Arc<Object>>> {
        let (everywhere, names) = match self.cache.take_changes() {
            ChangedNamespaces::In(names) if names.is_empty() => return BTreeMap::new(),
            ChangedNamespaces::In(names) => (false, names),
            ChangedNamespaces::Everywhere => (true, reported.keys().cloned().collect()),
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

    fn count(&self, counts: Option<&Counts>, sign: i64) {
        for ((rule, severity), count) in counts.into_iter().flatten() {
            self.metrics.audited(rule, severity.as_str(), sign * count);
        }
    }
}
