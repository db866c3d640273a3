//! Reads the first minutes of each run, sample by sample.
//!
//! A `rate` or a stepped query would blur the burst or move samples to the step's times, so these
//! are the only raw samples that leave Prometheus.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::inventory::{CpuAndMemory, Inventory};
use super::metrics::{CPU, LIMITS, MEMORY, PERIODS, THROTTLED};
use super::queries::{NamespaceQueries, PodContainer, REAL_CONTAINERS};
use crate::profile::phases::Phases;
use crate::profile::prometheus::{Matcher, Sample, Series};
use crate::profile::window::{Window, cut_at_gaps};

/// Starts that are close in time are read together, and a page has no more groups than this.
const GROUPS_PER_PAGE: usize = 8;

/// The samples of one start. Their `time` is the container's age.
#[derive(Debug, Default)]
pub(crate) struct StartSamples {
    pub(crate) began: f64,
    pub(crate) cpu_seconds: Vec<Sample>,
    pub(crate) memory: Vec<Sample>,
    pub(crate) periods: Vec<Sample>,
    pub(crate) throttled: Vec<Sample>,
    /// The limits that this run had, which need not be today's.
    pub(crate) limits: CpuAndMemory,
    pub(crate) ready_after: Option<f64>,
}

struct ContainerRun<'a> {
    pod_container: &'a PodContainer,
    id: &'a str,
    began: f64,
    /// When the next run of the same container began.
    replaced: f64,
}

pub(super) fn read(
    queries: &NamespaceQueries<'_>,
    inventory: &Inventory,
    page: Window,
    history_end: i64,
    phases: Phases,
) -> Result<Vec<(PodContainer, StartSamples)>> {
    let runs = runs_begun_in(inventory, page);
    let mut recordings = Vec::new();
    for group in cut_at_gaps(&runs, |run| run.began, phases.sampled_until(), GROUPS_PER_PAGE) {
        let end = history_end.min((group[group.len() - 1].began + phases.sampled_until()) as i64);
        let pods = Matcher::covering("pod", group.iter().map(|run| run.pod_container.pod.as_str()));
        let window = Window { start: group[0].began as i64, end };
        let mut by_container: HashMap<PodContainer, Vec<(&str, Series)>> = HashMap::new();
        for metric in [CPU, MEMORY, PERIODS, THROTTLED, LIMITS] {
            for name in queries.variants(metric) {
                let selector = queries.select(name, &format!("{pods},{REAL_CONTAINERS}"));
                for row in queries.run(&[], window, |seconds| format!("{selector}[{seconds}s]"))? {
                    by_container.entry(PodContainer::from(&row)).or_default().push((metric, row));
                }
            }
        }
        for run in group {
            let mut recording =
                run.record(by_container.get(run.pod_container).map_or(&[], Vec::as_slice), phases);
            let ready = inventory.ready_between(&run.pod_container.pod, run.began, run.replaced);
            recording.ready_after = ready.map(|time| time - run.began);
            let first_samples = [recording.cpu_seconds.first(), recording.memory.first()];
            if first_samples.iter().flatten().any(|sample| sample.time <= phases.startup) {
                recordings.push((run.pod_container.clone(), recording));
            }
        }
    }
    Ok(recordings)
}

fn runs_begun_in(inventory: &Inventory, page: Window) -> Vec<ContainerRun<'_>> {
    let mut runs = Vec::new();
    for (pod_container, known) in &inventory.pod_containers {
        for (&began, id) in known.runs.range(page.start..page.end) {
            let replaced = known
                .runs
                .range(began + 1..)
                .next()
                .map_or(f64::INFINITY, |(next, _)| *next as f64);
            runs.push(ContainerRun { pod_container, id, began: began as f64, replaced });
        }
    }
    runs.sort_by(|left, right| left.began.total_cmp(&right.began));
    runs
}

impl ContainerRun<'_> {
    /// Each row comes with the metric that it is of.
    fn record(&self, rows: &[(&str, Series)], phases: Phases) -> StartSamples {
        let samples = |metric: &str, resource: &str| {
            let is_own = |row: &&Series| {
                row.label("resource") == resource
                    && (metric == LIMITS || self.id.is_empty() || row.label("id") == self.id)
            };
            let of_metric = rows.iter().filter(|(name, _)| *name == metric).map(|(_, row)| row);
            self.best_copy(of_metric.filter(is_own), phases)
        };
        let limit = |resource| {
            samples(LIMITS, resource)
                .first()
                .map(|sample| sample.value)
                .filter(|limit| *limit > 0.0)
        };
        StartSamples {
            began: self.began,
            cpu_seconds: samples(CPU, ""),
            memory: samples(MEMORY, ""),
            periods: samples(PERIODS, ""),
            throttled: samples(THROTTLED, ""),
            limits: CpuAndMemory { cpu: limit("cpu"), memory: limit("memory") },
            ready_after: None,
        }
    }

    /// Several scrape jobs may each record the same container. This picks the series with the most
    /// samples, because mixing them would give intervals too short for a rate.
    fn best_copy<'a>(&self, rows: impl Iterator<Item = &'a Series>, phases: Phases) -> Vec<Sample> {
        let end = self.replaced.min(self.began + phases.sampled_until());
        let mut copies: BTreeMap<_, Vec<Sample>> = BTreeMap::new();
        for row in rows {
            let own = row.samples().filter(|sample| sample.time > self.began && sample.time <= end);
            let aged = own.map(|sample| Sample { time: sample.time - self.began, ..sample });
            copies.entry(&row.labels).or_default().extend(aged);
        }
        let mut best = copies.into_values().max_by_key(Vec::len).unwrap_or_default();
        best.dedup_by(|later, earlier| later.time <= earlier.time);
        best
    }
}
