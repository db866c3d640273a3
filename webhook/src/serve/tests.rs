//! The server on loopback, under clients that are slow, many or too large.
//!
//! Each test tightens only the limit that it is about, so a busy machine cannot trip another.

use std::fs;
use std::time::Instant;

use axum::body::Body;
use axum::extract::State;
use axum::response::Response;
use axum::routing::post;
use hyper_util::rt::{TokioExecutor, TokioIo};
use jiff::Timestamp;
use rcgen::{CertifiedKey, generate_simple_self_signed};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tempfile::TempDir;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::*;
use crate::certs::IssuedCertificate;
use crate::reload::Reloader;

const PATIENCE: Duration = Duration::from_secs(60);
const BRIEF: Duration = Duration::from_millis(500);
const LONG: Duration = Duration::from_secs(600);
const PATIENT: Limits = Limits {
    handshake_time: LONG,
    header_time: LONG,
    body_time: LONG,
    idle_time: LONG,
    ..Limits::REVIEWS
};

type Stream = TlsStream<TcpStream>;

/// Answers each request with the length of its body.
struct Fixture {
    address: SocketAddr,
    issued: IssuedCertificate,
    folder: TempDir,
    files: Reloader,
    tls: Arc<Tls>,
    shutdown: Arc<GracefulShutdown>,
    metrics: Arc<Metrics>,
}

impl Fixture {
    async fn start(limits: Limits) -> Self {
        async fn measure(
            State(body_reader): State<Arc<BodyReader>>,
            body: Body,
        ) -> Result<String, Response> {
            Ok(format!("read {}.", body_reader.receive(body).await?.bytes.len()))
        }
        let (metrics, folder) = (Arc::new(Metrics::new()), TempDir::new().unwrap());
        let issued = IssuedCertificate::new("localhost", Timestamp::now()).unwrap();
        save(&folder, &issued.certificate, &issued.key);
        let tls = Tls::new(Arc::clone(&metrics));
        let files =
            tls.serve_files(&folder.path().join("crt"), &folder.path().join("key")).unwrap();
        let body_reader = BodyReader::new(limits, Arc::clone(&metrics));
        let router = Router::new().route("/", post(measure)).with_state(Arc::clone(&body_reader));
        let shutdown = Arc::<GracefulShutdown>::default();
        let server = Server {
            router: body_reader.limit_requests(router),
            tls: Some(Arc::clone(&tls)),
            limits,
            shutdown: Arc::clone(&shutdown),
            metrics: Arc::clone(&metrics),
        };
        let address = server.start(([127, 0, 0, 1], 0).into()).await.unwrap();
        Self { address, issued, folder, files, tls, shutdown, metrics }
    }

    fn client(&self, identity: Option<&CertifiedKey<rcgen::KeyPair>>) -> ClientConfig {
        let mut roots = RootCertStore::empty();
        roots
            .add(CertificateDer::from_pem_slice(self.issued.authority.as_bytes()).unwrap())
            .unwrap();
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots);
        let Some(CertifiedKey { cert, signing_key }) = identity else {
            return builder.with_no_client_auth();
        };
        let key = signing_key.serialize_der().try_into().unwrap();
        builder.with_client_auth_cert(vec![cert.der().clone()], key).unwrap()
    }

    async fn connect_as(&self, client: ClientConfig) -> std::io::Result<Stream> {
        let stream = TcpStream::connect(self.address).await?;
        TlsConnector::from(Arc::new(client)).connect("localhost".try_into().unwrap(), stream).await
    }

    async fn send(&self, text: &str) -> Stream {
        let mut stream = self.connect_as(self.client(None)).await.unwrap();
        write(&mut stream, text).await;
        stream
    }

    async fn answers(&self, client: ClientConfig) -> bool {
        let Ok(mut stream) = self.connect_as(client).await else { return false };
        write(&mut stream, &request(2, 2)).await;
        read_until(&mut stream, "read 2.").await.starts_with("HTTP/1.1 200")
    }

    async fn recovers(&self) {
        let began = Instant::now();
        while !self.answers(self.client(None)).await {
            assert!(began.elapsed() < PATIENCE, "the server did not recover");
            sleep(Duration::from_millis(20)).await;
        }
    }

    fn reports(&self, sample: &str) -> bool {
        self.metrics.to_text(Vec::new()).unwrap().lines().any(|line| line == sample)
    }
}

fn save(folder: &TempDir, certificate: &str, key: &str) {
    fs::write(folder.path().join("crt"), certificate).unwrap();
    fs::write(folder.path().join("key"), key).unwrap();
}

