//! Reads container history from Prometheus, one namespace and one day at a time.

mod inventory;
mod metrics;
mod owners;
mod queries;
mod restarts;
mod starts;
mod steady;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, ensure};
use rayon::prelude::*;

pub(super) use self::inventory::CpuAndMemory;
use self::inventory::{Inventory, PodContainerHistory};
use self::metrics::{CPU, MEMORY};
pub(super) use self::owners::WorkloadId;
use self::queries::{NamespaceQueries, PodContainer, REAL_CONTAINERS};
pub(super) use self::starts::StartSamples;
use self::steady::Pooling;
pub(super) use self::steady::{Steady, Throttling};
use super::phases::Phases;
use super::prometheus::{Matcher, PrometheusClient};
use super::window::Window;

/// An OOM kill shows in kube-state-metrics within this many seconds: the kubelet's longest
/// back-off, plus time for a scrape.
const OOM_SHOWS_WITHIN: f64 = 420.0;

/// All that was seen of one container of one workload, over its pods and rollouts.
#[derive(Debug, Default)]
pub(super) struct ContainerHistory {
    pub(super) starts: Vec<StartSamples>,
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
    pub(super) requests: CpuAndMemory,
    pub(super) limits: CpuAndMemory,
    newest_start: Option<i64>,
}

/// Histories by workload and container name.
pub(super) type Containers = BTreeMap<(WorkloadId, String), ContainerHistory>;

pub(super) struct HistoryReader<'a> {
    client: &'a PrometheusClient,
    /// The user's matchers as PromQL, each followed by a comma.
    matchers: String,
    present: BTreeSet<String>,
    window: Window,
    phases: Phases,
}

