//! Prometheus metrics. Every label value comes from a fixed set, never from a request.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

type MetricLabels<const N: usize> = [(&'static str, &'static str); N];
type ByKind<M> = Family<[(&'static str, String); 1], M>;

/// Why a request or connection got no verdict.
#[derive(Debug, Clone, Copy)]
pub(crate) enum RefusalReason {
    Handshake,
    Malformed,
    Overloaded,
    Stalled,
    TooLarge,
}

impl RefusalReason {
    const ALL: [Self; 5] =
        [Self::Handshake, Self::Malformed, Self::Overloaded, Self::Stalled, Self::TooLarge];

    fn label(self) -> MetricLabels<1> {
        let reason = match self {
            Self::Handshake => "handshake",
            Self::Malformed => "malformed",
            Self::Overloaded => "overloaded",
            Self::Stalled => "stalled",
            Self::TooLarge => "too_large",
        };
        [("reason", reason)]
    }
}

/// What a review that was cut short left unchecked.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Unchecked {
    AcrossObjects,
    /// Some or all of the object itself, too.
    Object,
}

impl Unchecked {
    fn label(self) -> MetricLabels<1> {
        match self {
            Self::AcrossObjects => [("unchecked", "across_objects")],
            Self::Object => [("unchecked", "object")],
        }
    }
}

pub(crate) struct Metrics {
    registry: Mutex<Registry>,
    review_duration: Family<MetricLabels<1>, Histogram>,
    reviews: Family<MetricLabels<2>, Counter>,
    reviews_alone: Counter,
    reviews_cut_short: Family<MetricLabels<1>, Counter>,
    reviews_abandoned: Counter,
    findings: Family<MetricLabels<2>, Counter>,
    refusals: Family<MetricLabels<1>, Counter>,
    panics: Counter,
    loaded: Family<MetricLabels<1>, Gauge>,
    certificate_expiry: Gauge,
    /// A family with no labels has no sample until it is first set.
    self_check: Family<MetricLabels<0>, Gauge>,
    cache_age: ByKind<Gauge<f64, AtomicU64>>,
    cache_state: Family<[(&'static str, String); 2], Gauge>,
    cache_objects: ByKind<Gauge>,
    audit_leader: Gauge,
    audit_findings: Family<MetricLabels<2>, Gauge>,
    report_writes: Family<MetricLabels<1>, Counter>,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut registry = Registry::with_prefix("seaworthy");
        let to = &mut registry;
        let latency = Family::<_, Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.000_062_5, 2.0, 16))
        });
        to.register("review_duration_seconds", "Time to judge a review", latency.clone());
        let metrics = Self {
            review_duration: latency,
            reviews: add(to, "reviews", "Reviews answered"),
            reviews_alone: add(to, "reviews_alone", "Reviews judged with a cold or stale cache"),
            reviews_cut_short: add(to, "reviews_cut_short", "Reviews that were stopped early"),
            reviews_abandoned: add(to, "reviews_abandoned", "Reviews whose caller hung up"),
            findings: add(to, "findings", "Findings in reviews, by what was done about them"),
            refusals: add(to, "refusals", "Requests and connections that got no verdict"),
            panics: add(to, "panics", "Checks that failed with an internal error"),
            loaded: add(to, "load_success", "Whether the last load of a source succeeded"),
            certificate_expiry: add(
                to,
                "certificate_expiry_timestamp_seconds",
                "When the serving certificate expires",
            ),
            self_check: add(to, "self_check_success", "Whether the API server reaches the webhook"),
            cache_age: add(to, "cache_age_seconds", "Time since the watch was last up"),
            cache_state: add(to, "cache_state", "The state that each watch is in"),
            cache_objects: add(to, "cache_objects", "Objects kept in memory"),
            audit_leader: add(to, "audit_leader", "Whether this replica audits"),
            audit_findings: add(to, "audit_findings", "Findings in what the cluster holds now"),
            report_writes: add(to, "report_writes", "Writes and deletions of audit reports"),
            registry: Mutex::new(registry),
        };
        // `increase()` misses the first event of a series that does not start at zero.
        for refusal in RefusalReason::ALL {
            metrics.refusals.get_or_create(&refusal.label()).inc_by(0);
        }
        for unchecked in [Unchecked::AcrossObjects, Unchecked::Object] {
            metrics.reviews_cut_short.get_or_create(&unchecked.label()).inc_by(0);
        }
        metrics
    }

    pub(crate) fn to_text(&self, watches: Vec<WatchMetrics>) -> Result<String, fmt::Error> {
        // Held from here on, so that one scrape never sees the gauges that another has cleared.
        let registry = self.registry.lock();
        self.watching(watches);
        let mut text = String::new();
        encode(&mut text, &registry)?;
        Ok(text)
    }

    pub(crate) fn reviewed(&self, route: &'static str, decision: &'static str, took: Duration) {
        self.review_duration.get_or_create(&[("route", route)]).observe(took.as_secs_f64());
        self.reviews.get_or_create(&[("route", route), ("decision", decision)]).inc();
    }

    pub(crate) fn judged_alone(&self) {
        self.reviews_alone.inc();
    }

    pub(crate) fn cut_short(&self, unchecked: Unchecked) {
        self.reviews_cut_short.get_or_create(&unchecked.label()).inc();
    }

    pub(crate) fn abandoned(&self) {
        self.reviews_abandoned.inc();
    }

    pub(crate) fn found(&self, rule: &'static str, action: &'static str) {
        self.findings.get_or_create(&[("rule", rule), ("action", action)]).inc();
    }

    pub(crate) fn refused(&self, refusal: RefusalReason) {
        self.refusals.get_or_create(&refusal.label()).inc();
    }

    pub(crate) fn panicked(&self) {
        self.panics.inc();
    }

    pub(crate) fn loaded(&self, source: &'static str, success: bool) {
        self.loaded.get_or_create(&[("source", source)]).set(success.into());
    }

    pub(crate) fn serving_certificate_until(&self, expiry: Timestamp) {
        self.certificate_expiry.set(expiry.as_second());
    }

    pub(crate) fn self_checked(&self, success: bool) {
        self.self_check.get_or_create(&[]).set(success.into());
    }

    fn watching(&self, watches: Vec<WatchMetrics>) {
        self.cache_age.clear();
        self.cache_state.clear();
        self.cache_objects.clear();
        for WatchMetrics { kind, state, age, objects } in watches {
            let labels = [("kind", kind.clone())];
            self.cache_age.get_or_create(&labels).set(age.as_secs_f64());
            self.cache_objects.get_or_create(&labels).set(count(objects));
            let labels = [("kind", kind), ("state", state.to_owned())];
            self.cache_state.get_or_create(&labels).set(1);
        }
    }

    pub(crate) fn auditing(&self, leader: bool) {
        self.audit_leader.set(leader.into());
        self.audit_findings.clear();
    }

    pub(crate) fn audited(&self, rule: &'static str, severity: &'static str, change: i64) {
        self.audit_findings.get_or_create(&[("rule", rule), ("severity", severity)]).inc_by(change);
    }

    pub(crate) fn wrote_report(&self, success: bool) {
        let result = if success { "success" } else { "failure" };
        self.report_writes.get_or_create(&[("result", result)]).inc();
    }
}

/// One watched kind, for the metrics.
pub(crate) struct WatchMetrics {
    pub(crate) kind: String,
    pub(crate) state: &'static str,
    pub(crate) age: Duration,
    pub(crate) objects: usize,
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

fn count(number: usize) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}
