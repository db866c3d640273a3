//! Finds the CPU peak of one start, and judges whether the samples could show all of it.

use super::history::{StartSamples, Throttling};
use super::prometheus::Sample;

/// Start times are whole seconds, so a shorter interval would be mostly rounding error.
const SHORTEST_INTERVAL: f64 = 2.0;
/// A burst must be longer than an interval by this factor, since its length is an estimate.
const MARGIN: f64 = 1.02;
/// Short spikes throttle a few periods of almost any container, so a start counts as throttled only
/// if it passes two thresholds. The first is the share of throttled periods in any one interval.
const THROTTLED_SHARE: f64 = 0.25;
/// The second is the number of throttled periods in all. A period is 100 ms, so this is five
/// seconds.
const THROTTLED_PERIODS: f64 = 50.0;

/// Mean cores between two ages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Interval {
    pub(super) from: f64,
    pub(super) to: f64,
    pub(super) cores: f64,
}

/// Why the true peak may be higher than the one given.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum LowerBoundCause {
    Throttled,
    OomKilled,
    /// The burst did not clearly outlast a scrape interval, so the reading may be an average of the
    /// burst and the quiet time around it.
    ShortBurst,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Burst {
    pub(super) cores: f64,
    /// How long the same work would take at `cores`. `None` when nothing rose above steady use.
    pub(super) seconds: Option<f64>,
    pub(super) bound: Option<LowerBoundCause>,
}

/// The mean rate between each two samples of a counter. The counter was zero when the container
/// started, so the first sample gives an interval too.
pub(super) fn intervals(counter: &[Sample]) -> Vec<Interval> {
    let mut last = Sample { time: 0.0, value: 0.0 };
    let mut intervals = Vec::new();
    for &sample in counter {
        if sample.time - last.time >= SHORTEST_INTERVAL && sample.value >= last.value {
            let cores = (sample.value - last.value) / (sample.time - last.time);
            intervals.push(Interval { from: last.time, to: sample.time, cores });
            last = sample;
        }
    }
    intervals
}

/// The periods of the intervals that begin before the age `until`.
pub(super) fn throttling(start: &StartSamples, until: f64) -> Vec<Throttling> {
    let count = |interval: &Interval| interval.cores * (interval.to - interval.from);
    let throttled = intervals(&start.throttled);
    let periods = intervals(&start.periods).into_iter().filter(|interval| interval.from < until);
    let paired = periods.filter_map(|all| {
        let some = throttled.iter().find(|some| (some.from, some.to) == (all.from, all.to))?;
        Some(Throttling { periods: count(&all), throttled: count(some) })
    });
    paired.collect()
}

impl Burst {
    /// `startup` and `scrape` are in seconds, and `steady` in cores.
    pub(super) fn of(
        start: &StartSamples,
        startup: f64,
        scrape: Option<f64>,
        steady: Option<f64>,
    ) -> Option<Self> {
        let intervals = intervals(&start.cpu_seconds);
        let early = intervals.iter().enumerate().filter(|(_, interval)| interval.from < startup);
        let (top, peak) = early.max_by(|left, right| left.1.cores.total_cmp(&right.1.cores))?;
        let lowest_after =
            intervals[top + 1..].iter().map(|interval| interval.cores).reduce(f64::min);
        let settled =
            lowest_after.filter(|cores| *cores < 0.5 * peak.cores).or(steady).unwrap_or_default();
        let seconds = (peak.cores > 1.1 * settled).then(|| length(&intervals, top, settled));

        if let Some(limit) = limit_reached(start, startup, peak.cores) {
            let seconds = seconds.map(|seconds| seconds * peak.cores / limit);
            return Some(Self { cores: limit, seconds, bound: Some(LowerBoundCause::Throttled) });
        }
        let resolved = seconds.zip(scrape).is_some_and(|(seconds, scrape)| {
            seconds > MARGIN * (peak.to - peak.from)
                && fills_an_interval(&intervals, peak.cores, settled, seconds, scrape)
        });
        Some(Self {
            cores: peak.cores,
            seconds,
            bound: (!resolved).then_some(LowerBoundCause::ShortBurst),
        })
    }
}

/// Whether a burst that was read as `peak` cores for `seconds` must have covered one whole
/// interval. Only then is the reading the true peak, and not an average with quiet time.
fn fills_an_interval(
    intervals: &[Interval],
    peak: f64,
    settled: f64,
    seconds: f64,
    scrape: f64,
) -> bool {
    // Rounding the start time adds up to a second to the first interval, which then reads low.
    let first = intervals[0];
    let first_at_most = first.cores * first.to / (first.to - 1.0);
    if first_at_most < 0.9 * peak {
        // A burst that begins late can lie across two intervals and fill neither.
        return seconds > MARGIN * 2.0 * scrape;
    }
    let seconds_at_least = seconds * (peak - settled) / (first_at_most.max(peak) - settled);
    seconds > MARGIN * (first.to + scrape)
        || (peak >= 0.9 * first_at_most && seconds_at_least > MARGIN * scrape)
}

