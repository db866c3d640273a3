//! Runs `helm` or `git` with no shell and no prompt, and stops it at the limits of time and size.

use std::fs;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::error::PullError;
use super::limits::{MAX_SOURCE_BYTES, Size};
use crate::process::{self, Finished, Limits, Sandbox, Stopped};

const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// Helm needs about twice the memory of what it downloads.
const MAX_HELM_BYTES: u64 = 256 << 20;

/// The folder and the time that all the commands for one source share.
pub(super) struct Download {
    folder: TempDir,
    started: Instant,
    pub(super) time_limit: Duration,
}

impl Download {
    pub(super) fn new(folder: TempDir, time_limit: Duration) -> Self {
        Self { folder, started: Instant::now(), time_limit }
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Returns what the program printed, if it succeeds.
    pub(super) fn run(&self, command: &mut Command) -> Result<String, PullError> {
        let program = command.get_program().to_string_lossy().into_owned();
        let limits = Limits {
            time: self.time_limit.saturating_sub(self.started.elapsed()),
            output_bytes: MAX_OUTPUT_BYTES,
            sandbox: Sandbox::default(),
        };
        let finished = process::run(command, &limits, |child| self.check_size(&program, child));
        let Finished { status, output, message } = finished.map_err(|stopped| match stopped {
            Stopped::Missing => PullError::Missing(program.clone()),
            Stopped::TimedOut => PullError::TimedOut(self.time_limit.as_secs()),
            Stopped::TooLarge => PullError::TooLarge(MAX_OUTPUT_BYTES),
            Stopped::Io(error) => PullError::Failed(format!("cannot run {program}: {error}")),
            Stopped::Refused(error) => error,
        })?;
        if status.success() {
            return Ok(String::from_utf8_lossy(&output).into_owned());
        }
        let cause = cause(&message);
        if cause.is_empty() {
            return Err(PullError::Failed(format!("{program} ended with {status}")));
        }
        Err(PullError::Failed(format!("{program}: {cause}")))
    }

    fn check_size(&self, program: &str, child: &Child) -> Result<(), PullError> {
        if program == "helm" && bytes_read(child).is_some_and(|bytes| bytes > MAX_HELM_BYTES) {
            return Err(PullError::TooLarge(MAX_HELM_BYTES));
        }
        Size::of(self.folder()).check(MAX_SOURCE_BYTES)
    }
}

/// Helm keeps a download in memory until it is complete, so the folder does not show its size.
/// Only Linux tells how much a process has read.
fn bytes_read(child: &Child) -> Option<u64> {
    let counters = fs::read_to_string(format!("/proc/{}/io", child.id())).ok()?;
    counters.lines().find_map(|line| line.strip_prefix("rchar: "))?.parse().ok()
}

/// The program's message on one line, without the warnings and advice around it.
fn cause(message: &str) -> String {
    const NOISE: [&str; 7] = [
        "hint:",
        "error: unable to read askpass",
        "warning:",
        "WARNING:",
        "level=",
        "Please make sure",
        "and the repository exists",
    ];
    const MOST_LINES: usize = 4;
    let mut lines = Vec::new();
    for line in message.lines().map(str::trim) {
        if !line.is_empty() && !NOISE.iter().any(|start| line.starts_with(start)) {
            lines.push(line.trim_start_matches("Error: ").trim_start_matches("fatal: "));
        }
    }
    lines.truncate(MOST_LINES);
    lines.join(" ")
}
