//! Answers the long lists and their watches, and passes every other request to `kubectl proxy`.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use seaworthy_tests::control_plane::{ControlPlane, TIMEOUT};
use seaworthy_tests::process::{Running, free_port, wait_for};
use serde_json::json;

use super::objects::{List, Lists};

/// Each connection carries one request, so that its first line decides who answers.
const HEAD: &str = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n";
const WATCH_TIME: Duration = Duration::from_secs(50);

pub(super) struct Proxy {
    pub(super) address: SocketAddr,
    shared: Arc<Shared>,
    _kubectl: Running,
}

struct Shared {
    lists: Lists,
    /// The `resourceVersion` of every list.
    version: AtomicUsize,
    upstream: SocketAddr,
}

impl Proxy {
    pub(super) fn start(cluster: &ControlPlane, kubeconfig: &Path, lists: Lists) -> Result<Self> {
        let upstream = SocketAddr::from(([127, 0, 0, 1], free_port()?));
        let mut kubectl = cluster.kubectl();
        kubectl.args(["proxy", &format!("--port={}", upstream.port()), "--kubeconfig"]);
        let kubectl =
            Running::spawn(kubectl.arg(kubeconfig).stdout(Stdio::null()).stderr(Stdio::null()))?;
        wait_for("kubectl proxy", TIMEOUT, || TcpStream::connect(upstream).ok())?;

        let listener = TcpListener::bind("127.0.0.1:0")?;
        let shared = Arc::new(Shared { lists, version: AtomicUsize::new(1), upstream });
        let proxy = Self {
            address: listener.local_addr()?,
            shared: Arc::clone(&shared),
            _kubectl: kubectl,
        };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                thread::spawn(move || shared.serve(&client));
            }
        });
        Ok(proxy)
    }

    /// Ends the watches of the long lists as an API server does when they have fallen behind.
    pub(super) fn expire_watches(&self) {
        self.shared.version.fetch_add(1, Ordering::Relaxed);
    }
}

impl Shared {
    fn serve(&self, mut client: &TcpStream) -> Result<()> {
        client.set_nodelay(true)?;
        let (mut request, mut first_line) = (BufReader::new(client), String::new());
        request.read_line(&mut first_line)?;
        let target = first_line.split(' ').nth(1).context("no request")?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let Some(list) = self.lists.at(path) else { return self.forward(&first_line, request) };
        request.lines().map_while(Result::ok).find(String::is_empty);

        let number = |name: &str| {
            let mut pairs = query.split('&').filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| *key == name)?.1.parse::<usize>().ok()
        };
        client.write_all(HEAD.as_bytes())?;
        let body = if query.contains("watch=true") {
            self.watch(number("resourceVersion"))
        } else {
            self.page(list, number("continue").unwrap_or(0), number("limit").unwrap_or(list.length))
        };
        Ok(client.write_all(body.as_bytes())?)
    }

    fn page(&self, list: &List, start: usize, limit: usize) -> String {
        let (version, end) = (self.version.load(Ordering::Relaxed), list.length.min(start + limit));
        let next = (end < list.length).then(|| end.to_string());
        let metadata = json!({"resourceVersion": version.to_string(), "continue": next});
        let items: Vec<_> = (start..end).map(|position| list.item(position, version > 1)).collect();
        format!(r#"{{"metadata":{metadata},"items":[{}]}}"#, items.join(","))
    }

    fn watch(&self, from: Option<usize>) -> String {
        let has_expired = || (from != Some(self.version.load(Ordering::Relaxed))).then_some(());
        if wait_for("the watch to expire", WATCH_TIME, has_expired).is_err() {
            return String::new();
        }
        let status =
            json!({"status": "Failure", "reason": "Expired", "message": "old", "code": 410});
        format!("{}\n", json!({"type": "ERROR", "object": status}))
    }

    fn forward(&self, first_line: &str, mut rest: BufReader<&TcpStream>) -> Result<()> {
        let (mut client, server) = (*rest.get_ref(), TcpStream::connect(self.upstream)?);
        server.set_nodelay(true)?;
        write!(&server, "{first_line}Connection: close\r\n")?;
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut rest, &mut &server));
            let copied = io::copy(&mut &server, &mut client);
            client.shutdown(Shutdown::Both)?;
            Ok(copied.map(drop)?)
        })
    }
}
