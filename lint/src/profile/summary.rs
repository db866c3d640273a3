//! Reduces a container's history to the figures that are reported.

use super::burst::{self, Burst, Interval, LowerBoundCause};
use super::history::{
    ContainerHistory, Containers, CpuAndMemory, StartSamples, Throttling, WorkloadId,
};
use super::phases::Phases;
use super::prometheus::Sample;

/// Fewer starts than this are reported with a caution.
pub(super) const ENOUGH_STARTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Peak {
    pub(super) amount: f64,
    pub(super) bound: Option<LowerBoundCause>,
}

/// The CPU and memory use of one start, by container age.
#[derive(Debug)]
pub(super) struct Curve {
    pub(super) cpu: Vec<Interval>,
    pub(super) memory: Vec<Sample>,
}

#[derive(Debug)]
pub(super) struct ContainerSummary {
    pub(super) namespace: String,
    pub(super) workload: WorkloadId,
    pub(super) container: String,
    pub(super) image: String,
    pub(super) requests: CpuAndMemory,
    pub(super) limits: CpuAndMemory,
    pub(super) replicas: u32,
    pub(super) last_seen: f64,
    pub(super) starts: Vec<Curve>,
    pub(super) scrape_seconds: Option<f64>,
    pub(super) cpu_peak: Option<Peak>,
    pub(super) memory_peak: Option<Peak>,
    pub(super) burst_seconds: Option<f64>,
    pub(super) ready_seconds: Option<f64>,
    pub(super) steady: CpuAndMemory,
    pub(super) throttled_starting: Option<f64>,
    pub(super) throttled_steady: Option<f64>,
    pub(super) restarts: Option<u32>,
    pub(super) oom_kills: Option<u32>,
}

pub(super) fn summarise(
    namespace: &str,
    containers: Containers,
    phases: Phases,
) -> Vec<ContainerSummary> {
    let all = containers.into_iter().map(|((workload, container), history)| {
        ContainerSummary::new(namespace.to_owned(), workload, container, history, phases)
    });
    all.collect()
}

impl ContainerSummary {
    fn new(
        namespace: String,
        workload: WorkloadId,
        container: String,
        history: ContainerHistory,
        phases: Phases,
    ) -> Self {
        let steady = CpuAndMemory {
            cpu: history.steady.cpu.p95().map(to_two_digits),
            memory: history
                .steady
                .memory
                .p95()
                .map(|bytes| to_two_digits(bytes / MEBIBYTE) * MEBIBYTE),
        };
        let scrape_seconds =
            median(history.starts.iter().flat_map(gaps)).map(|seconds| seconds.round().max(1.0));
        let bursts: Vec<Option<Burst>> = history
            .starts
            .iter()
            .map(|start| Burst::of(start, phases.startup, scrape_seconds, steady.cpu))
            .collect();
        let cpu_peak = cpu_peak(bursts.iter().flatten());

        // A throttled start takes longer than a free one, so timings are taken from starts like the
        // one that gave the peak: those near the limit if it was throttled, and otherwise those
        // that were not throttled.
        let is_throttled = |bound| bound == Some(LowerBoundCause::Throttled);
        let is_typical = |burst: &Option<Burst>| match burst.zip(cpu_peak) {
            Some((burst, peak)) if is_throttled(peak.bound) => burst.cores >= 0.9 * peak.amount,
            Some((burst, _)) => !is_throttled(burst.bound),
            None => true,
        };
        let typical = || history.starts.iter().zip(&bursts).filter(|(_, burst)| is_typical(burst));
        let work =
            median(typical().filter_map(|(_, burst)| {
                burst.and_then(|burst| Some(burst.seconds? * burst.cores))
            }));
        let early_periods =
            history.starts.iter().flat_map(|start| burst::throttling(start, phases.startup));
        Self {
            memory_peak: memory_peak(&history, phases),
            burst_seconds: work.zip(cpu_peak).map(|(work, peak)| work / peak.amount),
            ready_seconds: median(typical().filter_map(|(start, _)| start.ready_after)),
            throttled_starting: early_periods.fold(Throttling::default(), Throttling::plus).share(),
            throttled_steady: history.steady.throttling.share(),
            starts: history.starts.into_iter().map(Curve::from).collect(),
            restarts: history.restarts,
            oom_kills: history.restarts.and(Some(history.oom_kills)),
            image: history.image,
            requests: history.requests,
            limits: history.limits,
            replicas: history.replicas,
            last_seen: history.last_seen,
            namespace,
            workload,
            container,
            scrape_seconds,
            cpu_peak,
            steady,
        }
    }

    /// Cores that are requested and unused at the steady p95, over all replicas.
    pub(super) fn idle_cores(&self) -> Option<f64> {
        Some(f64::from(self.replicas) * (self.requests.cpu? - self.steady.cpu?).max(0.0))
    }
}

pub(super) const MEBIBYTE: f64 = 1024.0 * 1024.0;

impl From<StartSamples> for Curve {
    fn from(start: StartSamples) -> Self {
        Self { cpu: burst::intervals(&start.cpu_seconds), memory: start.memory }
    }
}

fn gaps(start: &StartSamples) -> impl Iterator<Item = f64> {
    let samples = if start.cpu_seconds.is_empty() { &start.memory } else { &start.cpu_seconds };
    samples.windows(2).map(|pair| pair[1].time - pair[0].time)
}

fn cpu_peak<'a>(bursts: impl Iterator<Item = &'a Burst> + Clone) -> Option<Peak> {
    let amount = bursts.clone().map(|burst| burst.cores).reduce(f64::max)?;
    let reached = |share: f64, bound| {
        bursts.clone().any(|burst| burst.bound == bound && burst.cores >= share * amount)
    };
    let bound = if reached(0.95, Some(LowerBoundCause::Throttled)) {
        Some(LowerBoundCause::Throttled)
    } else {
        (!reached(0.9, None)).then_some(LowerBoundCause::ShortBurst)
    };
    Some(Peak { amount, bound })
}

fn memory_peak(history: &ContainerHistory, phases: Phases) -> Option<Peak> {
    let early = history
        .starts
        .iter()
        .flat_map(|start| &start.memory)
        .filter(|sample| sample.time <= phases.startup);
    let seen = early.map(|sample| sample.value).fold(0.0, f64::max);
    // A start that was OOM-killed needed at least its limit. If another start used more than that
    // limit and survived, its use is the real peak.
    let peak = match history.killed_starting_at {
        Some(limit) if limit >= seen || limit == 0.0 => {
            Peak { amount: seen.max(limit), bound: Some(LowerBoundCause::OomKilled) }
        }
        _ => Peak { amount: seen, bound: None },
    };
    (peak.amount > 0.0).then_some(peak)
}

pub(super) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

/// More digits than this would change in every run, and with them the profiles file.
fn to_two_digits(value: f64) -> f64 {
    let unit = 10f64.powf(value.log10().floor() - 1.0);
    (value / unit).round() * unit
}
