//! Runs a renderer with no shell, no input, a time limit and, unless allowed, no network.

use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use seaworthy_policies::config::render::Render;
use wait_timeout::ChildExt;

use crate::fetch::redact_urls;

/// The port is out of range, so a request through this proxy fails before any lookup or connection.
const NO_NETWORK: &str = "http://remote-access-needs-render.allowRemote.invalid:65536";
/// What a Go program then says.
pub(super) const NO_NETWORK_MESSAGE: &str = "address 65536: invalid port";
const MAX_MESSAGE_BYTES: usize = 64 * 1024;
pub(super) const MAX_OUTPUT_BYTES: usize = seaworthy_document::yaml::MAX_FILE_BYTES as usize;

#[derive(Debug, thiserror::Error)]
pub(super) enum ProcessError {
    #[error("the program is not on PATH")]
    Missing,
    #[error("it was stopped after {0} s; render.timeoutSeconds in seaworthy.yaml sets this limit")]
    TimedOut(u32),
    #[error("its output is over the limit of {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl ProcessError {
    /// The same error, with the program's message changed.
    pub(super) fn reworded(self, reword: impl Fn(&str) -> String) -> Self {
        match self {
            Self::Failed(message) => Self::Failed(reword(&message)),
            other => other,
        }
    }
}

/// Returns what the program printed, up to `max_bytes`, if it succeeds.
pub(super) fn run(
    command: &mut Command,
    settings: &Render,
    max_bytes: usize,
) -> Result<Vec<u8>, ProcessError> {
    if !settings.allow_remote {
        deny_network(command);
    }
    command.env("GIT_TERMINAL_PROMPT", "0");
    // The renderers are Go programs that run for a moment. Collecting garbage less often saves Helm
    // about a sixth of its CPU time.
    if std::env::var_os("GOGC").is_none() {
        command.env("GOGC", "400");
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => ProcessError::Missing,
        _ => ProcessError::Io(error),
    })?;
    let result = finish(&mut child, settings.timeout_seconds.get(), max_bytes);
    if result.is_err() {
        // Both fail only if the program has already ended.
        let _ = child.kill();
        let _ = child.wait();
    }
    result
}

fn deny_network(command: &mut Command) {
    command.env("GIT_ALLOW_PROTOCOL", "none").env_remove("NO_PROXY").env_remove("no_proxy");
    for variable in ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"] {
        command.env(variable, NO_NETWORK);
    }
}

fn finish(child: &mut Child, seconds: u32, max_bytes: usize) -> Result<Vec<u8>, ProcessError> {
    let deadline = Instant::now() + Duration::from_secs(seconds.into());
    let left = || deadline.saturating_duration_since(Instant::now());
    let output = collect(child.stdout.take(), max_bytes + 1)?;
    let message = collect(child.stderr.take(), MAX_MESSAGE_BYTES)?;

    let output = output.recv_timeout(left()).map_err(|_| ProcessError::TimedOut(seconds))??;
    if output.len() > max_bytes {
        return Err(ProcessError::TooLarge(max_bytes));
    }
    let status = child.wait_timeout(left())?.ok_or(ProcessError::TimedOut(seconds))?;
    if status.success() {
        return Ok(output);
    }
    let message = message.recv_timeout(left()).ok().and_then(Result::ok).unwrap_or_default();
    let cause = without_secrets(&cause(&String::from_utf8_lossy(&message)));
    Err(ProcessError::Failed(if cause.is_empty() {
        format!("it ended with {status}")
    } else {
        cause
    }))
}

/// Reads on a thread that nobody joins, because a grandchild may hold the pipe open for ever.
fn collect(
    pipe: Option<impl Read + Send + 'static>,
    limit: usize,
) -> io::Result<Receiver<io::Result<Vec<u8>>>> {
    let mut pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?;
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        let read = pipe.by_ref().take(limit as u64).read_to_end(&mut bytes);
        let _ = sender.send(read.map(|_| bytes));
        // The rest is read and dropped, since the program would block on a full pipe.
        let _ = io::copy(&mut pipe, &mut io::sink());
    })?;
    Ok(receiver)
}

/// Kustomize also tries a URL as a path, which leaves one slash after its scheme.
fn without_secrets(message: &str) -> String {
    let whole_urls = message.replace("/http:/", "/http://").replace("/https:/", "/https://");
    redact_urls(&whole_urls)
}

/// The program's message on one line, without the warnings and advice around it.
fn cause(message: &str) -> String {
    let is_noise = |line: &str| line.starts_with("# Warning:") || line.starts_with("Use --debug");
    let lines = message.lines().map(str::trim).filter(|line| !line.is_empty() && !is_noise(line));
    let joined = lines.collect::<Vec<_>>().join(" ");
    joined.trim_start_matches("Error: ").trim_start_matches("error: ").to_owned()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str, max_bytes: usize) -> Result<Vec<u8>, ProcessError> {
        run(Command::new("sh").args(["-c", script]), &Render::default(), max_bytes)
    }

    #[test]
    fn a_failure_carries_the_programs_message() {
        let failure = shell("echo '# Warning: old' >&2; echo 'Error: no base' >&2; exit 1", 9);
        assert_eq!(failure.unwrap_err().to_string(), "no base");
    }

    #[test]
    fn endless_output_is_cut_off() {
        assert!(matches!(shell("exec yes", 1 << 20), Err(ProcessError::TooLarge(_))));
    }

    #[test]
    fn a_program_that_hangs_is_stopped() {
        let mut settings = Render::default();
        settings.timeout_seconds = std::num::NonZeroU32::MIN;
        let result = run(Command::new("sleep").arg("600"), &settings, 9);
        assert!(matches!(result, Err(ProcessError::TimedOut(1))));
    }
}
