//! Runs a renderer with no shell, no input, a time limit and, unless allowed, no network.

use std::convert::Infallible;
use std::io;
use std::process::Command;
use std::time::Duration;

use seaworthy_document::yaml::MAX_FILE_BYTES;
use seaworthy_policies::config::render::Render;

use crate::fetch::redact_urls;
use crate::process::{self, Finished, Limits, OnlyFiles, Sandbox, Stopped};

/// The port is out of range, so a request through this proxy fails before any lookup or connection.
const NO_NETWORK: &str = "http://remote-access-needs-render.allowRemote.invalid:65536";
/// What a Go program then says.
pub(super) const NO_NETWORK_MESSAGE: &str = "address 65536: invalid port";

#[derive(Debug, thiserror::Error)]
pub(super) enum ProcessError {
    #[error("the program is not on PATH")]
    Missing,
    #[error("it was stopped after {0} s; render.timeoutSeconds in seaworthy.yaml sets this limit")]
    TimedOut(u32),
    #[error("its output is over the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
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

/// Returns what the program printed, if it succeeds.
pub(super) fn run(
    command: &mut Command,
    settings: &Render,
    only_files: Option<OnlyFiles<'_>>,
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
    let seconds = settings.timeout_seconds.get();
    let limits = Limits {
        time: Duration::from_secs(seconds.into()),
        output_bytes: MAX_FILE_BYTES,
        sandbox: Sandbox { denies_network: !settings.allow_remote, only_files },
    };
    let finished = process::run(command, &limits, |_| Ok::<_, Infallible>(()));
    let Finished { status, output, message } = finished.map_err(|stopped| match stopped {
        Stopped::Missing => ProcessError::Missing,
        Stopped::TimedOut => ProcessError::TimedOut(seconds),
        Stopped::TooLarge => ProcessError::TooLarge(MAX_FILE_BYTES),
        Stopped::Io(error) => ProcessError::Io(error),
    })?;
    if status.success() {
        return Ok(output);
    }
    match without_secrets(&cause(&message)) {
        cause if cause.is_empty() => Err(ProcessError::Failed(format!("it ended with {status}"))),
        cause => Err(ProcessError::Failed(cause)),
    }
}

/// Go programs send no request for a loopback address through a proxy. The sandbox stops those.
fn deny_network(command: &mut Command) {
    command.env("GIT_ALLOW_PROTOCOL", "none").env_remove("NO_PROXY").env_remove("no_proxy");
    for variable in ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"] {
        command.env(variable, NO_NETWORK);
    }
}

/// Kustomize also tries a URL as a path, which leaves one slash after its scheme.
fn without_secrets(message: &str) -> String {
    let whole_urls = message.replace("/http:/", "/http://").replace("/https:/", "/https://");
    redact_urls(&whole_urls)
}

/// The program's message on one line, without the warnings and advice around it.
fn cause(message: &str) -> String {
    const NOISE: [&str; 6] =
        ["# Warning:", "Use --debug", "WARNING:", "level=WARN", "level=INFO", "walk.go:"];
    let is_noise = |line: &str| NOISE.iter().any(|start| line.starts_with(start));
    let lines = message.lines().map(str::trim).filter(|line| !line.is_empty() && !is_noise(line));
    let joined = lines.collect::<Vec<_>>().join(" ");
    joined.trim_start_matches("Error: ").trim_start_matches("error: ").to_owned()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str) -> Result<Vec<u8>, ProcessError> {
        run(Command::new("sh").args(["-c", script]), &Render::default(), None)
    }

    #[test]
    fn a_failure_carries_the_programs_message() {
        let failure = shell(
            "echo '# Warning: old' >&2; echo 'level=WARN msg=old' >&2; echo 'Error: no base' >&2; exit 1",
        );
        assert_eq!(failure.unwrap_err().to_string(), "no base");
    }

    #[test]
    fn endless_output_is_cut_off() {
        assert!(matches!(shell("exec yes"), Err(ProcessError::TooLarge(_))));
    }

    #[test]
    fn a_program_that_hangs_is_stopped() {
        let mut settings = Render::default();
        settings.timeout_seconds = std::num::NonZeroU32::MIN;
        let result = run(Command::new("sleep").arg("600"), &settings, None);
        assert!(matches!(result, Err(ProcessError::TimedOut(1))));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn its_children_are_stopped_with_it() {
        let mut settings = Render::default();
        settings.timeout_seconds = std::num::NonZeroU32::MIN;
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", "exec 9>>\"$0\"; flock 9; sleep 600 & wait"]);
        run(command.arg(file.path()), &settings, None).unwrap_err();
        // The child shares the lock, and so holds it for as long as it lives.
        let wait = Command::new("flock").args(["-w", "60"]).arg(file.path()).arg("true").status();
        assert!(wait.unwrap().success());
    }

    #[cfg(target_os = "linux")]
    #[test]
    #[ignore = "needs a kernel with Landlock"]
    fn a_confined_program_opens_only_its_own_files() {
        let folder = tempfile::tempdir().unwrap();
        let (inside, cat) = (folder.path().join("inside"), which::which("cat").unwrap());
        std::fs::create_dir(&inside).unwrap();
        for (path, may_open) in [(inside.join("a"), true), (folder.path().join("a"), false)] {
            std::fs::write(&path, "a").unwrap();
            let only_files = Some(OnlyFiles { folder: &inside, programs: vec![&cat] });
            let output = run(Command::new(&cat).arg(path), &Render::default(), only_files);
            assert_eq!(output.is_ok(), may_open, "{output:?}");
        }
    }
}
