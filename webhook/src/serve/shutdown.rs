//! Stops without failing a request.
//!
//! Kubernetes sends SIGTERM and removes the pod's endpoint at the same time, so requests go on
//! arriving for a while, and an open connection would go on carrying them for ever.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// With no request for this long, the endpoint is taken to be gone.
const QUIET: Duration = Duration::from_secs(5);
/// These two add up to less than the default grace period of 30 s.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const LAST_REQUESTS: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct GracefulShutdown {
    begun: AtomicBool,
    request: Notify,
    pub(super) closing: CancellationToken,
    pub(super) connections: TaskTracker,
}

impl GracefulShutdown {
    pub(crate) fn has_begun(&self) -> bool {
        self.begun.load(Ordering::Relaxed)
    }

    pub(super) fn saw_request(&self) {
        self.request.notify_one();
    }

    /// Serves until requests stop coming, then closes the listener and the connections.
    pub(crate) async fn run(&self) {
        self.begun.store(true, Ordering::Relaxed);
        let quiet = async { while timeout(QUIET, self.request.notified()).await.is_ok() {} };
        if timeout(LONGEST_WAIT, quiet).await.is_err() {
            tracing::warn!("stopping although requests still arrive");
        }
        self.closing.cancel();
        self.connections.close();
        if timeout(LAST_REQUESTS, self.connections.wait()).await.is_err() {
            tracing::warn!(connections = self.connections.len(), "dropping open connections");
        }
    }
}
