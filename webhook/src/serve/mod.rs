//! Accepts connections and serves a router on them, within limits.

mod body;
mod connection;
mod deadline;
mod limits;
mod probes;
mod shutdown;
#[cfg(test)]
mod tests;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

pub(crate) use self::body::{BodyReader, Received};
pub(crate) use self::limits::Limits;
pub(crate) use self::probes::Probes;
pub(crate) use self::shutdown::GracefulShutdown;
use crate::certs::Tls;
use crate::metrics::{Metrics, RefusalReason};

/// `accept` fails at once while the process is out of file descriptors.
const PAUSE_AFTER_ACCEPT_ERROR: Duration = Duration::from_millis(100);

pub(crate) struct Server {
    pub(crate) router: Router,
    pub(crate) tls: Option<Arc<Tls>>,
    pub(crate) limits: Limits,
    pub(crate) shutdown: Arc<GracefulShutdown>,
    pub(crate) metrics: Arc<Metrics>,
}

impl Server {
    /// Serves in the background until the shutdown closes the listener, and returns the address
    /// that it listens on.
    pub(crate) async fn start(self, address: SocketAddr) -> Result<SocketAddr> {
        let listener = TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address}"))?;
        let bound = listener.local_addr()?;
        let closing = self.shutdown.closing.clone();
        tokio::spawn(closing.run_until_cancelled_owned(Arc::new(self).accept(listener)));
        Ok(bound)
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        let slots = Arc::new(Semaphore::new(self.limits.connections));
        loop {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(PAUSE_AFTER_ACCEPT_ERROR).await;
                    continue;
                }
            };
            // Over the limit, the connection is closed at once, so that the API server does not
            // wait for its timeout.
            let Ok(slot) = Arc::clone(&slots).try_acquire_owned() else {
                self.metrics.refused(RefusalReason::Overloaded);
                continue;
            };
            let server = Arc::clone(&self);
            self.shutdown.connections.spawn(async move {
                if let Err(error) = server.handle_connection(stream).await {
                    server.metrics.refused(RefusalReason::Handshake);
                    tracing::debug!(error = format!("{error:#}"), "a TLS handshake failed");
                }
                drop(slot);
            });
        }
    }

    async fn handle_connection(&self, stream: TcpStream) -> Result<()> {
        stream.set_nodelay(true)?;
        match &self.tls {
            None => connection::serve(self, stream).await,
            Some(tls) => {
                let handshake = tls.acceptor().context("no certificate yet")?.accept(stream);
                let stream = timeout(self.limits.handshake_time, handshake).await??;
                connection::serve(self, stream).await;
            }
        }
        Ok(())
    }
}
