//! What the certificate Secret holds, and its next step. No I/O and no clock.
//!
//! Each certificate has an authority of its own, whose key is thrown away after signing. A rotation
//! first stages the next certificate, so that its authority is trusted before anything serves it,
//! then promotes it, and last retires the old authority, when nothing serves that any more.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::ByteString;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use time::OffsetDateTime;

use super::pair::{ChainAndKey, certificates};

const LIFETIME: SignedDuration = SignedDuration::from_hours(365 * 24);
/// The API server's clock may be behind ours.
const BACKDATED: SignedDuration = SignedDuration::from_hours(1);
/// How long the previous authority stays trusted after a new certificate is made.
const OVERLAP: SignedDuration = SignedDuration::from_hours(24);

const CURRENT: &str = "";
const NEXT: &str = "next-";
const PREVIOUS_AUTHORITY: &str = "previous-ca.crt";

type Data = BTreeMap<String, ByteString>;

/// A serving certificate with its key and authority, in PEM.
#[derive(Clone, PartialEq)]
pub(crate) struct IssuedCertificate {
    pub(crate) authority: String,
    pub(crate) certificate: String,
    pub(crate) key: String,
}

impl IssuedCertificate {
    pub(crate) fn new(host: &str, now: Timestamp) -> Result<Self> {
        let params = |names: Vec<String>, common_name: String| -> Result<CertificateParams> {
            let mut params = CertificateParams::new(names)?;
            params.distinguished_name.push(DnType::CommonName, common_name);
            params.not_before = OffsetDateTime::from_unix_timestamp((now - BACKDATED).as_second())?;
            params.not_after = OffsetDateTime::from_unix_timestamp((now + LIFETIME).as_second())?;
            Ok(params)
        };
        let mut authority = params(Vec::new(), format!("seaworthy-ca-{}", now.as_microsecond()))?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut leaf = params(vec![host.to_owned()], "seaworthy-webhook".to_owned())?;
        leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        leaf.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let certificate = leaf.signed_by(&key, &authority)?.pem();
        Ok(Self { authority: authority.pem(), certificate, key: key.serialize_pem() })
    }

    pub(super) fn pair(&self) -> Result<ChainAndKey> {
        ChainAndKey::read(self.certificate.as_bytes(), self.key.as_bytes())
    }

    fn is_usable(&self, host: &str, now: Timestamp) -> bool {
        self.pair().is_ok_and(|pair| pair.verify(self.authority.as_bytes(), host, now).is_ok())
    }

    fn read(data: &Data, prefix: &str) -> Option<Self> {
        Some(Self {
            authority: authority(data, &format!("{prefix}ca.crt"))?,
            certificate: text(data, &format!("{prefix}tls.crt"))?,
            key: text(data, &format!("{prefix}tls.key"))?,
        })
    }

