//! One running webhook.

use std::fs;
use std::net::SocketAddr;
use std::process::Command;

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use super::Peer;
use crate::control_plane::wait_until;
use crate::process::Running;

const LOCAL_SERVICE: &str = "local.default.svc";

pub struct Replica {
    pub process: Running,
    pub address: SocketAddr,
    probes: SocketAddr,
    log: NamedTempFile,
}

impl Replica {
    /// Starts it on free loopback ports, and waits until it is ready.
    pub fn start(command: &mut Command) -> Self {
        let replica = Self::spawn(command);
        replica.wait_until_ready();
        replica
    }

    /// Waits only until it listens.
    pub fn spawn(command: &mut Command) -> Self {
        let log = NamedTempFile::new().expect("a log file");
        command.args(["--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0"]);
        command.stderr(log.reopen().expect("the log file"));
        let mut process = Running::spawn(command).expect("the webhook starts");
        let mut listening = None;
        wait_until("the webhook to listen", || {
            let has_ended = process.try_wait().expect("a child").is_some();
            let text = fs::read_to_string(log.path()).expect("the log");
            assert!(!has_ended, "the webhook ended:\n{text}");
            let mut events = text.lines().flat_map(serde_json::from_str::<Value>);
            listening = events.find(|event| event["message"] == "listening");
            listening.is_some()
        });
        let address = |key| {
            let text = listening.as_ref().and_then(|event| event[key].as_str());
            text.and_then(|text| text.parse().ok()).expect("an address")
        };
        Self { process, address: address("reviews"), probes: address("probes"), log }
    }

    pub fn wait_until_ready(&self) {
        wait_until("the webhook to be ready", || self.get("/readyz").is_some());
    }

    /// The body of a successful answer on the plain port.
    pub fn get(&self, path: &str) -> Option<String> {
        let request = ureq::get(format!("http://{}{path}", self.probes)).config().proxy(None);
        request.build().call().ok()?.body_mut().read_to_string().ok()
    }

    /// The sum of the samples that start with `seaworthy_` and then `series`.
    pub fn metric(&self, series: &str) -> f64 {
        let text = self.get("/metrics").expect("metrics");
        let samples = text.lines().filter_map(|line| line.strip_prefix("seaworthy_"));
        let values = samples.filter(|sample| sample.starts_with(series));
        values.filter_map(|sample| sample.rsplit(' ').next()?.parse::<f64>().ok()).sum()
    }

    #[track_caller]
    pub fn wait_for_metric(&self, series: &str, value: f64) {
        wait_until(&format!("{series} to be {value}"), || self.metric(series) == value);
    }

    /// Waits until every watch of the cluster is connected and up to date.
    pub fn wait_until_current(&self) {
        self.wait_for_metric("cache_age_seconds", 0.0);
    }

    /// Resident memory from Linux's /proc: `VmRSS` for now, or `VmHWM` for the peak.
    pub fn memory_mib(&self, field: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()));
        let status = status.expect("a running process");
        let line = status.lines().find(|line| line.starts_with(field)).expect("the field");
        let kib = line.split_whitespace().nth(1).and_then(|number| number.parse::<f64>().ok());
        kib.expect("a size") / 1024.0
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap_or_default()
    }
}

impl Drop for Replica {
    #[allow(clippy::print_stderr)]
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the log of the webhook at {}\n{}", self.address, self.log());
        }
    }
}

/// Certificate files for the Service `local` in the namespace `default`.
pub struct SelfSigned {
    folder: TempDir,
    pub pem: String,
}

impl Default for SelfSigned {
    fn default() -> Self {
        let made = rcgen::generate_simple_self_signed([LOCAL_SERVICE.to_owned()]).expect("a pair");
        let folder = TempDir::new().expect("a folder");
        fs::write(folder.path().join("crt"), made.cert.pem()).expect("a file");
        fs::write(folder.path().join("key"), made.signing_key.serialize_pem()).expect("a file");
        Self { folder, pem: made.cert.pem() }
    }
}

impl SelfSigned {
    pub fn flags(&self) -> [String; 2] {
        let folder = self.folder.path().display();
        [format!("--tls-cert={folder}/crt"), format!("--tls-key={folder}/key")]
    }

    pub fn peer(&self, replica: &Replica) -> Peer {
        Peer::new(replica.address, LOCAL_SERVICE, self.pem.as_bytes())
    }
}