fn request(declared: usize, sent: usize) -> String {
    format!("POST / HTTP/1.1\r\nhost: a\r\ncontent-length: {declared}\r\n\r\n{}", "x".repeat(sent))
}

/// The server may rightly hang up before all is sent.
async fn write(stream: &mut Stream, text: &str) {
    let _ = stream.write_all(text.as_bytes()).await;
    let _ = stream.flush().await;
}

/// What arrives up to `end`, or until the server hangs up.
async fn read_until(stream: &mut (impl AsyncRead + Unpin), end: &str) -> String {
    let mut text = String::new();
    while !text.ends_with(end) {
        match timeout(PATIENCE, stream.read_u8()).await.expect("an answer or a hang-up") {
            Ok(byte) => text.push(byte.into()),
            Err(_) => break,
        }
    }
    text
}

async fn read_to_hang_up(stream: &mut (impl AsyncRead + Unpin)) -> String {
    read_until(stream, "never sent").await
}

/// The first status line that any of the streams gets.
async fn first_status(streams: &mut [Stream]) -> String {
    let reads = streams.iter_mut().map(|stream| Box::pin(read_until(stream, "\r\n")));
    futures::future::select_all(reads).await.0
}

#[tokio::test]
async fn takes_the_largest_review_over_both_protocols() {
    const LARGEST: usize = 6 * 1024 * 1024 + 4096;
    let server = Fixture::start(PATIENT).await;
    let answer = read_until(&mut server.send(&request(LARGEST, LARGEST)).await, "552.").await;
    assert!(answer.ends_with(&format!("read {LARGEST}.")), "{answer}");

    let mut client = server.client(None);
    client.alpn_protocols = vec![b"h2".to_vec()];
    let stream = TokioIo::new(server.connect_as(client).await.unwrap());
    let (mut sender, connection) =
        hyper::client::conn::http2::handshake(TokioExecutor::new(), stream).await.unwrap();
    tokio::spawn(connection);
    let request = http::Request::post("https://localhost/").body(Body::from(vec![0; LARGEST]));
    let response = sender.send_request(request.unwrap()).await.unwrap();
    assert_eq!((response.version(), response.status().as_u16()), (http::Version::HTTP_2, 200));
}