    fn write(&self, prefix: &str, data: &mut Data) {
        for (name, pem) in
            [("ca.crt", &self.authority), ("tls.crt", &self.certificate), ("tls.key", &self.key)]
        {
            data.insert(format!("{prefix}{name}"), ByteString(pem.clone().into_bytes()));
        }
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct CertificateSet {
    pub(super) current: IssuedCertificate,
    next: Option<IssuedCertificate>,
    previous_authority: Option<String>,
}

impl CertificateSet {
    /// `None` when the Secret is empty, damaged, expired or restored from another namespace. An
    /// authority that did not sign the certificate is damage too.
    pub(super) fn read(data: &Data, host: &str, now: Timestamp) -> Option<Self> {
        let usable = |prefix| {
            IssuedCertificate::read(data, prefix).filter(|issued| issued.is_usable(host, now))
        };
        Some(Self {
            current: usable(CURRENT)?,
            next: usable(NEXT),
            previous_authority: authority(data, PREVIOUS_AUTHORITY),
        })
    }

    /// Whether `data`, which this was read from, has a next certificate or a previous authority that
    /// could not be used.
    pub(super) fn omits_part_of(&self, data: &Data) -> bool {
        (self.next.is_none() && data.keys().any(|key| key.starts_with(NEXT)))
            || (self.previous_authority.is_none() && data.contains_key(PREVIOUS_AUTHORITY))
    }

    /// Starts again. What this replica is serving stays in use until its successor is trusted, so
    /// that deleting the Secret is a safe way to rotate.
    pub(super) fn replacing(serving: Option<&Self>, host: &str, now: Timestamp) -> Result<Self> {
        let fresh = IssuedCertificate::new(host, now)?;
        Ok(match serving.filter(|certificate_set| certificate_set.current.is_usable(host, now)) {
            Some(certificate_set) => Self { next: Some(fresh), ..certificate_set.clone() },
            None => Self { current: fresh, next: None, previous_authority: None },
        })
    }

    /// The step that is due, if any. `trusted` says that the API servers have this bundle.
    pub(super) fn advance(
        &self,
        trusted: bool,
        host: &str,
        now: Timestamp,
    ) -> Result<Option<Self>> {
        if let Some(next) = &self.next {
            return Ok(trusted.then(|| Self {
                current: next.clone(),
                next: None,
                previous_authority: Some(self.current.authority.clone()),
            }));
        }
        let pair = self.current.pair()?;
        let age = now.duration_since(pair.not_before);
        if age > pair.not_after.duration_since(pair.not_before) / 3 * 2 {
            return Ok(Some(Self {
                next: Some(IssuedCertificate::new(host, now)?),
                ..self.clone()
            }));
        }
        let retire = self.previous_authority.is_some() && age > BACKDATED + OVERLAP;
        Ok(retire.then(|| Self { previous_authority: None, ..self.clone() }))
    }

    /// The authorities that the API server must trust. They are given oldest first, so that
    /// promoting the next certificate leaves the bundle as it is.
    pub(super) fn bundle(&self) -> Vec<u8> {
        let next = self.next.as_ref().map(|next| &next.authority);
        [self.previous_authority.as_ref(), Some(&self.current.authority), next]
            .into_iter()
            .flatten()
            .flat_map(|pem| pem.trim_end().bytes().chain(*b"\n"))
            .collect()
    }

    pub(super) fn to_data(&self) -> Data {
        let mut data = Data::new();
        self.current.write(CURRENT, &mut data);
        if let Some(next) = &self.next {
            next.write(NEXT, &mut data);
        }
        if let Some(pem) = &self.previous_authority {
            data.insert(PREVIOUS_AUTHORITY.to_owned(), ByteString(pem.clone().into_bytes()));
        }
        data
    }
}

fn text(data: &Data, key: &str) -> Option<String> {
    String::from_utf8(data.get(key)?.0.clone()).ok()
}

fn authority(data: &Data, key: &str) -> Option<String> {
    text(data, key).filter(|pem| certificates(pem.as_bytes()).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOST: &str = "seaworthy.guard.svc";

    fn day(number: i64) -> Timestamp {
        Timestamp::constant(1_800_000_000, 0) + SignedDuration::from_hours(24 * number)
    }

    fn authorities(certificate_set: &CertificateSet) -> usize {
        certificates(&certificate_set.bundle()).unwrap().len()
    }

    #[test]
    fn rotates_in_the_last_third_and_only_once_the_next_authority_is_trusted() {
        let first = CertificateSet::replacing(None, HOST, day(0)).unwrap();
        assert!(first.advance(true, HOST, day(243)).unwrap().is_none());

        let staged = first.advance(true, HOST, day(244)).unwrap().unwrap();
        assert!(staged.current == first.current);
        assert_eq!(authorities(&staged), 2);
        assert!(staged.advance(false, HOST, day(244)).unwrap().is_none());

        let promoted = staged.advance(true, HOST, day(244)).unwrap().unwrap();
        assert!(promoted.current != first.current);
        assert_eq!(promoted.bundle(), staged.bundle());
        assert!(promoted.advance(true, HOST, day(245)).unwrap().is_none());

        let retired = promoted.advance(true, HOST, day(246)).unwrap().unwrap();
        assert_eq!(retired.bundle(), promoted.current.authority.as_bytes());
        for certificate_set in [first, staged, promoted, retired] {
            assert!(
                CertificateSet::read(&certificate_set.to_data(), HOST, day(246))
                    == Some(certificate_set)
            );
        }
    }

    #[test]
    fn a_lost_secret_keeps_the_serving_certificate_unless_it_has_expired() {
        let serving = CertificateSet::replacing(None, HOST, day(0)).unwrap();
        let restored = CertificateSet::replacing(Some(&serving), HOST, day(1)).unwrap();
        assert!(restored.current == serving.current && restored.next.is_some());
        let replaced = CertificateSet::replacing(Some(&serving), HOST, day(366)).unwrap();
        assert!(replaced.current != serving.current && replaced.next.is_none());
    }

    #[test]
    fn a_next_certificate_with_the_wrong_authority_is_never_promoted() {
        let first = CertificateSet::replacing(None, HOST, day(0)).unwrap();
        let staged = CertificateSet::replacing(Some(&first), HOST, day(1)).unwrap();
        let mut data = staged.to_data();
        assert!(!staged.omits_part_of(&data));
        data.insert("next-ca.crt".to_owned(), data["ca.crt"].clone());
        let read = CertificateSet::read(&data, HOST, day(1)).unwrap();
        assert!(read == first && read.omits_part_of(&data));
    }

    #[test]
    fn a_damaged_expired_or_foreign_secret_is_not_used() {
        let data = CertificateSet::replacing(None, HOST, day(0)).unwrap().to_data();
        assert!(CertificateSet::read(&data, HOST, day(366)).is_none());
        assert!(CertificateSet::read(&data, "seaworthy.elsewhere.svc", day(1)).is_none());
        // It is made at the same instant, so its authority even has the same name.
        let other = IssuedCertificate::new(HOST, day(0)).unwrap();
        for (key, value) in [
            ("ca.crt", "x"),
            ("ca.crt", &other.authority),
            ("tls.crt", ""),
            ("tls.key", &other.key),
        ] {
            let mut damaged = data.clone();
            damaged.insert(key.to_owned(), ByteString(value.into()));
            assert!(CertificateSet::read(&damaged, HOST, day(1)).is_none(), "{key}");
        }
    }
}
