//! Reads request bodies within limits on their size, number, total memory and time.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http_body_util::BodyExt;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Limits;
use crate::metrics::{Metrics, Refusal};

/// Most reviews fit. More is set aside only as it arrives, whatever `Content-Length` claims.
const FIRST_BUFFER: usize = 32 * 1024;

pub(crate) struct Intake {
    limits: Limits,
    requests: Semaphore,
    bytes: Semaphore,
    metrics: Arc<Metrics>,
}

/// A whole body, which counts against the limits until it is dropped.
pub(crate) struct Received<'a> {
    pub(crate) bytes: Vec<u8>,
    _request: SemaphorePermit<'a>,
    memory: Option<SemaphorePermit<'a>>,
}

impl Intake {
    pub(crate) fn new(limits: Limits, metrics: Arc<Metrics>) -> Self {
        let (requests, bytes) =
            (Semaphore::new(limits.requests), Semaphore::new(limits.buffered_bytes));
        Self { limits, requests, bytes, metrics }
    }

    pub(crate) async fn receive(&self, body: Body) -> Result<Received<'_>, Response> {
        let read = tokio::time::timeout(self.limits.body_time, self.read(body)).await;
        read.unwrap_or(Err(Refusal::Stalled)).map_err(|refusal| self.refuse(refusal))
    }

    async fn read(&self, mut body: Body) -> Result<Received<'_>, Refusal> {
        let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        if declared > self.limits.body_bytes {
            return Err(Refusal::TooLarge);
        }
        let mut received = Received {
            _request: self.requests.try_acquire().map_err(|_| Refusal::Overloaded)?,
            bytes: Vec::with_capacity(declared.min(FIRST_BUFFER)),
            memory: None,
        };
        while let Some(frame) = body.frame().await {
            if let Some(chunk) = frame.map_err(|_| Refusal::Malformed)?.data_ref() {
                self.make_room(&mut received, chunk.len())?;
                received.bytes.extend_from_slice(chunk);
            }
        }
        Ok(received)
    }

    /// The first buffer is free, so that large bodies cannot crowd out ordinary ones.
    fn make_room<'a>(&'a self, received: &mut Received<'a>, more: usize) -> Result<(), Refusal> {
        let (length, capacity) = (received.bytes.len(), received.bytes.capacity());
        let needed = length + more;
        if needed > self.limits.body_bytes {
            return Err(Refusal::TooLarge);
        }
        if needed <= capacity {
            return Ok(());
        }
        let grown = needed.max(capacity * 2).min(self.limits.body_bytes);
        let charge = grown.saturating_sub(capacity.max(FIRST_BUFFER));
        let charge = u32::try_from(charge).map_err(|_| Refusal::TooLarge)?;
        let permit = self.bytes.try_acquire_many(charge).map_err(|_| Refusal::Overloaded)?;
        match &mut received.memory {
            Some(held) => held.merge(permit),
            None => received.memory = Some(permit),
        }
        received.bytes.reserve_exact(grown - length);
        Ok(())
    }

    fn refuse(&self, refusal: Refusal) -> Response {
        self.metrics.refused(refusal);
        let Limits { body_bytes, body_time, .. } = self.limits;
        let (status, cause) = match refusal {
            Refusal::TooLarge => {
                (StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over {body_bytes} bytes"))
            }
            Refusal::Stalled => {
                (StatusCode::REQUEST_TIMEOUT, format!("the body took over {body_time:?}"))
            }
            Refusal::Overloaded => {
                (StatusCode::SERVICE_UNAVAILABLE, "too many reviews are in progress".to_owned())
            }
            Refusal::Malformed | Refusal::Handshake => {
                (StatusCode::BAD_REQUEST, "the body was cut short".to_owned())
            }
        };
        (status, cause).into_response()
    }
}
