//! Self-managed certificates. Every replica runs this loop; there is no leader.
//!
//! Each write to the Secret names the version that it replaces, so one replica wins and the others
//! read its result. A replica serves only what the Secret has held.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;

use super::Tls;
use super::rotation::CertificateSet;
use super::trust::Registration;
use crate::cluster::{Installation, is_conflict, post_params, with_timeout};

const INTERVAL: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(1);
/// How long the API servers get to notice a new bundle before anything relies on it.
const PROPAGATION: Duration = Duration::from_secs(10);

pub(crate) struct ManagedCertificates {
    installation: Installation,
    tls: Arc<Tls>,
    serving: Option<CertificateSet>,
    /// Since when the webhook configurations have held the bundle of `serving`.
    published: Option<Instant>,
}

impl ManagedCertificates {
    pub(crate) fn new(installation: Installation, tls: Arc<Tls>) -> Self {
        Self { installation, tls, serving: None, published: None }
    }

    pub(crate) async fn run(mut self) {
        loop {
            let outcome = with_timeout(self.reconcile()).await;
            let pause = if outcome.is_ok() || self.serving.is_some() { INTERVAL } else { RETRY };
            match outcome {
                Ok(()) => self.tls.metrics.loaded("certificate", true),
                Err(error) if is_conflict(&error) => tracing::debug!("another replica wrote first"),
                Err(error) => {
                    self.published = None;
                    self.tls.metrics.loaded("certificate", false);
                    tracing::warn!(error = format!("{error:#}"), "cannot maintain the certificate");
                }
            }
            tokio::time::sleep(pause).await;
        }
    }

    async fn reconcile(&mut self) -> Result<()> {
        // The webhook configurations are read before the Secret. The bundle in them is then no
        // newer than the Secret's, so patching them can never put an older bundle back.
        let registrations = Registration::read_all(&self.installation).await?;
        let certificate_set = self.update_secret().await?;
        if self.serving.as_ref() != Some(&certificate_set) {
            self.tls.serve(&certificate_set.current.pair()?)?;
            self.published = None;
        }
        let bundle = self.serving.insert(certificate_set).bundle();
        let since = self.published.take();
        let mut unchanged = true;
        for registration in &registrations {
            let published = registration.publish(&self.installation, &bundle).await;
            unchanged &= published.context("cannot patch caBundle")?;
        }
        self.published = match since {
            Some(since) if unchanged => Some(since),
            _ => Some(Instant::now()),
        };
        Ok(())
    }

    /// Takes the step of the rotation that is due, if any, and returns what the Secret then holds.
    async fn update_secret(&self) -> Result<CertificateSet> {
        let name = format!("{}-certificate", self.installation.name);
        let (host, now) = (self.installation.service_host(), Timestamp::now());
        let secret = self.installation.get_or_create::<Secret>(&name).await;
        let mut secret = secret.with_context(|| format!("cannot read the Secret {name}"))?;
        let data = secret.data.take().unwrap_or_default();
        let wanted = match CertificateSet::read(&data, &host, now) {
            None => {
                if !data.is_empty() {
                    tracing::warn!(secret = name, "the certificate is damaged or expired");
                }
                CertificateSet::replacing(self.serving.as_ref(), &host, now)?
            }
            Some(stored) => match stored.advance(self.is_trusted(&stored), &host, now)? {
                Some(advanced) => advanced,
                None if stored.omits_part_of(&data) => stored,
                None => return Ok(stored),
            },
        };
        secret.data = Some(wanted.to_data());
        let written = self.installation.api().replace(&name, &post_params(), &secret).await;
        written.with_context(|| format!("cannot write the Secret {name}"))?;
        tracing::info!(secret = name, "updated the certificates");
        Ok(wanted)
    }

    fn is_trusted(&self, certificate_set: &CertificateSet) -> bool {
        self.serving.as_ref() == Some(certificate_set)
            && self.published.is_some_and(|since| since.elapsed() >= PROPAGATION)
    }
}
