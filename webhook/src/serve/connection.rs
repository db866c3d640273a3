//! Speaks HTTP/1.1 or HTTP/2 on one connection.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::response::Response;
use http::header::CONNECTION;
use http::{HeaderValue, Request, Version};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::Notify;
use tower::ServiceExt;

use super::deadline::{Deadline, Timed};
use super::{Limits, Server};
use crate::metrics::RefusalReason;

const DEADLINE_CHECK: Duration = Duration::from_secs(1);
const STREAMS: u32 = 128;
/// What an HTTP/2 client may send that no handler has taken yet.
const WINDOW_BYTES: u32 = 128 * 1024;

pub(super) async fn serve(
    server: &Server,
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) {
    let deadline = Arc::new(Deadline::new(&server.limits));
    let go_away = Arc::new(Notify::new());
    let service =
        service_fn(|request| answer(server, request, Arc::clone(&deadline), Arc::clone(&go_away)));
    let stream = TokioIo::new(Timed { stream, deadline: Arc::clone(&deadline) });
    let builder = builder(&server.limits);
    let mut connection = pin!(builder.serve_connection(stream, service));
    let mut leave = pin!(async {
        tokio::select! {
            () = go_away.notified() => {}
            () = server.shutdown.closing.cancelled() => {}
        }
    });
    let mut leaving = false;
    let mut checks = tokio::time::interval(DEADLINE_CHECK);
    loop {
        tokio::select! {
            ended = connection.as_mut() => {
                if let Err(error) = ended {
                    tracing::debug!(%error, "a connection failed");
                }
                return;
            }
            () = &mut leave, if !leaving => {
                leaving = true;
                connection.as_mut().graceful_shutdown();
            }
            _ = checks.tick() => if deadline.has_passed() {
                server.metrics.refused(RefusalReason::Stalled);
                return;
            }
        }
    }
}

fn builder(limits: &Limits) -> Builder<TokioExecutor> {
    let mut builder = Builder::new(TokioExecutor::new());
    builder.http1().header_read_timeout(None).max_buf_size(limits.header_bytes);
    builder
        .http2()
        .max_concurrent_streams(STREAMS)
        .initial_connection_window_size(WINDOW_BYTES)
        .max_header_list_size(u32::try_from(limits.header_bytes).unwrap_or(u32::MAX));
    builder
}

/// During a shutdown, each answer also tells the client to close the connection and send its next
/// request elsewhere. If the server closed an idle connection instead, a request that was just
/// being sent on it would fail.
fn answer(
    server: &Server,
    request: Request<Incoming>,
    deadline: Arc<Deadline>,
    go_away: Arc<Notify>,
) -> impl Future<Output = Result<Response, Infallible>> + use<> {
    let version = request.version();
    let is_shutting_down = server.shutdown.has_begun();
    if is_shutting_down {
        server.shutdown.saw_request();
    }
    deadline.request_began();
    let routed = server.router.clone().oneshot(request);
    async move {
        let mut response = routed.await?;
        deadline.request_ended(version);
        if is_shutting_down && version == Version::HTTP_2 {
            go_away.notify_one();
        } else if is_shutting_down {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Ok(response)
    }
}
