//! Servers that want credentials, are busy, or have limits.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use seaworthy_tests::prometheus::{History, Prometheus, Run, profile};

use crate::history::{CART, cart};
use crate::{Profiled, refusal};

/// Is given the number and the text of each request, and may give a status to refuse it with.
type Refuse = fn(usize, &str) -> Option<u16>;

/// Stands in front of Prometheus as a gateway does, and records what passes.
#[derive(Default)]
pub(crate) struct Gateway {
    heads: Mutex<Vec<String>>,
    in_flight: AtomicUsize,
    most_in_flight: AtomicUsize,
}

impl Gateway {
    pub(crate) fn start(upstream: u16, refuse: Refuse) -> (String, Arc<Self>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, gateway) =
            (format!("http://{}", listener.local_addr().unwrap()), Arc::new(Self::default()));
        let shared = Arc::clone(&gateway);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let gateway = Arc::clone(&shared);
                thread::spawn(move || gateway.serve(&client, upstream, refuse));
            }
        });
        (url, gateway)
    }

    fn serve(&self, mut client: &TcpStream, upstream: u16, refuse: Refuse) -> std::io::Result<()> {
        let mut reader = BufReader::new(client);
        let lines =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let head: String = lines.map(|line| line + "\r\n").collect();
        let length =
            head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;
        let number = {
            let mut heads = self.heads.lock().unwrap();
            heads.push(head.clone());
            heads.len()
        };
        if let Some(status) = refuse(number, &(head.clone() + &String::from_utf8_lossy(&body))) {
            // Some gateways quote the headers in their refusal.
            let (_, head) = head.split_once("\r\n").unwrap();
            let fields =
                format!("retry-after: 0\r\nconnection: close\r\ncontent-length: {}", head.len());
            return write!(client, "HTTP/1.1 {status} No\r\n{fields}\r\n\r\n{head}");
        }
        self.most_in_flight.fetch_max(self.in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
        let mut server = TcpStream::connect(("127.0.0.1", upstream))?;
        server.write_all(&[head.as_bytes(), b"connection: close\r\n\r\n", &body].concat())?;
        let mut answer = Vec::new();
        server.read_to_end(&mut answer)?;
        self.in_flight.fetch_sub(1, SeqCst);
        client.write_all(&answer)
    }
}

#[test]
#[ignore = "needs prometheus"]
fn a_busy_gateway_is_retried_with_the_token_and_headers_and_never_flooded() {
    let teams = History::of((0..6).map(|team| Run::new(&format!("team-{team}"), "api")));
    let server = Prometheus::start(&teams, &[]).unwrap();
    let (url, gateway) = Gateway::start(server.port, |number, _| {
        [Some(429), Some(503)].get(number % 9).copied().flatten()
    });
    let mut command = profile(&url, 3600);
    command.env("SEAWORTHY_PROMETHEUS_TOKEN", "t0ken").args([
        "--header",
        "X-Scope-OrgID: shop",
        "--concurrency=2",
    ]);

    assert_eq!(
        Profiled::by(&mut command).file,
        Profiled::by(&mut profile(&server.url(), 3600)).file
    );
    assert!(gateway.most_in_flight.load(SeqCst) <= 2);
    for head in gateway.heads.lock().unwrap().iter() {
        assert!(
            head.contains("authorization: Bearer t0ken\r\n")
                && head.contains("x-scope-orgid: shop\r\n"),
            "{head}"
        );
    }
}

