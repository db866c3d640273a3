//! Reads container history from Prometheus, one namespace and one day at a time.

mod inventory;
mod metrics;
mod owners;
mod restarts;
mod source;
mod starts;
mod steady;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, ensure};
use rayon::prelude::*;

pub(super) use self::inventory::Resources;
use self::inventory::{Inventory, SlotHistory};
use self::metrics::{CPU, MEMORY, RESTARTS};
pub(super) use self::owners::Workload;
use self::source::{REAL_CONTAINERS, Slot, Source};
pub(super) use self::starts::Recording;
use self::steady::Pooling;
pub(super) use self::steady::{Steady, Throttling};
use super::args::Phases;
use super::prometheus::{Client, Matcher};
use super::window::Window;

/// An OOM kill shows in kube-state-metrics by the end of the kubelet's longest back-off, and a scrape.
const OOM_SHOWS_WITHIN: f64 = 420.0;

/// All that was seen of one container of one workload, over its pods and rollouts.
#[derive(Debug, Default)]
pub(super) struct ContainerHistory {
    pub(super) starts: Vec<Recording>,
    pub(super) steady: Steady,
    /// `None` when no metric counts them.
    pub(super) restarts: Option<u32>,
    pub(super) oom_kills: u32,
    /// Present when a start was OOM-killed: the greatest memory limit that did it, or zero if unknown.
    pub(super) killed_starting_at: Option<f64>,
    pub(super) last_seen: f64,
    /// The pods that were running at `last_seen`. The newest of them gives the fields below.
    pub(super) replicas: u32,
    pub(super) image: String,
    pub(super) requests: Resources,
    pub(super) limits: Resources,
    newest_start: Option<i64>,
}

/// Histories by workload and container name.
pub(super) type Containers = BTreeMap<(Workload, String), ContainerHistory>;

