//! Which containers ran, when they started, and what they were given.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::metrics::{CREATED, LIMITS, READY, REQUESTS, STARTED};
use super::owners::Owners;
use super::queries::{NamespaceQueries, PodContainer, sampling_step};
use super::restarts::RestartLog;
use crate::profile::prometheus::Matcher;
use crate::profile::window::Window;

/// How long after the last start of a page its turn to Ready is looked for.
const LONGEST_WAIT_FOR_READY: i64 = 3600;

/// Cores and bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct CpuAndMemory {
    pub(crate) cpu: Option<f64>,
    pub(crate) memory: Option<f64>,
}

#[derive(Default)]
pub(super) struct PodContainerHistory {
    /// The cgroup id of each run, by the second in which it started. Empty when that is unknown.
    pub(super) runs: BTreeMap<i64, String>,
    pub(super) last_seen: f64,
    pub(super) image: String,
    pub(super) requests: CpuAndMemory,
    pub(super) limits: CpuAndMemory,
    pub(super) restarts: RestartLog,
}

#[derive(Default)]
pub(super) struct Inventory {
    pub(super) pod_containers: BTreeMap<PodContainer, PodContainerHistory>,
    pub(super) owners: Owners,
    /// Each time that a pod turned Ready.
    ready: HashMap<String, Vec<f64>>,
}

impl Inventory {
    /// A pod that starts in this page may turn Ready after it, so that time is looked for up to
    /// `history_end`.
    pub(super) fn read(
        queries: &NamespaceQueries<'_>,
        page: Window,
        history_end: i64,
    ) -> Result<Self> {
        let mut inventory = Self::default();
        inventory.read_presence(queries, page)?;
        inventory.read_runs(queries, page)?;
        if !inventory.pod_containers.is_empty() {
            inventory.owners = Owners::read(queries, page)?;
            inventory.read_resources(queries, page)?;
            inventory.read_ready_times(queries, page, history_end)?;
            for (pod_container, log) in RestartLog::read(queries, page)? {
                inventory.pod_containers.entry(pod_container).or_default().restarts = log;
            }
        }
        Ok(inventory)
    }

    pub(super) fn merge(mut self, later: Self) -> Self {
        for (pod_container, later) in later.pod_containers {
            let known = self.pod_containers.entry(pod_container).or_default();
            known.runs.extend(later.runs);
            known.restarts.merge(later.restarts);
            if later.last_seen >= known.last_seen {
                (known.last_seen, known.image) = (later.last_seen, later.image);
                (known.requests, known.limits) = (later.requests, later.limits);
            }
        }
        self.owners.merge(later.owners);
        for (pod, times) in later.ready {
            self.ready.entry(pod).or_default().extend(times);
        }
        self
    }

    /// When `pod` first turned Ready from `start` until `end`.
    pub(super) fn ready_between(&self, pod: &str, start: f64, end: f64) -> Option<f64> {
        let end = end.min(start + LONGEST_WAIT_FOR_READY as f64);
        self.ready
            .get(pod)?
            .iter()
            .copied()
            .filter(|time| (start..end).contains(time))
            .reduce(f64::min)
    }

    fn read_presence(&mut self, queries: &NamespaceQueries<'_>, page: Window) -> Result<()> {
        let usage = queries.containers(queries.usage_metric());
        let query = |seconds| {
            let step = sampling_step(seconds);
            format!(
                "max_over_time((count by (pod, container, image) ({usage}) * 0 + \
                 time())[{seconds}s:{step}s])"
            )
        };
        for row in queries.run(&[], page, query)? {
            let known = self.pod_containers.entry(PodContainer::from(&row)).or_default();
            let seen = (row.value().unwrap_or_default(), row.label("image"));
            if seen > (known.last_seen, &known.image) {
                (known.last_seen, known.image) = (seen.0, seen.1.to_owned());
            }
        }
        Ok(())
    }

    fn read_runs(&mut self, queries: &NamespaceQueries<'_>, page: Window) -> Result<()> {
        let (created, started) = (queries.containers(CREATED), queries.all_containers(STARTED));
        let rows = if queries.has(CREATED) {
            queries.run(&[], page, |seconds| {
                format!("max by (pod, container, id) (max_over_time({created}[{seconds}s]))")
            })
        } else {
            // kube-state-metrics has one series for all the runs of a container, so each distinct
            // value is the time of one start.
            let values = format!(r#"count_values by (pod, container) ("at", {started})"#);
            queries
                .run(&[STARTED], page, |seconds| format!("max_over_time({values}[{seconds}s:30s])"))
        };
        for row in rows? {
            let time = if queries.has(CREATED) { row.value() } else { row.number_in("at") };
            if let Some(time) = time.filter(|time| *time > 0.0) {
                self.pod_containers
                    .entry(PodContainer::from(&row))
                    .or_default()
                    .runs
                    .insert(time as i64, row.label("id").to_owned());
            }
        }
        Ok(())
    }

    fn read_resources(&mut self, queries: &NamespaceQueries<'_>, page: Window) -> Result<()> {
        for metric in [REQUESTS, LIMITS] {
            let amounts =
                queries.union(metric, |name| queries.select(name, r#"resource=~"cpu|memory""#));
            // A StatefulSet reuses its pods' names, so the latest value is wanted and not the greatest.
            let query = |seconds| {
                let step = sampling_step(seconds);
                format!(
                    "last_over_time((max by (pod, container, resource) ({amounts}) > \
                     0)[{seconds}s:{step}s])"
                )
            };
            for row in queries.run(&[metric], page, query)? {
                let Some(known) = self.pod_containers.get_mut(&PodContainer::from(&row)) else {
                    continue;
                };
                let resources =
                    if metric == LIMITS { &mut known.limits } else { &mut known.requests };
                if row.label("resource") == "cpu" {
                    resources.cpu = row.value();
                } else {
                    resources.memory = row.value();
                }
            }
        }
        Ok(())
    }

    fn read_ready_times(
        &mut self,
        queries: &NamespaceQueries<'_>,
        page: Window,
        history_end: i64,
    ) -> Result<()> {
        let runs = self.pod_containers.iter().flat_map(|(pod_container, known)| {
            known.runs.keys().map(|time| (pod_container.pod.as_str(), *time))
        });
        let (pods, times): (Vec<&str>, Vec<i64>) =
            runs.filter(|(_, time)| page.holds(*time as f64)).unzip();
        let (Some(&start), Some(&last)) = (times.iter().min(), times.iter().max()) else {
            return Ok(());
        };
        let window = Window { start, end: history_end.min(last + LONGEST_WAIT_FOR_READY) };
        let ready = queries.select(READY, &Matcher::covering("pod", pods).to_string());
        let query = |seconds| {
            format!(r#"max_over_time(count_values by (pod) ("at", {ready})[{seconds}s:1m])"#)
        };
        for row in queries.run(&[READY], window, query)? {
            self.ready.entry(row.label("pod").to_owned()).or_default().extend(row.number_in("at"));
        }
        Ok(())
    }
}
