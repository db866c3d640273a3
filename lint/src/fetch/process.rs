//! Runs `helm` or `git` with no shell and no prompt, and stops it at the limits of time and size.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use wait_timeout::ChildExt;

use super::error::PullError;
use super::limits::{MAX_SOURCE_BYTES, Size};

const CHECK_INTERVAL: Duration = Duration::from_millis(100);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const MAX_MESSAGE_BYTES: u64 = 64 << 10;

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
        // Unlike pipes, files need no threads to read them, and no grandchild can hold them up.
        let (output, message) = (self.folder().join("stdout"), self.folder().join("stderr"));
        command.stdin(Stdio::null()).stdout(File::create(&output)?).stderr(File::create(&message)?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);

        let program = command.get_program().to_string_lossy().into_owned();
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => PullError::Missing(program.clone()),
            _ => PullError::Failed(format!("cannot run {program}: {error}")),
        })?;
        let status = self.wait(&mut child, &output).inspect_err(|_| stop(&mut child))?;
        if status.success() {
            return Ok(String::from_utf8_lossy(&fs::read(output)?).into_owned());
        }
        let mut bytes = Vec::new();
        File::open(message)?.take(MAX_MESSAGE_BYTES).read_to_end(&mut bytes)?;
        let cause = cause(&String::from_utf8_lossy(&bytes));
        if cause.is_empty() {
            return Err(PullError::Failed(format!("{program} ended with {status}")));
        }
        Err(PullError::Failed(format!("{program}: {cause}")))
    }

    fn wait(&self, child: &mut Child, output: &Path) -> Result<ExitStatus, PullError> {
        loop {
            let status = child.wait_timeout(CHECK_INTERVAL)?;
            Size::of(output).check(MAX_OUTPUT_BYTES)?;
            Size::of(self.folder()).check(MAX_SOURCE_BYTES)?;
            if let Some(status) = status {
                return Ok(status);
            }
            if bytes_read(child).is_some_and(|bytes| bytes > MAX_SOURCE_BYTES) {
                return Err(PullError::TooLarge(MAX_SOURCE_BYTES));
            }
            if self.started.elapsed() > self.time_limit {
                return Err(PullError::TimedOut(self.time_limit.as_secs()));
            }
        }
    }
}

/// Helm keeps a download in memory until it is complete, so the folder does not show its size.
/// Only Linux tells how much a process has read.
fn bytes_read(child: &Child) -> Option<u64> {
    let counters = fs::read_to_string(format!("/proc/{}/io", child.id())).ok()?;
    counters.lines().find_map(|line| line.strip_prefix("rchar: "))?.parse().ok()
}

/// Each of these calls fails only if the program has already ended.
fn stop(child: &mut Child) {
    // Git leaves the download to children of its own, which would carry on without it.
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    let _ = child.kill();
    let _ = child.wait();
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