#[tokio::test]
async fn refuses_oversized_bodies_and_headers() {
    let server = Fixture::start(Limits { body_bytes: 1000, ..PATIENT }).await;
    let declared = read_to_hang_up(&mut server.send(&request(1 << 40, 0)).await).await;
    assert!(declared.starts_with("HTTP/1.1 413") && declared.ends_with("over 1000 bytes"));

    let chunks = format!("64\r\n{}\r\n", "x".repeat(100)).repeat(11);
    let chunked = format!("POST / HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n{chunks}");
    assert!(read_to_hang_up(&mut server.send(&chunked).await).await.starts_with("HTTP/1.1 413"));
    assert!(server.reports(r#"seaworthy_refusals_total{reason="too_large"} 2"#));

    let endless = format!("POST / HTTP/1.1\r\npadding: {}", "x".repeat(4 * PATIENT.header_bytes));
    let answer = read_to_hang_up(&mut server.send(&endless).await).await;
    assert!(answer.is_empty() || answer.starts_with("HTTP/1.1 431"), "{answer}");
    server.recovers().await;
}

#[tokio::test]
async fn hangs_up_on_a_stalled_handshake() {
    let server = Fixture::start(Limits { handshake_time: BRIEF, ..PATIENT }).await;
    assert_eq!(read_to_hang_up(&mut TcpStream::connect(server.address).await.unwrap()).await, "");
    server.recovers().await;
}

#[tokio::test]
async fn hangs_up_on_stalled_headers_but_not_between_requests() {
    let server = Fixture::start(Limits { header_time: 4 * BRIEF, ..PATIENT }).await;
    let mut kept = server.send(&request(1, 1)).await;
    read_until(&mut kept, "read 1.").await;
    let (mut silent, mut slow) = (server.send("").await, server.send("POST / HT").await);
    assert_eq!(read_to_hang_up(&mut silent).await + &read_to_hang_up(&mut slow).await, "");

    write(&mut kept, &request(3, 3)).await;
    assert!(read_until(&mut kept, "read 3.").await.starts_with("HTTP/1.1 200"));
    write(&mut kept, "POST / HT").await;
    assert_eq!(read_to_hang_up(&mut kept).await, "");
}

#[tokio::test]
async fn gives_up_on_a_stalled_body() {
    let server = Fixture::start(Limits { body_time: BRIEF, requests: 1, ..PATIENT }).await;
    let answer = read_to_hang_up(&mut server.send(&request(10, 5)).await).await;
    assert!(answer.starts_with("HTTP/1.1 408"), "{answer}");
    server.recovers().await;
}

#[tokio::test]
async fn sheds_connections_and_requests_over_the_limits_then_recovers() {
    let server = Fixture::start(Limits { connections: 3, requests: 2, ..PATIENT }).await;
    let mut held = Vec::new();
    for _ in 0..3 {
        held.push(server.send("").await);
    }
    assert!(server.connect_as(server.client(None)).await.is_err());
    for stream in &mut held {
        write(stream, &request(10, 5)).await;
    }
    assert!(first_status(&mut held).await.starts_with("HTTP/1.1 503"));
    assert!(server.reports(r#"seaworthy_refusals_total{reason="overloaded"} 2"#));
    drop(held);
    server.recovers().await;
}

#[tokio::test]
async fn large_bodies_share_a_budget_and_cannot_crowd_out_small_ones() {
    let server = Fixture::start(Limits { buffered_bytes: 200_000, ..PATIENT }).await;
    let mut held = Vec::new();
    for _ in 0..4 {
        held.push(server.send(&request(200_000, 100_000)).await);
    }
    let status = first_status(&mut held).await;
    assert!(status.is_empty() || status.starts_with("HTTP/1.1 503"), "{status}");
    assert!(!server.reports(r#"seaworthy_refusals_total{reason="overloaded"} 0"#));
    assert!(server.answers(server.client(None)).await);
}

#[tokio::test]
async fn while_draining_it_answers_and_sends_clients_elsewhere() {
    let server = Fixture::start(PATIENT).await;
    let mut open = server.send("").await;
    let mut is_shutting_down = Box::pin(server.shutdown.run());
    assert!(futures::poll!(&mut is_shutting_down).is_pending());
    write(&mut open, &request(1, 1)).await;
    let answer = read_to_hang_up(&mut open).await;
    assert!(answer.contains("connection: close") && answer.ends_with("read 1."), "{answer}");
    assert!(server.answers(server.client(None)).await);
    is_shutting_down.await;
    assert!(!server.answers(server.client(None)).await);
}

#[tokio::test]
async fn a_new_pair_is_served_and_a_bad_one_is_not() {
    let mut server = Fixture::start(PATIENT).await;
    let next = IssuedCertificate::new("localhost", Timestamp::now()).unwrap();
    let expired = IssuedCertificate::new("localhost", Timestamp::UNIX_EPOCH).unwrap();
    let old_key = server.issued.key.clone();
    for (certificate, key) in [
        (next.certificate.as_str(), old_key.as_str()),
        (&next.certificate[..200], &next.key),
        (&expired.certificate, &expired.key),
        ("", ""),
    ] {
        save(&server.folder, certificate, key);
        server.files.poll();
        assert!(server.reports(r#"seaworthy_load_success{source="certificate"} 0"#));
        assert!(server.answers(server.client(None)).await);
    }
    let from_windows = |pem: &str| format!("\u{feff}{}", pem.replace('\n', "\r\n"));
    save(&server.folder, &from_windows(&next.certificate), &from_windows(&next.key));
    server.files.poll();
    assert!(server.reports(r#"seaworthy_load_success{source="certificate"} 1"#));
    assert!(!server.answers(server.client(None)).await);
    server.issued = next;
    assert!(server.answers(server.client(None)).await);
}

#[tokio::test]
async fn a_client_authority_admits_its_own_clients_only_and_reloads() {
    let server = Fixture::start(PATIENT).await;
    let [first, second] =
        ["first", "second"].map(|name| generate_simple_self_signed([name.to_owned()]).unwrap());
    let file = server.folder.path().join("clients");
    fs::write(&file, first.cert.pem()).unwrap();
    let mut authority = server.tls.verify_clients(&file).unwrap();
    assert!(server.answers(server.client(Some(&first))).await);
    assert!(!server.answers(server.client(Some(&second))).await);
    assert!(!server.answers(server.client(None)).await);

    fs::write(&file, second.cert.pem()).unwrap();
    authority.poll();
    assert!(server.answers(server.client(Some(&second))).await);
    assert!(!server.answers(server.client(Some(&first))).await);
}
