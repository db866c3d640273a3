//! A real Prometheus on loopback, loaded with a history of containers.

mod history;

use std::fs::File;
use std::io::BufWriter;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use tempfile::TempDir;

pub use self::history::{History, MEBIBYTE, Run, Usage};
use crate::process::{Running, free_port, wait_for};
use crate::programs::{linter, tool};

/// When every history begins: 2026-03-02 00:00 UTC.
pub const EPOCH: i64 = 1_772_409_600;

pub struct Prometheus {
    _server: Running,
    _folder: TempDir,
    pub port: u16,
}

impl Prometheus {
    /// Starts a server with further `flags`, and waits until it has loaded `history`.
    pub fn start(history: &History, flags: &[&str]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        history.write_open_metrics(BufWriter::new(File::create(folder.path().join("history"))?))?;
        File::create(folder.path().join("prometheus.yml"))?;
        let mut backfill = tool("promtool");
        backfill.args([
            "tsdb",
            "create-blocks-from",
            "openmetrics",
            "--max-block-duration=200h",
            "history",
            "data",
        ]);
        let loaded = backfill.current_dir(&folder).output()?;
        ensure!(
            loaded.status.success(),
            "promtool failed: {}",
            String::from_utf8_lossy(&loaded.stderr)
        );

        let (port, log) = (free_port()?, folder.path().join("log"));
        let mut command = tool("prometheus");
        command.args([
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            "--storage.tsdb.retention.time=100y",
        ]);
        command.arg(format!("--web.listen-address=127.0.0.1:{port}")).args(flags);
        let mut server = Running::spawn(
            command.current_dir(&folder).stdout(Stdio::null()).stderr(File::create(&log)?),
        )?;
        // The log is read because the flags may put /-/ready behind TLS, a password or a prefix.
        let said = wait_for("Prometheus to start", Duration::from_secs(180), || {
            let said = std::fs::read_to_string(&log).ok()?;
            (said.contains("ready to receive") || !matches!(server.try_wait(), Ok(None)))
                .then_some(said)
        })?;
        ensure!(said.contains("ready to receive"), "Prometheus stopped:\n{said}");
        Ok(Self { _server: server, _folder: folder, port })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

/// `seaworthy profile` over the first `seconds` of a history at `url`.
pub fn profile(url: &str, seconds: u32) -> Command {
    let until =
        jiff::Timestamp::from_second(EPOCH + i64::from(seconds)).expect("a time in this century");
    let mut command = linter();
    command.args([
        "profile",
        "--prometheus",
        url,
        "--since",
        &format!("{seconds}s"),
        "--until",
        &until.to_string(),
    ]);
    command
}
