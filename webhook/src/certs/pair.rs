//! Reads a certificate chain and its key from PEM.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use rustls::client::verify_server_name;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::ParsedCertificate;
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

    pub(super) fn is_for(&self, host: &str) -> bool {
        let leaf = ParsedCertificate::try_from(&self.key.cert[0]).ok();
        let both = leaf.zip(ServerName::try_from(host).ok());
        both.is_some_and(|(leaf, name)| verify_server_name(&leaf, &name).is_ok())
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
