//! Counts restarts and OOM kills.
//!
//! No metric counts OOM kills. There is the restart count and the reason for the last exit, so a
//! kill is read from the time at which each count first appeared with that reason.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::metrics::{LAST_EXIT, RESTARTS};
use super::queries::{NamespaceQueries, PodContainer};
use crate::profile::window::Window;

/// A new pod can restart before its first scrape. A low count that first appears within this many
/// seconds of the pod's first run is therefore taken to have begun at zero.
const NEW_POD_SECONDS: f64 = 300.0;

/// When each restart count was first seen.
type FirstSeen = BTreeMap<u32, f64>;

#[derive(Debug, Default)]
pub(super) struct RestartLog {
    lowest: Option<u32>,
    counts: FirstSeen,
    counts_after_oom: FirstSeen,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct OomKill {
    pub(super) seen: f64,
    /// The killed run lived at most this long.
    pub(super) lifetime: Option<f64>,
}

impl RestartLog {
    pub(super) fn read(
        queries: &NamespaceQueries<'_>,
        page: Window,
    ) -> Result<HashMap<PodContainer, Self>> {
        let restarts = queries.all_containers(RESTARTS);
        let count = format!("max by (pod, container) ({restarts})");
        let oom = queries.union(LAST_EXIT, |name| queries.select(name, r#"reason="OOMKilled""#));
        let first_seen = |counts: String| {
            move |seconds| {
                let times =
                    format!(r#"count_values by (pod, container) ("count", {counts}) * 0 + time()"#);
                format!("min_over_time(({times})[{seconds}s:30s])")
            }
        };
        let mut logs: HashMap<PodContainer, Self> = HashMap::new();
        let lowest = |seconds: i64| {
            let of =
                |name: &str| format!("min_over_time({}[{seconds}s])", queries.containers(name));
            format!("min by (pod, container) ({})", queries.union(RESTARTS, of))
        };
        for row in queries.run(&[RESTARTS], page, lowest)? {
            let log = Self { lowest: row.value().map(|count| count as u32), ..Self::default() };
            logs.entry(PodContainer::from(&row)).or_default().merge(log);
        }
        let with_oom = format!("({oom} == 1) * on (pod, container) group_left {count}");
        for (is_oom, needed, counts) in
            [(false, RESTARTS, format!("{restarts} > 0")), (true, LAST_EXIT, with_oom)]
        {
            for row in queries.run(&[RESTARTS, needed], page, first_seen(counts))? {
                let log = logs.entry(PodContainer::from(&row)).or_default();
                let seen = row.number_in("count").map(|count| count as u32).zip(row.value());
                keep_earliest(
                    if is_oom { &mut log.counts_after_oom } else { &mut log.counts },
                    seen,
                );
            }
        }
        Ok(logs)
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.lowest = self.lowest.into_iter().chain(other.lowest).min();
        keep_earliest(&mut self.counts, other.counts);
        keep_earliest(&mut self.counts_after_oom, other.counts_after_oom);
    }

    /// Whether any metric counted this container's restarts.
    pub(super) fn is_counted(&self) -> bool {
        self.lowest.is_some()
    }

    /// The restarts within the history. `first_start` is when the container's earliest known run
    /// began, if that was within the history.
    pub(super) fn restarts(&self, first_start: Option<f64>) -> u32 {
        self.counts
            .last_key_value()
            .map_or(0, |(highest, _)| highest.saturating_sub(self.earlier(first_start)))
    }

    pub(super) fn oom_kills(&self, first_start: Option<f64>) -> Vec<OomKill> {
        let began = |run: u32| if run == 0 { first_start } else { self.counts.get(&run).copied() };
        let mut kills = BTreeMap::new();
        for (&count, &seen) in &self.counts_after_oom {
            // If the reason OOMKilled appeared together with a new restart count, the previous run
            // was killed. If it appeared later, the current run was killed and is waiting to be
            // restarted.
            let with_count =
                count > 0 && self.counts.get(&count).is_none_or(|counted| seen <= *counted);
            let run = count - u32::from(with_count);
            if run >= self.earlier(first_start) {
                kills
                    .entry(run)
                    .or_insert(OomKill { seen, lifetime: began(run).map(|began| seen - began) });
            }
        }
        kills.into_values().collect()
    }

    /// The restarts from before the history began.
    fn earlier(&self, first_start: Option<f64>) -> u32 {
        let lowest = self.lowest.unwrap_or_default();
        let appeared = self.counts.get(&lowest).zip(first_start).map(|(seen, start)| seen - start);
        if lowest <= 2 && appeared.is_some_and(|age| (0.0..NEW_POD_SECONDS).contains(&age)) {
            0
        } else {
            lowest
        }
    }
}

fn keep_earliest(known: &mut FirstSeen, more: impl IntoIterator<Item = (u32, f64)>) {
    for (count, time) in more {
        known.entry(count).and_modify(|earliest| *earliest = earliest.min(time)).or_insert(time);
    }
}

#[cfg(test)]
mod tests {
    use super::{OomKill, RestartLog};

    fn log(lowest: u32, counts: &[(u32, f64)], after_oom: &[(u32, f64)]) -> RestartLog {
        RestartLog {
            lowest: Some(lowest),
            counts: counts.iter().copied().collect(),
            counts_after_oom: after_oom.iter().copied().collect(),
        }
    }

    #[test]
    fn a_kill_seen_while_waiting_and_after_the_restart_counts_once() {
        let log = log(0, &[(1, 1090.0)], &[(0, 1060.0), (1, 1090.0)]);
        assert_eq!(log.oom_kills(Some(1000.0)), [OomKill { seen: 1060.0, lifetime: Some(60.0) }]);
        assert_eq!(log.restarts(Some(1000.0)), 1);
    }

    #[test]
    fn what_happened_before_the_history_is_not_counted() {
        let log = log(7, &[(7, 0.0), (8, 5000.0)], &[(7, 0.0)]);
        assert_eq!((log.restarts(None), log.oom_kills(None)), (1, vec![]));
    }

    #[test]
    fn a_new_pod_that_restarted_before_its_first_scrape_is_counted() {
        let log = log(1, &[(1, 1030.0)], &[(1, 1030.0)]);
        assert_eq!((log.restarts(Some(1000.0)), log.oom_kills(Some(1000.0)).len()), (1, 1));
    }
}
