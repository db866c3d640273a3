//! Reads steady use: what a container uses once its start is over.
//!
//! Percentiles of pods or of days cannot be combined, so Prometheus counts samples into narrow
//! buckets, which can.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::metrics::{CPU, MEMORY, PERIODS, THROTTLED};
use super::queries::{NamespaceQueries, sampling_step};
use crate::profile::phases::Phases;
use crate::profile::prometheus::Series;
use crate::profile::window::Window;

/// Each bucket is about 1% wider than the one before.
const BUCKETS_PER_E_FOLD: f64 = 100.0;
/// Less CPU than this falls into one bucket.
const LEAST_CORES: f64 = 0.001;
/// The seconds that one CPU reading averages.
const RATE_SECONDS: f64 = 300.0;

#[derive(Debug, Default)]
pub(crate) struct Histogram(BTreeMap<i32, f64>);

impl Histogram {
    pub(crate) fn p95(&self) -> Option<f64> {
        let mut remaining = 0.95 * self.0.values().sum::<f64>();
        let (bucket, _) = self.0.iter().find(|(_, count)| {
            remaining -= **count;
            remaining <= 0.0
        })?;
        Some((f64::from(*bucket) / BUCKETS_PER_E_FOLD).exp())
    }

    fn add(&mut self, counts: impl IntoIterator<Item = (i32, f64)>) {
        for (bucket, count) in counts {
            *self.0.entry(bucket).or_default() += count;
        }
    }
}

/// Scheduler periods in which a container ran, and those in which its limit stopped it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Throttling {
    pub(crate) periods: f64,
    pub(crate) throttled: f64,
}

impl Throttling {
    pub(crate) fn share(self) -> Option<f64> {
        (self.periods > 0.0).then(|| (self.throttled / self.periods).min(1.0))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self { periods: self.periods + other.periods, throttled: self.throttled + other.throttled }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Steady {
    pub(crate) cpu: Histogram,
    pub(crate) memory: Histogram,
    pub(crate) throttling: Throttling,
}

impl Steady {
    pub(super) fn merge(&mut self, other: Self) {
        self.cpu.add(other.cpu.0);
        self.memory.add(other.memory.0);
        self.throttling = self.throttling.plus(other.throttling);
    }
}

/// How pods are grouped in a query. Prometheus does not know their owners, so it goes by their
/// names. One group is called a pool.
#[derive(Clone, Copy)]
pub(super) enum Pooling {
    /// Pods whose names differ only after the last dash share a pool, so that an answer does not
    /// grow with the number of replicas.
    ByNameStem,
    /// Each pod is a pool of its own. This is for a namespace where pods of two workloads have
    /// names that differ only in their last part.
    Pods,
}

impl Pooling {
    pub(super) fn pool(self, pod: &str) -> &str {
        match self {
            Self::ByNameStem => pod.rsplit_once('-').map_or(pod, |(stem, _)| stem),
            Self::Pods => pod,
        }
    }

    fn relabel(self, vector: &str) -> String {
        let pattern = match self {
            Self::ByNameStem => "(.*)-[^-]*|([^-]*)",
            Self::Pods => "(.*)()",
        };
        format!(r#"label_replace({vector}, "pool", "$1$2", "pod", "{pattern}")"#)
    }
}

/// Steady use by pool and container name.
pub(super) type Pools = HashMap<(String, String), Steady>;

pub(super) fn read(
    queries: &NamespaceQueries<'_>,
    page: Window,
    phases: Phases,
    pooling: Pooling,
) -> Result<Pools> {
    let least_age = phases.steady_after.max(phases.startup + RATE_SECONDS);
    let old_enough = queries.start_times().map_or_else(String::new, |(metric, labels)| {
        format!(" and on ({labels}) (time() - {} > {least_age})", queries.all_containers(metric))
    });
    // `max` leaves one of the copies that several scrape jobs make, and `>= 0` drops NaN.
    let settled = |vector: String| {
        pooling.relabel(&format!("(max by (pod, container, id) ({vector}) >= 0){old_enough}"))
    };
    let rate = |metric| settled(format!("rate({}[{RATE_SECONDS}s])", queries.containers(metric)));
    let buckets = |vector: String, least: f64| {
        let bucket = format!("round(ln(clamp_min({vector}, {least})) * {BUCKETS_PER_E_FOLD})");
        format!(r#"count_values by (pool, container) ("bucket", {bucket})"#)
    };
    let total = |metric| format!("sum by (pool, container) ({})", rate(metric));

    let mut pools = Pools::new();
    let mut gather = |metric,
                      vector: String,
                      add: &dyn Fn(&mut Steady, &Series, f64)|
     -> Result<()> {
        // The step is that of the whole page, so that the parts of a split one weigh the same.
        let step = sampling_step(page.seconds());
        for row in queries.run(&[metric], page, |seconds| {
            format!("sum_over_time(({vector})[{seconds}s:{step}s])")
        })? {
            let key = (row.label("pool").to_owned(), row.label("container").to_owned());
            add(pools.entry(key).or_default(), &row, row.value().unwrap_or_default() * step as f64);
        }
        Ok(())
    };
    let count =
        |row: &Series, seconds| row.number_in("bucket").map(|bucket| (bucket as i32, seconds));
    gather(CPU, buckets(rate(CPU), LEAST_CORES), &|steady, row, seconds| {
        steady.cpu.add(count(row, seconds))
    })?;
    let memory = buckets(settled(queries.containers(MEMORY)), 1.0);
    gather(MEMORY, memory, &|steady, row, seconds| steady.memory.add(count(row, seconds)))?;
    if queries.has(PERIODS) && queries.has(THROTTLED) {
        gather(PERIODS, total(PERIODS), &|steady, _, periods| {
            steady.throttling.periods += periods
        })?;
        gather(THROTTLED, total(THROTTLED), &|steady, _, periods| {
            steady.throttling.throttled += periods
        })?;
    }
    Ok(pools)
}

#[cfg(test)]
mod tests {
    use super::Histogram;

    #[test]
    fn the_percentile_ignores_the_top_twentieth() {
        let p95 = |high: f64| {
            let mut histogram = Histogram::default();
            histogram.add([(0, 100.0 - high), (100, high)]);
            histogram.p95()
        };
        assert_eq!((p95(5.0), p95(6.0)), (Some(1.0), Some(1f64.exp())));
        assert_eq!(Histogram::default().p95(), None);
    }
}
