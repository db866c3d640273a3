//! The port without TLS: health, readiness and metrics.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use http::StatusCode;
use http::header::CONTENT_TYPE;

use super::shutdown::GracefulShutdown;
use crate::cache::Cache;
use crate::certs::Tls;
use crate::metrics::Metrics;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) struct Probes {
    pub(crate) tls: Arc<Tls>,
    pub(crate) cache: Option<Arc<Cache>>,
    pub(crate) shutdown: Arc<GracefulShutdown>,
    pub(crate) metrics: Arc<Metrics>,
}

impl Probes {
    pub(crate) fn into_router(self) -> Router {
        Router::new()
            .route("/healthz", get("ok\n"))
            .route("/readyz", get(ready))
            .route("/metrics", get(metrics))
            .with_state(Arc::new(self))
    }
}

/// A replica with a stale cache stays ready. It can still judge each object alone, and the other
/// replicas probably have the same trouble with the API server.
async fn ready(State(probes): State<Arc<Probes>>) -> (StatusCode, &'static str) {
    let reason = if probes.shutdown.has_begun() {
        "stopping\n"
    } else if probes.tls.acceptor().is_none() {
        "no certificate yet\n"
    } else if probes.cache.as_ref().is_some_and(|cache| cache.is_warming_up()) {
        "filling the cache\n"
    } else {
        return (StatusCode::OK, "ok\n");
    };
    (StatusCode::SERVICE_UNAVAILABLE, reason)
}

async fn metrics(State(probes): State<Arc<Probes>>) -> Result<impl IntoResponse, StatusCode> {
    let watches = probes.cache.as_ref().map(|cache| cache.watches()).unwrap_or_default();
    let text = probes.metrics.to_text(watches).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], text))
}