#[test]
#[ignore = "needs prometheus"]
fn a_run_that_fails_halfway_leaves_the_old_file() {
    let server = Prometheus::start(&cart(11.0), &[]).unwrap();
    let (url, gateway) = Gateway::start(server.port, |number, _| (number > 8).then_some(503));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("profiles.yaml"), "old").unwrap();
    let said = refusal(
        profile(&url, 3600)
            .current_dir(&folder)
            .args(["--output=profiles.yaml", "--html=report.html"]),
    );

    assert!(
        said.contains("cannot read namespace shop")
            && said.contains("503")
            && said.contains("tried 7 times"),
        "{said}"
    );
    assert_eq!(gateway.heads.lock().unwrap().len(), 8 + 7);
    assert_eq!(fs::read_to_string(folder.path().join("profiles.yaml")).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn no_secret_is_printed_even_when_the_server_quotes_it() {
    let (url, gateway) = Gateway::start(0, |_, _| Some(401));
    let token = tempfile::NamedTempFile::new().unwrap();
    fs::write(&token, "hunter2\r\n").unwrap();
    let said = [
        refusal(profile(&url, 3600).arg("--token-file").arg(token.path())),
        refusal(profile(&url, 3600).args(["--header", "X-Api-Key: hunter2"])),
        refusal(&mut profile(&url.replace("://", "://ann:hunter2@"), 3600)),
        refusal(
            profile(&url, 3600)
                .args(["--username", "ann"])
                .env("SEAWORTHY_PROMETHEUS_PASSWORD", "hunter2"),
        ),
    ];
    const ENCODED: &str = "YW5uOmh1bnRlcjI=";
    let sent = ["Bearer hunter2\r\n", "x-api-key: hunter2", ENCODED, ENCODED];
    for ((said, head), sent) in said.iter().zip(gateway.heads.lock().unwrap().iter()).zip(sent) {
        assert!(head.contains(sent), "{head}");
        assert!(
            said.contains("401")
                && said.contains("***")
                && !said.contains("hunter2")
                && !said.contains(ENCODED),
            "{said}"
        );
    }
    assert!(
        !refusal(profile(&url, 3600).args(["--header", "X-Api-Key hunter2"])).contains("hunter2")
    );
}

#[test]
#[ignore = "needs prometheus"]
fn reaches_a_server_behind_its_own_authority_a_password_and_a_prefix() {
    let folder = tempfile::tempdir().unwrap();
    let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    // The hash is bcrypt's, of the password below.
    let web = "tls_server_config: {cert_file: ca.pem, key_file: key.pem}\nbasic_auth_users: {ann: '$2b$04$abcdefghijklmnopqrstuuV3duMsC0HpUex6N9qapiuOHHWkwRXVm'}";
    let (certificate, key) = (certified.cert.pem(), certified.signing_key.serialize_pem());
    for (name, text) in
        [("ca.pem", &*certificate), ("key.pem", &key), ("web.yml", web), ("password", "hunter2\n")]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let config = format!("--web.config.file={}", folder.path().join("web.yml").display());
    let server =
        Prometheus::start(&cart(11.0), &[&config, "--web.route-prefix=/metrics/store"]).unwrap();
    let command = |prefix: &str, flags: &[&str]| {
        let mut command = profile(&format!("https://127.0.0.1:{}{prefix}", server.port), 3600);
        command.current_dir(&folder).args(flags);
        command
    };
    let flags = ["--ca-file=ca.pem", "--username=ann", "--password-file=password"];

    assert_eq!(Profiled::by(&mut command("/metrics/store/", &flags)).file, CART);
    assert!(refusal(&mut command("/metrics/store", &flags[1..])).contains("see --ca-file"));
    assert!(refusal(&mut command("/metrics/store", &flags[..1])).contains("401 Unauthorized"));
    assert!(refusal(&mut command("/other", &flags)).contains("is the path prefix right?"));
}

#[test]
#[ignore = "needs prometheus"]
fn a_query_with_too_many_samples_is_split_and_gives_the_same_profile() {
    let pods = (0..12).map(|replica| Run {
        replica,
        began: 100.0 + 290.0 * f64::from(replica),
        ..Run::new("shop", "cart")
    });
    let history = History::of(pods);
    let run = |flags| {
        let server = Prometheus::start(&history, flags).unwrap();
        Profiled::by(&mut profile(&server.url(), 5400))
    };
    let (roomy, tight) = (run(&[]), run(&["--query.max-samples=900"]));
    assert!(tight.queries() > roomy.queries());
    assert_eq!(tight.file, roomy.file);
}
