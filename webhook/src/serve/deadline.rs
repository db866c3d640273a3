//! Closes connections that stall.
//!
//! hyper has one timer for both the wait between requests and the headers of a request. The first
//! must be long and the second short, so we keep our own.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::Limits;

pub(super) struct Deadline {
    header_time: Duration,
    idle_time: Duration,
    state: Mutex<State>,
}

struct State {
    expires: Instant,
    next_byte_starts_headers: bool,
}

impl Deadline {
    pub(super) fn new(limits: &Limits) -> Self {
        let expires = Instant::now() + limits.header_time;
        Self {
            header_time: limits.header_time,
            idle_time: limits.idle_time,
            state: Mutex::new(State { expires, next_byte_starts_headers: false }),
        }
    }

    /// The headers are in. The body has a time limit of its own.
    pub(super) fn request_began(&self) {
        self.extend(false);
    }

    /// On HTTP/1 the next byte begins a new request. An idle HTTP/2 connection carries pings, so
    /// there a byte does not start the timer for headers.
    pub(super) fn request_ended(&self, version: http::Version) {
        self.extend(version < http::Version::HTTP_2);
    }

    pub(super) fn has_passed(&self) -> bool {
        Instant::now() > self.state.lock().expires
    }

    fn extend(&self, next_byte_starts_headers: bool) {
        let expires = Instant::now() + self.idle_time;
        *self.state.lock() = State { expires, next_byte_starts_headers };
    }

    fn bytes_arrived(&self) {
        let mut state = self.state.lock();
        if std::mem::take(&mut state.next_byte_starts_headers) {
            state.expires = Instant::now() + self.header_time;
        }
    }
}

/// A stream that tells its deadline when bytes arrive.
pub(super) struct Timed<S> {
    pub(super) stream: S,
    pub(super) deadline: Arc<Deadline>,
}

impl<S: AsyncRead + Unpin> AsyncRead for Timed<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let polled = Pin::new(&mut self.stream).poll_read(cx, buffer);
        if buffer.filled().len() > before {
            self.deadline.bytes_arrived();
        }
        polled
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Timed<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
