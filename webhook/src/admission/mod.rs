//! Answers AdmissionReviews without making any API call.

mod answer;
mod earlier;
mod fresh;
mod leftovers;
mod managed_fields;
mod mutate;
mod review;
mod route;
#[cfg(test)]
mod tests;
mod validate;
mod wire;
mod wording;

use std::sync::Arc;

use seaworthy_policies::config::webhook::Mode;

use self::review::Review;
pub(crate) use self::route::{router, unread_router};
use self::wire::{AdmissionRequest, Verdict};
use crate::budget::Budget;
use crate::cache::Cache;
use crate::history::History;
use crate::metrics::Metrics;
use crate::settings;

/// Everything that a verdict can depend on. It holds no API client, so that no review can wait for
/// an API call.
pub(crate) struct Reviewer {
    pub(crate) mode: Mode,
    pub(crate) own_namespace: Option<String>,
    pub(crate) settings: settings::Current,
    pub(crate) cache: Option<Arc<Cache>>,
    pub(crate) history: Arc<History>,
    pub(crate) metrics: Arc<Metrics>,
}

type Decide = fn(&Review<'_>) -> Verdict;

/// Judges a review and drops the verdicts. Unlike `router`, it lets a panic through, so that the
/// fuzzer sees it.
pub(crate) fn judge_and_discard(reviewer: &Reviewer, body: &[u8]) {
    if let Ok(request) = AdmissionRequest::parse(body) {
        for decide in [validate::decide, mutate::decide] {
            let verdict = Review::judge(reviewer, &request, decide, &Budget::unlimited());
            verdict.into_response(&request.uid);
        }
    }
}
