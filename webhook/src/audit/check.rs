//! Checks the objects of one namespace in short slices, because the watches share this thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use seaworthy_policies::unstable::{Stop, stop_on};
use seaworthy_policies::{Context, Index, Object};

use super::report::ReportBuilder;
use crate::cache::Cache;
use crate::metrics::Metrics;
use crate::settings::Settings;

/// After checking for this long, the audit pauses for as long as it has worked.
const SLICE: Duration = Duration::from_millis(5);
const OBJECT_TIME: Duration = Duration::from_secs(1);
/// The other namespaces wait for this one, so after this much work its objects are checked alone.
pub(super) const NAMESPACE_TIME: Duration = Duration::from_secs(30);

pub(super) struct NamespaceCheck<'a> {
    pub(super) cache: &'a Cache,
    pub(super) settings: &'a Settings,
    pub(super) metrics: &'a Metrics,
    pub(super) time_limit: Duration,
}

impl NamespaceCheck<'_> {
    /// Gives the report and the time spent working on it, or `None` if the cache went stale
    /// meanwhile. When it recovers, every namespace is audited again.
    pub(super) async fn run(&self, objects: &[Arc<Object>]) -> Option<(ReportBuilder, Duration)> {
        let mut report = ReportBuilder::default();
        let (mut worked, mut since_pause) = (Duration::ZERO, Duration::ZERO);
        tokio::task::yield_now().await;
        for object in objects {
            let began = Instant::now();
            let is_complete = if worked < self.time_limit {
                let contents = self.cache.read();
                if !contents.is_fresh() {
                    return None;
                }
                self.check(contents.context(self.settings), object, &mut report)
            } else {
                self.check(self.settings.context(&Index::default()), object, &mut report);
                false
            };
            if !is_complete {
                report.add_unchecked();
            }
            let took = began.elapsed();
            worked += took;
            since_pause += took;
            if since_pause >= SLICE {
                tokio::time::sleep(std::mem::take(&mut since_pause)).await;
            }
        }
        Some((report, worked))
    }

    /// Adds the object's findings to the report, and tells whether every rule ran to its end.
    fn check(&self, context: Context<'_>, object: &Object, report: &mut ReportBuilder) -> bool {
        let deadline = Instant::now() + OBJECT_TIME;
        let stop = Stop::when(move || Instant::now() >= deadline);
        let mut context = context;
        stop_on(&mut context, &stop);
        let Ok(findings) = catch_unwind(AssertUnwindSafe(|| context.check(object))) else {
            self.metrics.panicked();
            tracing::error!(object = ?object.id(), "not audited after an internal error");
            return false;
        };
        for finding in &findings {
            report.add(finding, self.settings.ignores(finding));
        }
        if stop.has_cut_short() {
            tracing::warn!(object = ?object.id(), "the audit of this object was cut short");
        }
        !stop.has_cut_short()
    }
}

#[cfg(test)]
mod tests {
    use seaworthy_builders::{With, budget, deployment};
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn past_its_time_a_namespace_keeps_each_objects_own_errors_and_says_it_is_incomplete() {
        let cache = Cache::holding(&[
            budget("own", "maxUnavailable: 0").in_namespace("shop"),
            budget("web", "minAvailable: 3").in_namespace("shop"),
            deployment("web", 3).in_namespace("shop"),
        ]);
        let objects: Vec<_> = cache.read().index.objects().cloned().collect();
        let (settings, metrics) = (&Settings::default(), &Metrics::new());
        for (time_limit, errors, incomplete) in [(Duration::MAX, 2, 0), (Duration::ZERO, 1, 3)] {
            let check = NamespaceCheck { cache: &cache, settings, metrics, time_limit };
            let (report, _) = check.run(&objects).await.unwrap();
            let summary = &json!(report.into_report())["summary"];
            assert_eq!((&summary["fail"], &summary["error"]), (&json!(errors), &json!(incomplete)));
        }
    }
}
