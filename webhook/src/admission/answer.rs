//! Turns the body of a review into a response, and counts and logs what was decided.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use axum::response::{IntoResponse, Response};
use http::StatusCode;

use super::review::Review;
use super::wire::{self, AdmissionRequest, Verdict};
use super::{Decide, Reviewer, wording};
use crate::budget::Budget;
use crate::metrics::{RefusalReason, Unchecked};

const NO_TURN: &str =
    "seaworthy: admitted unchecked, because too many slow reviews were in progress";

#[derive(Clone)]
pub(super) struct Answerer {
    pub(super) route: &'static str,
    pub(super) decide: Decide,
    pub(super) reviewer: Arc<Reviewer>,
}

impl Answerer {
    /// Gives `None`, and counts nothing, if a brief budget ran out.
    pub(super) fn answer(
        &self,
        body: &[u8],
        budget: &Budget,
        arrived: Instant,
    ) -> Option<Response> {
        let (route, metrics) = (self.route, &self.reviewer.metrics);
        let parsed = match wire::too_many_values(body) {
            Ok(None) => AdmissionRequest::parse(body),
            Ok(Some(uid)) => {
                metrics.refused(RefusalReason::TooLarge);
                return Some(Verdict::warning(wording::too_many_values()).into_response(&uid));
            }
            Err(cause) => Err(cause),
        };
        let request = match parsed {
            Ok(request) => request,
            Err(cause) => {
                metrics.refused(RefusalReason::Malformed);
                return Some((StatusCode::BAD_REQUEST, wording::malformed(&cause)).into_response());
            }
        };
        let judge = || Review::judge(&self.reviewer, &request, self.decide, budget);
        let verdict = match catch_unwind(AssertUnwindSafe(judge)) {
            Ok(_) if budget.is_brief() && budget.ran_out() => return None,
            Ok(verdict) => verdict,
            Err(_) => {
                metrics.panicked();
                tracing::error!(route, %request, "admitted unchecked after an internal error");
                Verdict::warning(wording::PANICKED.to_owned())
            }
        };
        if budget.ran_out() {
            let is_own = budget.alone().has_cut_short();
            metrics.cut_short(if is_own { Unchecked::Object } else { Unchecked::AcrossObjects });
            tracing::info!(route, %request, "the review was cut short");
        }
        self.count(&verdict, arrived);
        match &verdict.denial {
            Some(reason) => tracing::info!(%request, dry_run = request.dry_run, reason, "denied"),
            None => tracing::debug!(route, %request, warnings = ?verdict.warnings, "admitted"),
        }
        Some(verdict.into_response(&request.uid))
    }

    /// The answer to a review that got no turn.
    pub(super) fn admit_unchecked(&self, body: &[u8], arrived: Instant) -> Response {
        let verdict = Verdict::warning(NO_TURN.to_owned());
        self.reviewer.metrics.cut_short(Unchecked::Object);
        self.count(&verdict, arrived);
        verdict.into_response(wire::uid(body))
    }

    fn count(&self, verdict: &Verdict, arrived: Instant) {
        let metrics = &self.reviewer.metrics;
        for (rule, action) in &verdict.found {
            metrics.found(rule, action);
        }
        if verdict.judged_alone {
            metrics.judged_alone();
        }
        metrics.reviewed(self.route, verdict.decision(), arrived.elapsed());
    }
}
