//! Answers AdmissionReviews without making any API call.

mod earlier;
mod mutate;
mod review;
#[cfg(test)]
mod tests;
mod validate;
mod wire;
mod wording;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use http::StatusCode;
use seaworthy_policies::config::webhook::Mode;

use self::review::Review;
use self::wire::{AdmissionRequest, Verdict};
use crate::cache::Cache;
use crate::metrics::{Metrics, RefusalReason};
use crate::serve::{BodyReader, Limits};
use crate::settings;

/// Everything that a verdict can depend on. It holds no API client, so that no review can wait for
/// an API call.
pub(crate) struct Reviewer {
    pub(crate) mode: Mode,
    pub(crate) own_namespace: Option<String>,
    pub(crate) settings: settings::Current,
    pub(crate) cache: Option<Arc<Cache>>,
    pub(crate) metrics: Arc<Metrics>,
}

type Decide = fn(&Review<'_>) -> Verdict;
type Handler = fn(&Reviewer, &[u8]) -> Response;

pub(crate) fn router(reviewer: Arc<Reviewer>) -> Router {
    routes(
        reviewer,
        &[
            ("/validate", |reviewer, body| answer(reviewer, body, "validate", validate::decide)),
            ("/mutate", |reviewer, body| answer(reviewer, body, "mutate", mutate::decide)),
        ],
    )
}

/// Receives each body as `router` does, and looks in it for nothing but the uid.
pub(crate) fn unread_router(reviewer: Arc<Reviewer>) -> Router {
    routes(reviewer, &[("/validate", |_, body| Verdict::default().into_response(wire::uid(body)))])
}

/// Judges a review and drops the verdicts. Unlike `answer`, it lets a panic through, so that the
/// fuzzer sees it.
pub(crate) fn judge_and_discard(reviewer: &Reviewer, body: &[u8]) {
    if let Ok(request) = AdmissionRequest::parse(body) {
        for decide in [validate::decide, mutate::decide] {
            Review::judge(reviewer, &request, decide).into_response(&request.uid);
        }
    }
}

fn routes(reviewer: Arc<Reviewer>, handlers: &[(&str, Handler)]) -> Router {
    let body_reader = BodyReader::new(Limits::REVIEWS, Arc::clone(&reviewer.metrics));
    let mut router = Router::new();
    for &(path, answer) in handlers {
        let (reviewer, body_reader) = (Arc::clone(&reviewer), Arc::clone(&body_reader));
        let handler = move |body: Body| async move {
            body_reader.receive(body).await.map(|received| answer(&reviewer, &received.bytes))
        };
        router = router.route(path, post(handler));
    }
    body_reader.limit_requests(router)
}

fn answer(reviewer: &Reviewer, body: &[u8], route: &'static str, decide: Decide) -> Response {
    let began = Instant::now();
    let parsed = match wire::too_many_values(body) {
        Ok(None) => AdmissionRequest::parse(body),
        Ok(Some(uid)) => {
            reviewer.metrics.refused(RefusalReason::TooLarge);
            return Verdict::warning(wording::too_many_values()).into_response(&uid);
        }
        Err(cause) => Err(cause),
    };
    let request = match parsed {
        Ok(request) => request,
        Err(cause) => {
            reviewer.metrics.refused(RefusalReason::Malformed);
            return (StatusCode::BAD_REQUEST, wording::malformed(&cause)).into_response();
        }
    };
    let verdict = catch_unwind(AssertUnwindSafe(|| Review::judge(reviewer, &request, decide)));
    let verdict = verdict.unwrap_or_else(|_| {
        reviewer.metrics.panicked();
        tracing::error!(route, %request, "admitted unchecked after an internal error");
        Verdict::warning(wording::PANICKED.to_owned())
    });
    reviewer.metrics.reviewed(route, verdict.decision(), began.elapsed());
    match &verdict.denial {
        Some(reason) => tracing::info!(%request, dry_run = request.dry_run, reason, "denied"),
        None => tracing::debug!(route, %request, warnings = ?verdict.warnings, "admitted"),
    }
    verdict.into_response(&request.uid)
}
