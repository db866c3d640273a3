//! Reads request bodies within limits on their size, number, total memory and time.

use std::future::ready;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::error_handling::HandleErrorLayer;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tower::limit::GlobalConcurrencyLimitLayer;
use tower::timeout::error::Elapsed;
use tower::{BoxError, ServiceBuilder};

use super::Limits;
use crate::metrics::{Metrics, RefusalReason};

/// Most reviews fit in this. A larger buffer is allocated only as the bytes arrive, whatever
/// `Content-Length` claims.
const FIRST_BUFFER: usize = 32 * 1024;
/// A quarter of the memory for bodies is kept for those up to this size.
const ORDINARY_BODY: usize = 256 * 1024;

pub(crate) struct BodyReader {
    limits: Limits,
    bytes: Arc<Semaphore>,
    metrics: Arc<Metrics>,
}

/// A whole body, which counts against the limit on memory until it is dropped.
pub(crate) struct Received {
    pub(crate) bytes: Vec<u8>,
    memory: Option<OwnedSemaphorePermit>,
}

impl BodyReader {
    pub(crate) fn new(limits: Limits, metrics: Arc<Metrics>) -> Arc<Self> {
        let bytes = Arc::new(Semaphore::new(limits.buffered_bytes));
        Arc::new(Self { limits, bytes, metrics })
    }

    /// Limits how many requests are in progress on all routes together, and for how long.
    pub(crate) fn limit_requests(self: Arc<Self>, router: Router) -> Router {
        let Limits { requests, body_time, .. } = self.limits;
        let refuse = move |error: BoxError| {
            let is_late = error.is::<Elapsed>();
            ready(self.refuse(if is_late {
                RefusalReason::Stalled
            } else {
                RefusalReason::Overloaded
            }))
        };
        let stack = ServiceBuilder::new()
            .layer(HandleErrorLayer::new(refuse))
            .load_shed()
            .layer(GlobalConcurrencyLimitLayer::new(requests))
            .timeout(body_time);
        router.layer(stack)
    }

    pub(crate) async fn receive(&self, body: Body) -> Result<Received, Response> {
        self.read(body).await.map_err(|refusal| self.refuse(refusal))
    }

    async fn read(&self, mut body: Body) -> Result<Received, RefusalReason> {
        let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        if declared > self.limits.body_bytes {
            return Err(RefusalReason::TooLarge);
        }
        let mut received =
            Received { bytes: Vec::with_capacity(declared.min(FIRST_BUFFER)), memory: None };
        while let Some(frame) = body.frame().await {
            if let Some(chunk) = frame.map_err(|_| RefusalReason::Malformed)?.data_ref() {
                self.make_room(&mut received, chunk.len())?;
                received.bytes.extend_from_slice(chunk);
            }
        }
        Ok(received)
    }

    /// Grows the buffer within the limit on total memory. The first buffer does not count against
    /// that limit, so that large bodies cannot cause ordinary ones to be refused.
    fn make_room(&self, received: &mut Received, more: usize) -> Result<(), RefusalReason> {
        let (length, capacity) = (received.bytes.len(), received.bytes.capacity());
        let needed = length + more;
        if needed > self.limits.body_bytes {
            return Err(RefusalReason::TooLarge);
        }
        if needed <= capacity {
            return Ok(());
        }
        let grown = needed.max(capacity * 2).min(self.limits.body_bytes);
        let charge = grown.saturating_sub(capacity.max(FIRST_BUFFER));
        let reserved = if grown > ORDINARY_BODY { self.limits.buffered_bytes / 4 } else { 0 };
        if self.bytes.available_permits() < charge + reserved {
            return Err(RefusalReason::Overloaded);
        }
        let charge = u32::try_from(charge).map_err(|_| RefusalReason::TooLarge)?;
        let permit = Arc::clone(&self.bytes).try_acquire_many_owned(charge);
        let permit = permit.map_err(|_| RefusalReason::Overloaded)?;
        match &mut received.memory {
            Some(held) => held.merge(permit),
            None => received.memory = Some(permit),
        }
        received.bytes.reserve_exact(grown - length);
        Ok(())
    }

    fn refuse(&self, refusal: RefusalReason) -> Response {
        self.metrics.refused(refusal);
        let Limits { body_bytes, body_time, .. } = self.limits;
        let (status, cause) = match refusal {
            RefusalReason::TooLarge => {
                (StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over {body_bytes} bytes"))
            }
            RefusalReason::Stalled => {
                (StatusCode::REQUEST_TIMEOUT, format!("the body took over {body_time:?}"))
            }
            RefusalReason::Overloaded => {
                (StatusCode::SERVICE_UNAVAILABLE, "too many reviews are in progress".to_owned())
            }
            RefusalReason::Malformed | RefusalReason::Handshake => {
                (StatusCode::BAD_REQUEST, "the body was cut short".to_owned())
            }
        };
        (status, cause).into_response()
    }
}