impl<'a> HistoryReader<'a> {
    pub(super) fn new(
        client: &'a PrometheusClient,
        matchers: &[Matcher],
        window: Window,
        phases: Phases,
    ) -> Result<Self> {
        let matchers: String = matchers.iter().map(|matcher| format!("{matcher},")).collect();
        let mut selectors = Vec::new();
        if !matchers.is_empty() {
            selectors.extend(metrics::names().map(|name| format!("{name}{{{matchers}}}")));
        }
        let present = BTreeSet::from_iter(client.label_values("__name__", &selectors, window)?);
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

    /// Azure's managed Prometheus lists the values of no label but the name, so this takes a query
    /// over all containers. A server that refuses one so large is asked for the label's values.
    pub(super) fn namespaces(&self) -> Result<Vec<String>> {
        let metric = if self.present.contains(CPU) { CPU } else { MEMORY };
        let usage = format!("{metric}{{{}{REAL_CONTAINERS}}}", self.matchers);
        let query =
            |seconds| format!("count by (namespace) (count_over_time({usage}[{seconds}s]))");
        let pages = self.window.pages();
        let rows: Result<Vec<_>> =
            pages.par_iter().map(|&page| self.client.over(page, &query)).collect();
        match rows {
            Ok(rows) => {
                let names = rows.iter().flatten().map(|row| row.label("namespace"));
                Ok(names.filter(|name| !name.is_empty()).map(str::to_owned).collect())
            }
            Err(error) => {
                self.client.label_values("namespace", &[usage], self.window).or(Err(error))
            }
        }
    }

    /// How many times reading one namespace calls `progress`.
    pub(super) fn steps_per_namespace(&self) -> usize {
        2 * self.window.pages().len()
    }

    pub(super) fn read(&self, namespace: &str, progress: &(dyn Fn() + Sync)) -> Result<Containers> {
        let matchers = format!("{}{}", self.matchers, Matcher::equal("namespace", namespace));
        let queries = NamespaceQueries { client: self.client, present: &self.present, matchers };
        let pages = self.window.pages();
        let inventories =
            pages.par_iter().map(|&page| Inventory::read(&queries, page, self.window.end));
        let inventories: Vec<Inventory> =
            inventories.inspect(|_| progress()).collect::<Result<_>>()?;
        let has_data: Vec<bool> =
            inventories.iter().map(|inventory| !inventory.pod_containers.is_empty()).collect();
        let inventory = inventories.into_iter().fold(Inventory::default(), Inventory::merge);

        let key_of = |pod_container: &PodContainer| {
            (inventory.owners.workload_of(&pod_container.pod), pod_container.container.clone())
        };
        let (pooling, pool_keys) = choose_pooling(&inventory, key_of);
        let usage = pages.par_iter().zip(has_data).map(|(&page, has_data)| {
            let starts = starts::read(&queries, &inventory, page, self.window.end, self.phases)?;
            let pools =
                has_data.then(|| steady::read(&queries, page, self.phases, pooling)).transpose()?;
            progress();
            Ok((starts, pools.unwrap_or_default()))
        });

        let mut containers = Containers::new();
        let mut recordings: HashMap<PodContainer, Vec<StartSamples>> = HashMap::new();
        for (starts, pools) in usage.collect::<Result<Vec<_>>>()? {
            for (pod_container, recording) in starts {
                recordings.entry(pod_container).or_default().push(recording);
            }
            for (pool, steady) in pools {
                if let Some(key) = pool_keys.get(&pool) {
                    containers.entry(key.clone()).or_default().steady.merge(steady);
                }
            }
        }
        for (pod_container, known) in &inventory.pod_containers {
            let history = containers.entry(key_of(pod_container)).or_default();
            self.add_pod_container(
                history,
                known,
                recordings.remove(pod_container).unwrap_or_default(),
            );
        }
        // kube-state-metrics also lists pods that are pending, or that finished long ago.
        containers
            .retain(|_, it| it.last_seen > 0.0 || !it.starts.is_empty() || it.restarts > Some(0));
        Ok(containers)
    }

    fn add_pod_container(
        &self,
        history: &mut ContainerHistory,
        known: &PodContainerHistory,
        starts: Vec<StartSamples>,
    ) {
        let first_start = known
            .runs
            .keys()
            .next()
            .map(|time| *time as f64)
            .filter(|time| self.window.holds(*time));
        if known.restarts.is_counted() {
            *history.restarts.get_or_insert(0) += known.restarts.restarts(first_start);
        }
        for kill in known.restarts.oom_kills(first_start) {
            history.oom_kills += 1;
            let ended_during_startup = |start: &&StartSamples| {
                let age = start.memory.last().map_or(f64::INFINITY, |sample| sample.time);
                age < self.phases.startup
                    && (0.0..OOM_SHOWS_WITHIN).contains(&(kill.seen - start.began - age))
            };
            let killed_start = starts.iter().find(ended_during_startup);
            if killed_start.is_some()
                || kill.lifetime.is_some_and(|lifetime| lifetime <= self.phases.startup)
            {
                let limit = killed_start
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

/// Chooses how Prometheus groups pods for steady use, and maps each group to its workload and
/// container. Pods are grouped by the stem of their names, unless that would mix two workloads.
fn choose_pooling<K: PartialEq>(
    inventory: &Inventory,
    key_of: impl Fn(&PodContainer) -> K,
) -> (Pooling, HashMap<(String, String), K>) {
    let pool = |pooling: Pooling, pod_container: &PodContainer| {
        (pooling.pool(&pod_container.pod).to_owned(), pod_container.container.clone())
    };
    let keys = |pooling| -> HashMap<_, _> {
        inventory
            .pod_containers
            .keys()
            .map(|pod_container| (pool(pooling, pod_container), key_of(pod_container)))
            .collect()
    };
    let by_stem = keys(Pooling::ByNameStem);
    if inventory.pod_containers.keys().all(|pod_container| {
        by_stem[&pool(Pooling::ByNameStem, pod_container)] == key_of(pod_container)
    }) {
        (Pooling::ByNameStem, by_stem)
    } else {
        (Pooling::Pods, keys(Pooling::Pods))
    }
}