/// How long the burst would take at a constant peak. It adds up the work above the `settled` level
/// in the raised intervals around the one at `top`, and divides that by the peak's height.
fn length(intervals: &[Interval], top: usize, settled: f64) -> f64 {
    let height = intervals[top].cores - settled;
    let is_raised = |interval: &&Interval| interval.cores - settled > 0.05 * height;
    let around = intervals[..top]
        .iter()
        .rev()
        .take_while(is_raised)
        .chain(intervals[top..].iter().take_while(is_raised));
    around.map(|interval| (interval.cores - settled) * (interval.to - interval.from)).sum::<f64>()
        / height
}

/// The CPU limit, if it throttled this start. When the limit is unknown, `peak` is given instead.
fn limit_reached(start: &StartSamples, startup: f64, peak: f64) -> Option<f64> {
    let periods = throttling(start, startup);
    let is_throttled = if periods.is_empty() {
        start.limits.cpu.is_some_and(|limit| (0.95..=1.1).contains(&(peak / limit)))
    } else {
        periods.iter().any(|interval| interval.share() >= Some(THROTTLED_SHARE))
            && periods.iter().map(|interval| interval.throttled).sum::<f64>() >= THROTTLED_PERIODS
    };
    is_throttled.then(|| start.limits.cpu.filter(|limit| peak <= 1.1 * limit).unwrap_or(peak))
}

#[cfg(test)]
mod tests {
    use super::{Burst, LowerBoundCause, Sample, StartSamples};

    fn counter(first: f64, scrape: f64, total_at: impl Fn(f64) -> f64) -> Vec<Sample> {
        let ages =
            (0..).map(|index| first + f64::from(index) * scrape).take_while(|age| *age <= 300.0);
        ages.map(|age| Sample { time: age, value: total_at(age) }).collect()
    }

    /// Two cores from the age `from` for `seconds`, and 0.2 otherwise.
    fn planted(from: f64, seconds: f64, first: f64, scrape: f64) -> Burst {
        let cpu_seconds =
            counter(first, scrape, |age| 0.2 * age + 1.8 * (age - from).clamp(0.0, seconds));
        Burst::of(
            &StartSamples { cpu_seconds, ..StartSamples::default() },
            120.0,
            Some(scrape),
            Some(0.2),
        )
        .unwrap()
    }

    #[test]
    fn at_every_offset_a_long_burst_is_measured_and_a_short_one_is_a_bound() {
        let offsets = |scrape: f64| {
            (1..=4 * scrape as u32).map(move |quarters| (scrape, f64::from(quarters) / 4.0))
        };
        for (scrape, first) in [15.0, 30.0, 60.0].into_iter().flat_map(offsets) {
            // `late` is the part of a second that rounding took off the start time.
            for (late, share) in [0.0, 0.5, 0.99]
                .into_iter()
                .flat_map(|late| (1..=60).map(move |n| (late, f64::from(n) / 20.0)))
            {
                let seconds = share * scrape;
                let total_at = |age: f64| 0.2 * (age - late) + 1.8 * (age - late).min(seconds);
                let start = StartSamples {
                    cpu_seconds: counter(first + late, scrape, total_at),
                    ..StartSamples::default()
                };
                let burst = Burst::of(&start, 120.0, Some(scrape), Some(0.2)).unwrap();
                let case = format!(
                    "{burst:?} of {seconds} s, scraped at {first} + {late} and every {scrape}"
                );
                assert!(burst.cores < 2.001, "{case}");
                assert!(burst.bound.is_some() || (share > 1.0 && burst.cores >= 1.8), "{case}");
                assert!(share <= 1.0 || late > 0.0 || burst.cores >= 1.8, "{case}");
                assert!(seconds < scrape + 15.0 || burst.bound.is_none(), "{case}");
            }
        }
    }

    #[test]
    fn a_late_burst_that_fills_no_interval_is_a_bound() {
        let across_two = planted(42.0, 36.0, 30.0, 30.0);
        assert_eq!(
            (across_two.cores < 1.5, across_two.bound),
            (true, Some(LowerBoundCause::ShortBurst))
        );
        assert_eq!(planted(42.0, 66.0, 30.0, 30.0).bound, None);
    }

    #[test]
    fn a_throttled_start_shows_its_limit_and_a_few_spikes_do_not() {
        let with_throttled = |periods: f64| {
            let mut start = StartSamples {
                cpu_seconds: counter(30.0, 30.0, |age| 0.1 * age + 0.4 * age.min(20.0)),
                periods: counter(30.0, 30.0, |age| 10.0 * age),
                throttled: counter(30.0, 30.0, |_| periods),
                ..StartSamples::default()
            };
            start.limits.cpu = Some(0.5);
            Burst::of(&start, 120.0, Some(30.0), Some(0.1)).unwrap()
        };
        assert_eq!(
            (with_throttled(200.0).cores, with_throttled(200.0).bound),
            (0.5, Some(LowerBoundCause::Throttled))
        );
        assert_eq!(with_throttled(20.0).bound, Some(LowerBoundCause::ShortBurst));
    }
}
