//! Reads a certificate chain and its key from PEM.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use rustls::RootCertStore;
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::sign::CertifiedKey;

/// An issuer's clock may be ahead of ours.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

/// A chain and a key that are known to belong together.
pub(super) struct ChainAndKey {
    pub(super) key: Arc<CertifiedKey>,
    pub(super) not_before: Timestamp,
    pub(super) not_after: Timestamp,
}

impl ChainAndKey {
    pub(super) fn read(chain: &[u8], key: &[u8]) -> Result<Self> {
        let chain = certificates(chain)?;
        let (_, leaf) = x509_parser::parse_x509_certificate(&chain[0])
            .context("the certificate is not X.509")?;
        let not_before = Timestamp::from_second(leaf.validity().not_before.timestamp())?;
        // A certificate that never expires says 31 December 9999, which is past `Timestamp::MAX`.
        let not_after =
            Timestamp::from_second(leaf.validity().not_after.timestamp()).unwrap_or(Timestamp::MAX);
        let key = PrivateKeyDer::from_pem_slice(without_bom(key))
            .context("there is no private key in PEM form")?;
        let key = CertifiedKey::from_der(chain, key, &provider())
            .context("the key does not fit the certificate")?;
        Ok(Self { key: Arc::new(key), not_before, not_after })
    }

    /// Whether a client that trusts only `authorities` would accept this chain from `host`.
    pub(super) fn verify(&self, authorities: &[u8], host: &str, now: Timestamp) -> Result<()> {
        ensure!(self.is_valid_at(now), "the certificate has expired or is not valid yet");
        let time = now.max(self.not_before).as_second();
        // rustls does not look at the dates of an authority, but the API server does.
        let is_current = |authority: &CertificateDer<'_>| {
            x509_parser::parse_x509_certificate(authority).is_ok_and(|(_, parsed)| {
                let validity = parsed.validity();
                (validity.not_before.timestamp()..validity.not_after.timestamp()).contains(&time)
            })
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates(authorities)?.into_iter().filter(is_current));
        let verifier = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider());
        let (leaf, intermediates) = (&self.key.cert[0], &self.key.cert[1..]);
        let time = UnixTime::since_unix_epoch(Duration::from_secs(time.try_into()?));
        verifier.build()?.verify_server_cert(leaf, intermediates, &host.try_into()?, &[], time)?;
        Ok(())
    }

    pub(super) fn is_valid_at(&self, now: Timestamp) -> bool {
        self.not_before <= now + CLOCK_SKEW && now < self.not_after
    }
}

/// At least one certificate.
pub(super) fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    let found = CertificateDer::pem_slice_iter(without_bom(pem))
        .collect::<Result<Vec<_>, _>>()
        .context("the certificate is not valid PEM")?;
    ensure!(!found.is_empty(), "there is no certificate in PEM form");
    Ok(found)
}

pub(super) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::aws_lc_rs::default_provider())
}

fn without_bom(pem: &[u8]) -> &[u8] {
    pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem)
}
