//! Writes what cAdvisor and kube-state-metrics would export for runs of containers.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::EPOCH;

pub const MEBIBYTE: f64 = 1024.0 * 1024.0;

/// Readings of age, CPU seconds so far and bytes, with straight lines between them.
#[derive(Clone, Debug)]
pub struct Usage(pub Vec<[f64; 3]>);

impl Usage {
    /// `cores` for `seconds` and then `steady`. Memory rises to 900Mi, and settles at 600Mi after 150 s.
    pub fn burst(cores: f64, seconds: f64, steady: f64) -> Self {
        let cpu = |age: f64| cores * age.min(seconds) + steady * (age - seconds).max(0.0);
        let memory =
            |age: f64| MEBIBYTE * if age <= 150.0 { 100.0 + 20.0 * age.min(40.0) } else { 600.0 };
        let mut ages = [0.0, 40.0, 150.0, 200.0, seconds, 1e7];
        ages.sort_by(f64::total_cmp);
        Self(ages.map(|age| [age, cpu(age), memory(age)]).to_vec())
    }

    /// CPU seconds and bytes at `age`.
    pub fn at(&self, age: f64) -> (f64, f64) {
        let next = self.0.partition_point(|reading| reading[0] <= age).clamp(1, self.0.len() - 1);
        let (from, to) = (self.0[next - 1], self.0[next]);
        let between = |column: usize| {
            from[column] + (to[column] - from[column]) * (age - from[0]) / (to[0] - from[0])
        };
        (between(1), between(2))
    }
}

/// One life of the container `app` in a Deployment's pod. Times are seconds from the history's beginning.
#[derive(Clone, Debug)]
pub struct Run {
    pub namespace: String,
    pub deployment: String,
    /// Names the ReplicaSet and the image's tag.
    pub revision: u32,
    pub replica: u32,
    pub began: f64,
    pub lifetime: f64,
    pub scrape: f64,
    /// The container's age when it is first scraped.
    pub offset: f64,
    pub usage: Usage,
    pub throttled_for: f64,
    pub ready_after: Option<f64>,
    /// Cores and bytes.
    pub requests: (f64, f64),
    pub limits: (Option<f64>, f64),
    pub restarts: u32,
    pub follows_oom_kill: bool,
}

impl Run {
    /// Twenty minutes of a service that uses 2 cores for 45 s and then 200m.
    pub fn new(namespace: &str, deployment: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            deployment: deployment.to_owned(),
            revision: 1,
            replica: 0,
            began: 60.0,
            lifetime: 1200.0,
            scrape: 30.0,
            offset: 11.0,
            usage: Usage::burst(2.0, 45.0, 0.2),
            throttled_for: 0.0,
            ready_after: Some(45.0),
            requests: (2.0, 1024.0 * MEBIBYTE),
            limits: (None, 2048.0 * MEBIBYTE),
            restarts: 0,
            follows_oom_kill: false,
        }
    }

    fn replica_set(&self) -> String {
        format!("{}-5d9f7{}", self.deployment, generated(self.revision))
    }

    fn pod(&self) -> String {
        format!("{}-{}", self.replica_set(), generated(self.replica))
    }
}

/// Five characters such as Kubernetes puts in names.
fn generated(number: u32) -> String {
    (0..5)
        .map(|place| char::from(b"bcdfghjklmnpqrstvwxz"[(number / 20u32.pow(place) % 20) as usize]))
        .collect()
}

fn labels(pairs: &[(&str, &str)]) -> String {
    let quoted =
        |value: &str| value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    Vec::from_iter(pairs.iter().map(|(name, value)| format!("{name}=\"{}\"", quoted(value))))
        .join(",")
}

/// Values by millisecond, by series.
#[derive(Clone, Debug, Default)]
pub struct History(BTreeMap<String, BTreeMap<i64, f64>>);

impl History {
    pub fn of(runs: impl IntoIterator<Item = Run>) -> Self {
        let mut history = Self::default();
        for run in runs {
            history.add_cadvisor(&run);
            history.add_state_metrics(&run);
        }
        history
    }

    /// A copy with each series' name and labels rewritten, or the series dropped.
    pub fn rewritten(&self, series: impl Fn(&str) -> Option<String>) -> Self {
        Self(
            self.0
                .iter()
                .filter_map(|(name, samples)| Some((series(name)?, samples.clone())))
                .collect(),
        )
    }

