//! Queries about one namespace.

use std::collections::BTreeSet;

use anyhow::Result;

use super::metrics::{CPU, CREATED, MEMORY, STARTED, present_variants};
use crate::profile::prometheus::{PrometheusClient, Series};
use crate::profile::window::Window;

/// Leaves out cAdvisor's rows for a whole pod and for its sandbox.
pub(super) const REAL_CONTAINERS: &str = r#"container!="",container!="POD""#;

pub(super) struct NamespaceQueries<'a> {
    pub(super) client: &'a PrometheusClient,
    pub(super) present: &'a BTreeSet<String>,
    /// The namespace and the user's matchers, as PromQL.
    pub(super) matchers: String,
}

impl NamespaceQueries<'_> {
    pub(super) fn has(&self, metric: &'static str) -> bool {
        self.variants(metric).next().is_some()
    }

    /// The names under which the server has a metric: for containers, and for init containers.
    pub(super) fn variants(&self, metric: &'static str) -> impl Iterator<Item = &'static str> {
        present_variants(self.present, metric)
    }

    /// A selector of exactly this name. Google's managed Prometheus takes no pattern for a name.
    pub(super) fn select(&self, name: &str, further: &str) -> String {
        format!("{name}{{{},{further}}}", self.matchers)
    }

    /// The union of the instant vectors that `vector` makes of each variant of a metric.
    pub(super) fn union(&self, metric: &'static str, vector: impl Fn(&str) -> String) -> String {
        let vectors: Vec<String> = self.variants(metric).map(vector).collect();
        format!("({})", vectors.join(" or "))
    }

    pub(super) fn containers(&self, name: &str) -> String {
        self.select(name, REAL_CONTAINERS)
    }

    /// An instant vector of a metric, for containers and init containers alike.
    pub(super) fn all_containers(&self, metric: &'static str) -> String {
        self.union(metric, |name| self.containers(name))
    }

    /// A metric that every running container has.
    pub(super) fn usage_metric(&self) -> &'static str {
        if self.has(CPU) { CPU } else { MEMORY }
    }

    /// The metric that gives start times, and the labels that tie it to cAdvisor's series.
    pub(super) fn start_times(&self) -> Option<(&'static str, &'static str)> {
        let choices = [(CREATED, "pod, container, id"), (STARTED, "pod, container")];
        choices.into_iter().find(|(metric, _)| self.has(metric))
    }

    /// Runs a query over one page. If one of the `needed` metrics is missing, nothing is sent and
    /// there are no rows.
    pub(super) fn run(
        &self,
        needed: &[&'static str],
        page: Window,
        query: impl Fn(i64) -> String,
    ) -> Result<Vec<Series>> {
        if needed.iter().all(|metric| self.has(metric)) {
            self.client.over(page, &query)
        } else {
            Ok(Vec::new())
        }
    }
}

/// Seconds between the steps of a subquery that samples `seconds` of history.
pub(super) fn sampling_step(seconds: i64) -> i64 {
    (seconds / 288).clamp(30, 300)
}

/// One container of one pod, through all its restarts.
#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(super) struct PodContainer {
    pub(super) pod: String,
    pub(super) container: String,
}

impl From<&Series> for PodContainer {
    fn from(row: &Series) -> Self {
        Self { pod: row.label("pod").to_owned(), container: row.label("container").to_owned() }
    }
}
