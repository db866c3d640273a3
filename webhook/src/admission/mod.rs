//! Answers AdmissionReviews, from memory alone.

mod case;
mod earlier;
mod mutate;
mod review;
#[cfg(test)]
mod tests;
mod validate;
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

use self::case::Case;
use self::review::{Request, Verdict};
use crate::cache::Cache;
use crate::metrics::{Metrics, Refusal};
use crate::serve::{Intake, Limits};
use crate::settings;

/// All that a verdict can depend on. It has no client, so no review can wait for an API call.
pub(crate) struct Gate {
    pub(crate) mode: Mode,
    pub(crate) own_namespace: Option<String>,
    pub(crate) settings: settings::Current,
    pub(crate) cache: Option<Arc<Cache>>,
    pub(crate) metrics: Arc<Metrics>,
}

type Decide = fn(&Case<'_>) -> Verdict;
type Answer = fn(&Gate, &[u8]) -> Response;

pub(crate) fn router(gate: Arc<Gate>) -> Router {
    routes(
        gate,
        &[
            ("/validate", |gate, body| answer(gate, body, "validate", validate::decide)),
            ("/mutate", |gate, body| answer(gate, body, "mutate", mutate::decide)),
        ],
    )
}

/// Receives each body as `router` does, and looks in it for nothing but the uid.
pub(crate) fn unread_router(gate: Arc<Gate>) -> Router {
    routes(gate, &[("/validate", |_, body| Verdict::default().into_response(review::uid(body)))])
}

/// Judges with no safety net, and drops the verdicts.
pub(crate) fn rehearse(gate: &Gate, body: &[u8]) {
    if let Ok(request) = Request::parse(body) {
        for decide in [validate::decide, mutate::decide] {
            Case::judge(gate, &request, decide).into_response(&request.uid);
        }
    }
}

fn routes(gate: Arc<Gate>, answers: &[(&str, Answer)]) -> Router {
    let intake = Intake::new(Limits::REVIEWS, Arc::clone(&gate.metrics));
    let mut router = Router::new();
    for &(path, answer) in answers {
        let (gate, intake) = (Arc::clone(&gate), Arc::clone(&intake));
        let handler = move |body: Body| async move {
            intake.receive(body).await.map(|received| answer(&gate, &received.bytes))
        };
        router = router.route(path, post(handler));
    }
    intake.guard(router)
}

fn answer(gate: &Gate, body: &[u8], route: &'static str, decide: Decide) -> Response {
    let began = Instant::now();
    let parsed = match review::too_intricate(body) {
        Ok(None) => Request::parse(body),
        Ok(Some(uid)) => {
            gate.metrics.refused(Refusal::TooLarge);
            return Verdict::warning(wording::too_intricate()).into_response(&uid);
        }
        Err(cause) => Err(cause),
    };
    let request = match parsed {
        Ok(request) => request,
        Err(cause) => {
            gate.metrics.refused(Refusal::Malformed);
            return (StatusCode::BAD_REQUEST, wording::malformed(&cause)).into_response();
        }
    };
    let verdict = catch_unwind(AssertUnwindSafe(|| Case::judge(gate, &request, decide)));
    let verdict = verdict.unwrap_or_else(|_| {
        gate.metrics.panicked();
        tracing::error!(route, %request, "admitted unchecked after an internal error");
        Verdict::warning(wording::PANICKED.to_owned())
    });
    gate.metrics.reviewed(route, verdict.decision(), began.elapsed());
    match &verdict.denial {
        Some(reason) => tracing::info!(%request, dry_run = request.dry_run, reason, "denied"),
        None => tracing::debug!(route, %request, warnings = ?verdict.warnings, "admitted"),
    }
    verdict.into_response(&request.uid)
}