    /// A copy with each value changed. `value` is also given the sample's position in its series.
    pub fn revalued(&self, value: impl Fn(usize, f64) -> f64) -> Self {
        let mut copy = self.clone();
        for (position, old) in
            copy.0.values_mut().flat_map(|samples| samples.values_mut().enumerate())
        {
            *old = value(position, *old);
        }
        copy
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn samples(&self) -> usize {
        self.0.values().map(BTreeMap::len).sum()
    }

    pub(super) fn write_open_metrics(&self, mut out: impl Write) -> io::Result<()> {
        for (series, samples) in &self.0 {
            for (millisecond, value) in samples {
                writeln!(out, "{series} {value} {}.{:03}", millisecond / 1000, millisecond % 1000)?;
            }
        }
        writeln!(out, "# EOF")?;
        out.flush()
    }

    /// Adds a sample at `first` and at each later scrape of the run, where `value` gives one for that age.
    fn add(&mut self, series: String, run: &Run, first: f64, value: impl Fn(f64) -> Option<f64>) {
        let ages = (0..)
            .map(|scrape| first + f64::from(scrape) * run.scrape)
            .take_while(|age| *age < run.lifetime);
        let samples = ages.filter_map(|age| {
            Some((EPOCH * 1000 + ((run.began + age) * 1000.0).round() as i64, value(age)?))
        });
        self.0.entry(series).or_default().extend(samples);
    }

    fn add_cadvisor(&mut self, run: &Run) {
        let (pod, image) =
            (run.pod(), format!("registry.example/{}:1.{}", run.deployment, run.revision));
        let id = format!("/kubepods/{pod}/{}", run.restarts);
        let labels = labels(&[
            ("namespace", &run.namespace),
            ("pod", &pod),
            ("container", "app"),
            ("id", &id),
            ("image", &image),
        ]);
        let mut add = |metric: &str, value: &dyn Fn(f64) -> f64| {
            self.add(format!("{metric}{{job=\"kubelet\",{labels}}}"), run, run.offset, |age| {
                Some(value(age))
            });
        };
        add("container_cpu_usage_seconds_total", &|age| run.usage.at(age).0);
        add("container_memory_working_set_bytes", &|age| {
            run.usage.at(age).1.round().min(run.limits.1)
        });
        add("container_start_time_seconds", &|_| EPOCH as f64 + run.began.floor());
        if run.limits.0.is_some() {
            add("container_cpu_cfs_periods_total", &|age| (10.0 * age).floor());
            add("container_cpu_cfs_throttled_periods_total", &|age| {
                (10.0 * age.min(run.throttled_for)).floor()
            });
        }
    }

    fn add_state_metrics(&mut self, run: &Run) {
        let (pod, set) = (run.pod(), run.replica_set());
        // One scrape serves every pod, so these samples are on a common grid.
        let first = run.scrape - run.began % run.scrape;
        let mut add = |metric: &str, more: &[(&str, &str)], from_age: f64, value: f64| {
            let series = format!(
                "{metric}{{job=\"state\",{},{}}}",
                labels(&[("namespace", &run.namespace)]),
                labels(more)
            );
            self.add(series, run, first, |age| (age >= from_age).then_some(value));
        };
        let owner = |own, kind, name| {
            [own, ("owner_kind", kind), ("owner_name", name), ("owner_is_controller", "true")]
        };
        add("kube_pod_owner", &owner(("pod", pod.as_str()), "ReplicaSet", set.as_str()), 0.0, 1.0);
        add(
            "kube_replicaset_owner",
            &owner(("replicaset", &set), "Deployment", &run.deployment),
            0.0,
            1.0,
        );
        let container = [("pod", pod.as_str()), ("container", "app")];
        let with = |label, value| [container[0], container[1], (label, value)];
        let began = EPOCH as f64 + run.began.floor();
        add("kube_pod_container_state_started", &container, 0.0, began);
        add("kube_pod_container_status_restarts_total", &container, 0.0, run.restarts.into());
        add("kube_pod_container_resource_requests", &with("resource", "cpu"), 0.0, run.requests.0);
        add(
            "kube_pod_container_resource_requests",
            &with("resource", "memory"),
            0.0,
            run.requests.1,
        );
        add("kube_pod_container_resource_limits", &with("resource", "memory"), 0.0, run.limits.1);
        if let Some(cores) = run.limits.0 {
            add("kube_pod_container_resource_limits", &with("resource", "cpu"), 0.0, cores);
        }
        if let Some(age) = run.ready_after {
            add("kube_pod_status_ready_time", &container[..1], age, began + age.round());
        }
        if run.restarts > 0 {
            let reason = if run.follows_oom_kill { "OOMKilled" } else { "Error" };
            add(
                "kube_pod_container_status_last_terminated_reason",
                &with("reason", reason),
                0.0,
                1.0,
            );
        }
    }
}
