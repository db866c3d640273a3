//! How figures are written, the same in every form of output.

use jiff::Timestamp;

use crate::profile::burst::LowerBoundCause;
use crate::profile::measure::Measurements;
use crate::profile::summary::{ContainerSummary, ENOUGH_STARTS, MEBIBYTE, Peak};

/// Stands for a figure that was not measured.
pub(super) const UNKNOWN: &str = "-";

/// Rounds to the nearest millicore, but never to zero.
pub(super) fn millicores(cores: f64) -> u64 {
    (cores * 1000.0).round().max(1.0) as u64
}

/// Rounds up to a mebibyte, allowing for floating-point error in an amount that is whole already.
pub(super) fn mebibytes(bytes: f64) -> u64 {
    (bytes / MEBIBYTE - 1e-6).ceil().max(1.0) as u64
}

/// A Kubernetes quantity, to the nearest millicore.
pub(super) fn cpu(cores: f64) -> String {
    match millicores(cores) {
        milli if milli.is_multiple_of(1000) => (milli / 1000).to_string(),
        milli => format!("{milli}m"),
    }
}

/// A Kubernetes quantity, rounded up to a mebibyte.
pub(super) fn memory(bytes: f64) -> String {
    match mebibytes(bytes) {
        mebibytes if mebibytes.is_multiple_of(1024) => format!("{}Gi", mebibytes / 1024),
        mebibytes => format!("{mebibytes}Mi"),
    }
}

pub(super) fn seconds(seconds: f64) -> String {
    format!("{seconds:.0}s")
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

pub(super) fn known<T>(value: Option<T>, write: impl Fn(T) -> String) -> String {
    value.map_or_else(|| UNKNOWN.to_owned(), write)
}

pub(super) fn peak(peak: Option<Peak>, write: fn(f64) -> String) -> String {
    known(peak, |peak| {
        format!("{}{}", if peak.bound.is_some() { "≥" } else { "" }, write(peak.amount))
    })
}

pub(super) fn period(measurements: &Measurements) -> String {
    let time = |second| {
        known(Timestamp::from_second(second).ok(), |time| time.strftime("%F %R").to_string())
    };
    format!(
        "From {} to {} UTC. Peaks are from a container's first {}, and steady use is the p95 \
         after {}.",
        time(measurements.window.start),
        time(measurements.window.end),
        seconds(measurements.phases.startup),
        seconds(measurements.phases.steady_after)
    )
}

/// A reason to trust a container's figures less.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Caveat {
    OomKilled,
    Throttled,
    ShortBurst,
    NoStart,
    FewStarts,
}

impl Caveat {
    pub(super) fn all(container: &ContainerSummary) -> impl Iterator<Item = Self> {
        let bounds = [container.memory_peak, container.cpu_peak].map(|peak| match peak?.bound? {
            LowerBoundCause::OomKilled => Some(Self::OomKilled),
            LowerBoundCause::Throttled => Some(Self::Throttled),
            LowerBoundCause::ShortBurst => Some(Self::ShortBurst),
        });
        let starts = match container.starts.len() {
            0 => Some(Self::NoStart),
            1..ENOUGH_STARTS => Some(Self::FewStarts),
            _ => None,
        };
        bounds.into_iter().chain([starts]).flatten()
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::OomKilled => "OOM-killed",
            Self::Throttled => "throttled",
            Self::ShortBurst => "short burst",
            Self::NoStart => "no start",
            Self::FewStarts => "few starts",
        }
    }

    pub(super) fn meaning(self) -> &'static str {
        match self {
            Self::OomKilled => {
                "a start died at its memory limit, so the peak is a lower bound. Raise the limit \
                 and measure again."
            }
            Self::Throttled => {
                "a start was held at its CPU limit, so the peak is a lower bound. Raise the limit \
                 and measure again."
            }
            Self::ShortBurst => {
                "no burst clearly outlasted a scrape interval, so the CPU peak is a lower bound."
            }
            Self::NoStart => {
                "none was seen, so no peak was measured. Use a longer --since, or restart the \
                 workload."
            }
            Self::FewStarts => "under three were seen, so another start may peak higher.",
        }
    }
}
