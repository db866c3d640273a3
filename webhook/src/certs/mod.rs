//! The serving certificate: from files or self-managed, and replaceable while the server runs.

mod managed;
mod pair;
mod rotation;
mod trust;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arc_swap::ArcSwapOption;
use jiff::Timestamp;
use parking_lot::Mutex;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{RootCertStore, ServerConfig};
use tokio_rustls::TlsAcceptor;

pub(crate) use self::managed::ManagedCertificates;
use self::pair::ChainAndKey;
#[cfg(test)]
pub(crate) use self::rotation::IssuedCertificate;
use crate::metrics::Metrics;
use crate::reload::Reloader;

/// The TLS settings for new connections. Open connections keep those that they began with.
pub(crate) struct Tls {
    parts: Mutex<Parts>,
    config: ArcSwapOption<ServerConfig>,
    metrics: Arc<Metrics>,
}

struct Parts {
    key: Option<Arc<CertifiedKey>>,
    clients: Arc<dyn ClientCertVerifier>,
}

impl Tls {
    pub(crate) fn new(metrics: Arc<Metrics>) -> Arc<Self> {
        let parts = Parts { key: None, clients: WebPkiClientVerifier::no_client_auth() };
        Arc::new(Self { parts: Mutex::new(parts), config: ArcSwapOption::empty(), metrics })
    }

    /// `None` until there is a certificate.
    pub(crate) fn acceptor(&self) -> Option<TlsAcceptor> {
        self.config.load_full().map(TlsAcceptor::from)
    }

    pub(crate) fn serve_files(self: &Arc<Self>, chain: &Path, key: &Path) -> Result<Reloader> {
        let names = format!("cannot use {} with {}", chain.display(), key.display());
        let (tls, paths) = (Arc::clone(self), vec![chain.to_owned(), key.to_owned()]);
        Reloader::load("certificate", paths, Arc::clone(&self.metrics), move |contents| {
            ChainAndKey::read(&contents[0], &contents[1])
                .and_then(|pair| tls.serve(&pair))
                .with_context(|| names.clone())
        })
    }

    /// Admits only clients with a certificate from one of the file's authorities.
    pub(crate) fn verify_clients(self: &Arc<Self>, authorities: &Path) -> Result<Reloader> {
        let name = format!("cannot use {}", authorities.display());
        let (tls, paths) = (Arc::clone(self), vec![authorities.to_owned()]);
        Reloader::load("client_ca", paths, Arc::clone(&self.metrics), move |contents| {
            let clients = client_verifier(&contents[0]).with_context(|| name.clone())?;
            tls.update(|parts| parts.clients = clients)
        })
    }

    fn serve(&self, pair: &ChainAndKey) -> Result<()> {
        let (not_before, not_after) = (pair.not_before, pair.not_after);
        ensure!(
            pair.is_valid_at(Timestamp::now()),
            "the certificate is valid only from {not_before} to {not_after}"
        );
        self.update(|parts| parts.key = Some(Arc::clone(&pair.key)))?;
        self.metrics.serving_certificate_until(not_after);
        Ok(())
    }

    fn update(&self, change: impl FnOnce(&mut Parts)) -> Result<()> {
        let mut parts = self.parts.lock();
        change(&mut parts);
        if let Some(key) = &parts.key {
            let mut config = ServerConfig::builder_with_provider(pair::provider())
                .with_safe_default_protocol_versions()?
                .with_client_cert_verifier(Arc::clone(&parts.clients))
                .with_cert_resolver(Arc::new(SingleCertAndKey::from(Arc::clone(key))));
            config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
            self.config.store(Some(Arc::new(config)));
        }
        Ok(())
    }
}

fn client_verifier(pem: &[u8]) -> Result<Arc<dyn ClientCertVerifier>> {
    let mut roots = RootCertStore::empty();
    for certificate in pair::certificates(pem)? {
        roots.add(certificate)?;
    }
    Ok(WebPkiClientVerifier::builder_with_provider(Arc::new(roots), pair::provider()).build()?)
}
