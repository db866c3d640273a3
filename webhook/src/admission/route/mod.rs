//! Decides on which thread a review is judged, and for how long.
//!
//! Nearly every review is judged at once on the thread that received it. One that takes longer is
//! judged again on another thread in its namespace's turn, so that it holds up no other namespace.
//! If that turn comes too late, its object is still judged alone.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use http::{StatusCode, Uri};

use super::answer::Answerer;
use super::wire::{self, Verdict};
use super::{Reviewer, mutate, validate};
use crate::budget::Budget;
use crate::metrics::Metrics;
use crate::serve::{BodyReader, Limits, Received};
use crate::turns::Turns;

/// The chart's `timeoutSeconds`, for a caller that does not say how long it waits.
const USUAL_TIMEOUT: Duration = Duration::from_secs(3);
/// Checks across objects end when this fraction of the timeout has passed since the review came.
const ACROSS_DIVISOR: u32 = 10;
/// A review waits this fraction of the timeout for a turn, and its own object is checked for as long.
const ALONE_DIVISOR: u32 = 4;

/// Parsing cannot be interrupted, so a longer body is never judged on a serving thread.
const LONGEST_BRIEF_BODY: usize = 128 * 1024;
/// The object in a body of this size is always cheap to judge alone.
const LONGEST_SMALL_BODY: usize = 32 * 1024;
/// With this many slow reviews in progress, a namespace's next is not tried on a serving thread.
const CROWDED_QUEUE: usize = 4;

/// Each kind of work has its own queues, so that a cheap review never waits behind a dear one.
struct Queues {
    /// Reviews that need more than a brief attempt, usually because of the objects around them.
    across: Arc<Turns>,
    /// Small reviews that got no turn in `across`, and are judged alone.
    small: Arc<Turns>,
    large: Arc<Turns>,
}

pub(crate) fn router(reviewer: Arc<Reviewer>) -> Router {
    let body_reader = BodyReader::new(Limits::REVIEWS, Arc::clone(&reviewer.metrics));
    let queues = Arc::new(Queues::new());
    let answerers = [
        Answerer { route: "validate", decide: validate::decide, reviewer: Arc::clone(&reviewer) },
        Answerer { route: "mutate", decide: mutate::decide, reviewer },
    ];
    let mut router = Router::new();
    for answerer in answerers {
        let path = format!("/{}", answerer.route);
        let (queues, body_reader) = (Arc::clone(&queues), Arc::clone(&body_reader));
        let handler = move |uri: Uri, body: Body| async move {
            match body_reader.receive(body).await {
                Ok(body) => queues.answer(answerer, body, timeout_of(&uri)).await,
                Err(refusal) => refusal,
            }
        };
        router = router.route(&path, post(handler));
    }
    body_reader.limit_requests(router)
}

/// Receives each body as `router` does, and looks in it for nothing but the uid.
pub(crate) fn unread_router(reviewer: Arc<Reviewer>) -> Router {
    let body_reader = BodyReader::new(Limits::REVIEWS, Arc::clone(&reviewer.metrics));
    let reader = Arc::clone(&body_reader);
    let handler = move |body: Body| async move {
        let received = reader.receive(body).await;
        received.map(|body| Verdict::default().into_response(wire::uid(&body.bytes)))
    };
    body_reader.limit_requests(Router::new().route("/validate", post(handler)))
}

impl Queues {
    /// Together they hold fewer requests than the server takes, which leaves room for cheap ones.
    fn new() -> Self {
        Self { across: Turns::new(32), small: Turns::new(256), large: Turns::new(16) }
    }

    async fn answer(&self, answerer: Answerer, body: Received, timeout: Duration) -> Response {
        let arrived = Instant::now();
        let namespace = namespace_of(&body.bytes);
        if body.bytes.len() <= LONGEST_BRIEF_BODY
            && self.across.length(namespace) < CROWDED_QUEUE
            && let Some(response) = answerer.answer(&body.bytes, &Budget::brief(), arrived)
        {
            return response;
        }
        let caller = Caller::new(&answerer.reviewer.metrics);
        let abandoned = Arc::clone(&caller.abandoned);
        let response = self.answer_in_turn(answerer, body, arrived, timeout, abandoned).await;
        caller.answered();
        response
    }

    async fn answer_in_turn(
        &self,
        answerer: Answerer,
        body: Received,
        arrived: Instant,
        timeout: Duration,
        abandoned: Arc<AtomicBool>,
    ) -> Response {
        let (namespace, length) = (namespace_of(&body.bytes), body.bytes.len());
        let mut across_deadline = arrived + timeout / ACROSS_DIVISOR;
        let mut turn = None;
        if length <= LONGEST_BRIEF_BODY {
            turn = self.across.take(namespace, across_deadline).await;
            if turn.is_none() {
                across_deadline = arrived;
            }
        }
        if turn.is_none() {
            let queues = if length <= LONGEST_SMALL_BODY { &self.small } else { &self.large };
            turn = queues.take(namespace, arrived + timeout / ALONE_DIVISOR).await;
        }
        let Some(turn) = turn else { return answerer.admit_unchecked(&body.bytes, arrived) };
        let judged = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let alone_deadline = Instant::now() + timeout / ALONE_DIVISOR;
            let budget = Budget::until(alone_deadline, across_deadline, &abandoned);
            answerer.answer(&body.bytes, &budget, arrived)
        });
        let response = judged.await.ok().flatten();
        response.unwrap_or_else(|| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    }
}

/// The server drops a handler when its caller hangs up. That drops this, which stops the checks.
struct Caller {
    abandoned: Arc<AtomicBool>,
    is_answered: bool,
    metrics: Arc<Metrics>,
}

impl Caller {
    fn new(metrics: &Arc<Metrics>) -> Self {
        Self { abandoned: Arc::default(), is_answered: false, metrics: Arc::clone(metrics) }
    }

    fn answered(mut self) {
        self.is_answered = true;
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        if !self.is_answered {
            self.abandoned.store(true, Ordering::Relaxed);
            self.metrics.abandoned();
        }
    }
}

/// The API server says how long it will wait, in whole seconds up to 30, as in `?timeout=3s`.
fn timeout_of(uri: &Uri) -> Duration {
    let mut parameters = uri.query().unwrap_or_default().split('&');
    let text = parameters.find_map(|parameter| parameter.strip_prefix("timeout="));
    let seconds = text.and_then(|text| text.strip_suffix('s')?.parse::<u64>().ok());
    seconds.map_or(USUAL_TIMEOUT, |seconds| Duration::from_secs(seconds.clamp(1, 30)))
}

/// The request's namespace, without parsing the body. The API server writes it before the objects.
/// It only chooses a queue, so a body in another layout is still judged rightly.
fn namespace_of(body: &[u8]) -> &str {
    const KEY: &[u8] = br#""namespace":""#;
    let head = &body[..body.len().min(2048)];
    let Some(start) = memchr::memmem::find(head, KEY) else { return "" };
    let name = head[start + KEY.len()..].split(|byte| *byte == b'"').next();
    str::from_utf8(name.unwrap_or_default()).unwrap_or_default()
}

#[cfg(test)]
mod tests;
