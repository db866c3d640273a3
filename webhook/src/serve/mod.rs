//! Accepts connections and serves a router on them, within limits.

mod connection;
mod deadline;
mod drain;
mod intake;
mod limits;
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

pub(crate) use self::drain::Drain;
pub(crate) use self::intake::Intake;
pub(crate) use self::limits::Limits;
use crate::certs::Tls;
use crate::metrics::{Metrics, Refusal};

/// `accept` fails at once while the process is out of file descriptors.
const PAUSE_AFTER_ACCEPT_ERROR: Duration = Duration::from_millis(100);

pub(crate) struct Server {
    pub(crate) router: Router,
    pub(crate) tls: Option<Arc<Tls>>,
    pub(crate) limits: Limits,
    pub(crate) drain: Arc<Drain>,
    pub(crate) metrics: Arc<Metrics>,
}

impl Server {
    /// Serves in the background until the drain ends, and returns the address that it listens on.
    pub(crate) async fn start(self, address: SocketAddr) -> Result<SocketAddr> {
        let listener = TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address}"))?;
        let bound = listener.local_addr()?;
        let closing = self.drain.closing.clone();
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
            // Closing at once spares the API server its timeout.
            let Ok(slot) = Arc::clone(&slots).try_acquire_owned() else {
                self.metrics.refused(Refusal::Overloaded);
                continue;
            };
            let server = Arc::clone(&self);
            self.drain.connections.spawn(async move {
                if let Err(error) = server.converse(stream).await {
                    server.metrics.refused(Refusal::Handshake);
                    tracing::debug!(error = format!("{error:#}"), "a TLS handshake failed");
                }
                drop(slot);
            });
        }
    }

    async fn converse(&self, stream: TcpStream) -> Result<()> {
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
