//! Checks the objects of one namespace in short slices, because the watches share this thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice::Iter;
use std::sync::Arc;
use std::time::{Duration, Instant};

use seaworthy_policies::unstable::{Memo, Stop, share_lookups, stop_on};
use seaworthy_policies::{Context, Index, Object};

use super::report::ReportBuilder;
use crate::cache::Cache;
use crate::metrics::Metrics;
use crate::settings::Settings;

/// After checking for this long, the audit pauses for as long as it has worked.
const SLICE: Duration = Duration::from_millis(50);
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
        let (mut remaining, mut worked) = (objects.iter(), Duration::ZERO);
        tokio::task::yield_now().await;
        loop {
            let began = Instant::now();
            self.check_slice(&mut remaining, worked >= self.time_limit, &mut report)?;
            let took = began.elapsed();
            worked += took;
            if remaining.as_slice().is_empty() {
                return Some((report, worked));
            }
            tokio::time::sleep(took).await;
        }
    }

    /// The cache cannot change during a slice, so its checks can share their lookups.
    fn check_slice(
        &self,
        remaining: &mut Iter<'_, Arc<Object>>,
        is_alone: bool,
        report: &mut ReportBuilder,
    ) -> Option<()> {
        let (began, contents) = (Instant::now(), self.cache.read());
        if !contents.is_fresh() {
            return None;
        }
        let (nothing, memo) = (Index::default(), Memo::default());
        let mut context = if is_alone {
            self.settings.context(&nothing)
        } else {
            contents.context(self.settings)
        };
        share_lookups(&mut context, &memo);
        for object in remaining {
            if !self.check(context, object, report) || is_alone {
                report.add_unchecked();
            }
            if began.elapsed() >= SLICE {
                break;
            }
        }
        Some(())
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
