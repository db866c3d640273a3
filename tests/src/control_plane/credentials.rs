//! The certificates, keys, tokens and kubeconfigs of one control plane.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose,
};
use serde_json::json;

use super::Api;

pub(super) const ADMIN: &str = "kubeconfig";

/// Each kubeconfig's name, and its user as the token file gives it: name, uid, groups.
const USERS: [(&str, &str); 3] = [
    (ADMIN, "admin,admin,system:masters"),
    ("controller-manager.conf", "system:kube-controller-manager,controller-manager"),
    ("scheduler.conf", "system:kube-scheduler,scheduler"),
];

pub(super) struct Credentials {
    pub(super) ca_pem: String,
    tokens: [String; 3],
    dir: PathBuf,
}

impl Credentials {
    pub(super) fn write(dir: &Path) -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "test-ca");
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let serving_key = KeyPair::generate()?;
        let serving = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?
            .signed_by(&serving_key, &authority)?;
        let signing_key = KeyPair::generate()?;
        let tokens = USERS.map(|_| format!("{:032x}", fastrand::u128(..)));
        let lines = tokens.iter().zip(USERS).map(|(token, (_, user))| format!("{token},{user}\n"));
        for (name, content) in [
            ("ca.crt", authority.pem()),
            ("serving.crt", serving.pem()),
            ("serving.key", serving_key.serialize_pem()),
            ("sa.key", signing_key.serialize_pem()),
            ("sa.pub", signing_key.public_key_pem()),
            ("tokens.csv", lines.collect()),
        ] {
            fs::write(dir.join(name), content)?;
        }
        Ok(Self { ca_pem: authority.pem(), tokens, dir: dir.to_owned() })
    }

    pub(super) fn admin(&self, port: u16) -> Api {
        Api::new(url(port), &self.ca_pem, &self.tokens[0])
    }

    pub(super) fn write_kubeconfigs(&self, port: u16) {
        for ((name, _), token) in USERS.iter().zip(&self.tokens) {
            self.write_kubeconfig(name, port, token);
        }
    }

    pub(super) fn write_kubeconfig(&self, name: &str, port: u16, token: &str) -> PathBuf {
        let authority = STANDARD.encode(&self.ca_pem);
        let cluster = json!({"server": url(port), "certificate-authority-data": authority});
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "local", "user": {"token": token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
        });
        let path = self.dir.join(name);
        fs::write(&path, format!("{kubeconfig:#}")).expect("a kubeconfig can be written");
        path
    }
}

pub(super) fn url(port: u16) -> String {
    format!("https://127.0.0.1:{port}")
}
