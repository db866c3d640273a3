//! Which containers ran, when they started, and what they were given.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::metrics::{CREATED, LIMITS, READY, REQUESTS, STARTED};
use super::owners::Owners;
use super::restarts::RestartLog;
use super::source::{Slot, Source, sampling_step};
use crate::profile::prometheus::Matcher;
use crate::profile::window::Window;

/// How long after the last start of a page its turn to Ready is looked for.
const LONGEST_WAIT_FOR_READY: i64 = 3600;

/// Cores and bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Resources {
    pub(crate) cpu: Option<f64>,
    pub(crate) memory: Option<f64>,
}

#[derive(Default)]
pub(super) struct SlotHistory {
    /// The cgroup id of each run, by the second in which it started. Empty when that is unknown.
    pub(super) runs: BTreeMap<i64, String>,
    pub(super) last_seen: f64,
    pub(super) image: String,
    pub(super) requests: Resources,
    pub(super) limits: Resources,
    pub(super) restarts: RestartLog,
}

#[derive(Default)]
pub(super) struct Inventory {
    pub(super) slots: BTreeMap<Slot, SlotHistory>,
    pub(super) owners: Owners,
    /// Each time that a pod turned Ready.
    ready: HashMap<String, Vec<f64>>,
}

impl Inventory {
    /// `history_end` is as far past the page as a slow start may be followed.
    pub(super) fn read(source: &Source<'_>, page: Window, history_end: i64) -> Result<Self> {
        let mut inventory = Self::default();
        inventory.read_presence(source, page)?;
        inventory.read_runs(source, page)?;
        if !inventory.slots.is_empty() {
            inventory.owners = Owners::read(source, page)?;
            inventory.read_resources(source, page)?;
            inventory.read_ready_times(source, page, history_end)?;
            for (slot, log) in RestartLog::read(source, page)? {
                inventory.slots.entry(slot).or_default().restarts = log;
            }
        }
        Ok(inventory)
    }

    pub(super) fn absorb(mut self, later: Self) -> Self {
        for (slot, later) in later.slots {
            let known = self.slots.entry(slot).or_default();
            known.runs.extend(later.runs);
            known.restarts.absorb(later.restarts);
            if later.last_seen >= known.last_seen {
                (known.last_seen, known.image) = (later.last_seen, later.image);
                (known.requests, known.limits) = (later.requests, later.limits);
            }
        }
        self.owners.absorb(later.owners);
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

    fn read_presence(&mut self, source: &Source<'_>, page: Window) -> Result<()> {
        let usage = source.containers(source.usage_metric());
        let query = |seconds| {
            let step = sampling_step(seconds);
            format!(
                "max_over_time((count by (pod, container, image) ({usage}) * 0 + \
                 time())[{seconds}s:{step}s])"
            )
        };
        for row in source.ask(&[], page, query)? {
            let known = self.slots.entry(Slot::from(&row)).or_default();
            let seen = (row.value().unwrap_or_default(), row.label("image"));
            if seen > (known.last_seen, &known.image) {
                (known.last_seen, known.image) = (seen.0, seen.1.to_owned());
            }
        }
        Ok(())
    }

    fn read_runs(&mut self, source: &Source<'_>, page: Window) -> Result<()> {
        let (created, started) = (source.containers(CREATED), source.containers(STARTED));
        let rows = if source.has(CREATED) {
            source.ask(&[], page, |seconds| {
                format!("max by (pod, container, id) (max_over_time({created}[{seconds}s]))")
            })
        } else {
            // One series serves every run here, so each of its values is a start.
            let values = format!(r#"count_values by (pod, container) ("at", {started})"#);
            source
                .ask(&[STARTED], page, |seconds| format!("max_over_time({values}[{seconds}s:30s])"))
        };
        for row in rows? {
            let time = if source.has(CREATED) { row.value() } else { row.number_in("at") };
            if let Some(time) = time.filter(|time| *time > 0.0) {
                self.slots
                    .entry(Slot::from(&row))
                    .or_default()
                    .runs
                    .insert(time as i64, row.label("id").to_owned());
            }
        }
        Ok(())
    }

    fn read_resources(&mut self, source: &Source<'_>, page: Window) -> Result<()> {
        for metric in [REQUESTS, LIMITS] {
            let amounts = source.select(metric, r#"resource=~"cpu|memory""#);
            // A StatefulSet reuses its pods' names, so the latest value is wanted and not the greatest.
            let query = |seconds| {
                let step = sampling_step(seconds);
                format!(
                    "last_over_time((max by (pod, container, resource) ({amounts}) > \
                     0)[{seconds}s:{step}s])"
                )
            };
            for row in source.ask(&[metric], page, query)? {
                let Some(known) = self.slots.get_mut(&Slot::from(&row)) else { continue };
                let resources =
                    if metric == LIMITS { &mut known.limits } else { &mut known.requests };
                *(if row.label("resource") == "cpu" {
                    &mut resources.cpu
                } else {
                    &mut resources.memory
                }) = row.value();
            }
        }
        Ok(())
    }

    fn read_ready_times(
        &mut self,
        source: &Source<'_>,
        page: Window,
        history_end: i64,
    ) -> Result<()> {
        let runs = self
            .slots
            .iter()
            .flat_map(|(slot, known)| known.runs.keys().map(|time| (slot.pod.as_str(), *time)));
        let (pods, times): (Vec<&str>, Vec<i64>) =
            runs.filter(|(_, time)| page.holds(*time as f64)).unzip();
        let (Some(&start), Some(&last)) = (times.iter().min(), times.iter().max()) else {
            return Ok(());
        };
        let window = Window { start, end: history_end.min(last + LONGEST_WAIT_FOR_READY) };
        let ready = source.select(READY, &Matcher::covering("pod", pods).to_string());
        let query = |seconds| {
            format!(r#"max_over_time(count_values by (pod) ("at", {ready})[{seconds}s:1m])"#)
        };
        for row in source.ask(&[READY], window, query)? {
            self.ready.entry(row.label("pod").to_owned()).or_default().extend(row.number_in("at"));
        }
        Ok(())
    }
}
