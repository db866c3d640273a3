//! HTTP/1.1 over TLS, light enough to be a load generator. It never retries.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value;

use crate::control_plane::TIMEOUT;

/// A server, the name that its certificate must have, and whom to trust.
#[derive(Clone)]
pub struct Peer {
    address: SocketAddr,
    host: String,
    tls: Arc<ClientConfig>,
}

impl Peer {
    pub fn new(address: SocketAddr, host: &str, authorities: &[u8]) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(authorities).flatten());
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let mut tls = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("the default versions")
            .with_root_certificates(roots)
            .with_no_client_auth();
        // Each connection then sees the certificate that is served now.
        tls.resumption = rustls::client::Resumption::disabled();
        Self { address, host: host.to_owned(), tls: Arc::new(tls) }
    }

    pub fn connect(&self) -> Result<Connection> {
        let mut socket = TcpStream::connect(self.address)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(TIMEOUT))?;
        let mut tls = ClientConnection::new(Arc::clone(&self.tls), self.host.clone().try_into()?)?;
        tls.complete_io(&mut socket)?;
        Ok(Connection(BufReader::new(StreamOwned::new(tls, socket))))
    }

    /// The `response` to a review, over a new connection.
    pub fn validate(&self, review: &Value) -> Result<Value> {
        let request = Connection::request(review.to_string().as_bytes());
        let Response { status, body } = self.connect()?.exchange(&request)?;
        ensure!(status == 200, "{status}: {}", String::from_utf8_lossy(&body));
        Ok(serde_json::from_slice::<Value>(&body)?["response"].take())
    }
}

pub struct Connection(BufReader<StreamOwned<ClientConnection, TcpStream>>);

pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
}

impl Connection {
    /// The bytes that post `body` to /validate.
    pub fn request(body: &[u8]) -> Vec<u8> {
        let head = format!(
            "POST /validate?timeout=3s HTTP/1.1\r\nHost: webhook\r\nContent-Type: \
             application/json\r\nContent-Length: {}\r\n\r\n",
            body.len()
        );
        [head.as_bytes(), body].concat()
    }

    pub fn send(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.get_mut().write_all(bytes)?;
        Ok(self.0.get_mut().flush()?)
    }

    pub fn exchange(&mut self, request: &[u8]) -> Result<Response> {
        self.send(request)?;
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        let status = line.split(' ').nth(1).context("no status line")?.parse()?;
        let mut length = 0;
        while line.len() > "\r\n".len() {
            line.clear();
            self.0.read_line(&mut line)?;
            if let Some(value) = line.strip_prefix("content-length:") {
                length = value.trim().parse()?;
            }
        }
        let mut body = vec![0; length];
        self.0.read_exact(&mut body)?;
        Ok(Response { status, body })
    }

    /// The server's certificate, in DER.
    pub fn certificate(&self) -> Vec<u8> {
        self.0.get_ref().conn.peer_certificates().expect("a finished handshake")[0].to_vec()
    }
}