pub(super) struct Reader<'a> {
    client: &'a Client,
    /// The user's matchers as PromQL, each followed by a comma.
    matchers: String,
    present: BTreeSet<String>,
    window: Window,
    phases: Phases,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        client: &'a Client,
        matchers: &[Matcher],
        window: Window,
        phases: Phases,
    ) -> Result<Self> {
        let matchers: String = matchers.iter().map(|matcher| format!("{matcher},")).collect();
        let wanted = format!("{{{matchers}{}}}", Matcher::covering("__name__", metrics::names()));
        let present = BTreeSet::from_iter(client.label_values("__name__", &wanted, window)?);
        ensure!(
            present.contains(CPU) || present.contains(MEMORY),
            "{} has neither {CPU} nor {MEMORY} for this period{}; the kubelet's cAdvisor provides \
             them",
            client.address(),
            if matchers.is_empty() { "" } else { " and this --match" }
        );
        Ok(Self { client, matchers, present, window, phases })
    }

    pub(super) fn missing_metrics(&self) -> Vec<String> {
        metrics::absences(&self.present)
    }

    pub(super) fn namespaces(&self) -> Result<Vec<String>> {
        let usage = Matcher::covering("__name__", [CPU, MEMORY]);
        self.client.label_values(
            "namespace",
            &format!("{{{}{usage},{REAL_CONTAINERS}}}", self.matchers),
            self.window,
        )
    }

    /// How many times reading one namespace calls `progress`.
    pub(super) fn steps_per_namespace(&self) -> usize {
        2 * self.window.pages().len()
    }

    pub(super) fn read(&self, namespace: &str, progress: &(dyn Fn() + Sync)) -> Result<Containers> {
        let matchers = format!("{}{}", self.matchers, Matcher::equal("namespace", namespace));
        let source = Source { client: self.client, present: &self.present, matchers };
        let pages = self.window.pages();
        let inventories =
            pages.par_iter().map(|&page| Inventory::read(&source, page, self.window.end));
        let inventories: Vec<Inventory> =
            inventories.inspect(|_| progress()).collect::<Result<_>>()?;
        let has_data: Vec<bool> =
            inventories.iter().map(|inventory| !inventory.slots.is_empty()).collect();
        let inventory = inventories.into_iter().fold(Inventory::default(), Inventory::absorb);

        let key_of =
            |slot: &Slot| (inventory.owners.workload_of(&slot.pod), slot.container.clone());
        let (pooling, pool_keys) = choose_pooling(&inventory, key_of);
        let usage = pages.par_iter().zip(has_data).map(|(&page, has_data)| {
            let starts = starts::read(&source, &inventory, page, self.window.end, self.phases)?;
            let pools =
                has_data.then(|| steady::read(&source, page, self.phases, pooling)).transpose()?;
            progress();
            Ok((starts, pools.unwrap_or_default()))
        });

        let mut containers = Containers::new();
        let mut recordings: HashMap<Slot, Vec<Recording>> = HashMap::new();
        for (starts, pools) in usage.collect::<Result<Vec<_>>>()? {
            starts
                .into_iter()
                .for_each(|(slot, recording)| recordings.entry(slot).or_default().push(recording));
            for (key, steady) in
                pools.into_iter().filter_map(|(pool, steady)| Some((pool_keys.get(&pool)?, steady)))
            {
                containers.entry(key.clone()).or_default().steady.absorb(steady);
            }
        }
        for (slot, known) in &inventory.slots {
            let history = containers.entry(key_of(slot)).or_default();
            self.add_slot(history, known, recordings.remove(slot).unwrap_or_default());
        }
        // kube-state-metrics also lists pods that are pending, or that finished long ago.
        containers
            .retain(|_, it| it.last_seen > 0.0 || !it.starts.is_empty() || it.restarts > Some(0));
        Ok(containers)
    }

    fn add_slot(
        &self,
        history: &mut ContainerHistory,
        known: &SlotHistory,
        starts: Vec<Recording>,
    ) {
        let first_start = known
            .runs
            .keys()
            .next()
            .map(|time| *time as f64)
            .filter(|time| self.window.holds(*time));
        if self.present.contains(RESTARTS) {
            *history.restarts.get_or_insert(0) += known.restarts.restarts(first_start);
        }
        for kill in known.restarts.oom_kills(first_start) {
            history.oom_kills += 1;
            let died_young = |start: &&Recording| {
                let age = start.memory.last().map_or(f64::INFINITY, |sample| sample.time);
                age < self.phases.startup
                    && (0.0..OOM_SHOWS_WITHIN).contains(&(kill.seen - start.began - age))
            };
            let victim = starts.iter().find(died_young);
            if victim.is_some()
                || kill.lifetime.is_some_and(|lifetime| lifetime <= self.phases.startup)
            {
                let limit = victim
                    .and_then(|start| start.limits.memory)
                    .or(known.limits.memory)
                    .unwrap_or_default();
                history.killed_starting_at =
                    Some(history.killed_starting_at.unwrap_or_default().max(limit));
            }
        }
        history.starts.extend(starts);

        if known.last_seen > history.last_seen {
            (history.last_seen, history.replicas, history.newest_start) =
                (known.last_seen, 0, None);
        }
        if known.last_seen == history.last_seen {
            history.replicas += 1;
            let started = known.runs.keys().next().copied();
            if started >= history.newest_start {
                (history.newest_start, history.image) = (started, known.image.clone());
                (history.requests, history.limits) = (known.requests, known.limits);
            }
        }
    }
}

/// The coarsest pooling that keeps workloads apart, and the key that each pool then stands for.
fn choose_pooling<K: PartialEq>(
    inventory: &Inventory,
    key_of: impl Fn(&Slot) -> K,
) -> (Pooling, HashMap<(String, String), K>) {
    let pool = |pooling: Pooling, slot: &Slot| {
        (pooling.pool(&slot.pod).to_owned(), slot.container.clone())
    };
    let keys = |pooling| -> HashMap<_, _> {
        inventory.slots.keys().map(|slot| (pool(pooling, slot), key_of(slot))).collect()
    };
    let siblings = keys(Pooling::Siblings);
    if inventory.slots.keys().all(|slot| siblings[&pool(Pooling::Siblings, slot)] == key_of(slot)) {
        (Pooling::Siblings, siblings)
    } else {
        (Pooling::Pods, keys(Pooling::Pods))
    }
}
