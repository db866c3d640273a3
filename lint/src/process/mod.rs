//! Runs another program with no shell and no input, and stops it at the limits of time and size.

mod sandbox;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use std::time::Instant;

use wait_timeout::ChildExt;

pub(crate) use self::sandbox::{OnlyFiles, Sandbox};

const CHECK_INTERVAL: Duration = Duration::from_millis(100);
const MAX_MESSAGE_BYTES: u64 = 64 << 10;

#[derive(Debug)]
pub(crate) struct Limits<'a> {
    pub(crate) time: Duration,
    /// For standard output, and again for standard error.
    pub(crate) output_bytes: u64,
    pub(crate) sandbox: Sandbox<'a>,
}

/// Why a program did not come to its own end.
#[derive(Debug)]
pub(crate) enum Stopped<E> {
    Missing,
    TimedOut,
    TooLarge,
    Io(io::Error),
    /// The caller's own check failed.
    Refused(E),
}

impl<E> From<io::Error> for Stopped<E> {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

#[derive(Debug)]
pub(crate) struct Finished {
    pub(crate) status: ExitStatus,
    pub(crate) output: Vec<u8>,
    /// The start of its standard error.
    pub(crate) message: String,
}

/// `check` is called from time to time while the program runs, and once after it has ended.
pub(crate) fn run<E>(
    command: &mut Command,
    limits: &Limits<'_>,
    check: impl Fn(&Child) -> Result<(), E>,
) -> Result<Finished, Stopped<E>> {
    // Unlike pipes, files need no threads to read them, and no grandchild can hold them up.
    let (output, message) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(message.try_clone()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);

    let mut child = limits.sandbox.spawn(command).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Stopped::Missing,
        _ => Stopped::Io(error),
    })?;
    let status = wait(&mut child, limits, [&output, &message], check);
    let status = status.inspect_err(|_| stop(&mut child))?;
    let message = String::from_utf8_lossy(&start_of(message, MAX_MESSAGE_BYTES)?).into_owned();
    Ok(Finished { status, output: start_of(output, limits.output_bytes)?, message })
}

fn wait<E>(
    child: &mut Child,
    limits: &Limits<'_>,
    streams: [&File; 2],
    check: impl Fn(&Child) -> Result<(), E>,
) -> Result<ExitStatus, Stopped<E>> {
    let started = Instant::now();
    loop {
        let status = child.wait_timeout(CHECK_INTERVAL)?;
        for stream in streams {
            if stream.metadata()?.len() > limits.output_bytes {
                return Err(Stopped::TooLarge);
            }
        }
        check(child).map_err(Stopped::Refused)?;
        if let Some(status) = status {
            return Ok(status);
        }
        if started.elapsed() > limits.time {
            return Err(Stopped::TimedOut);
        }
    }
}

/// Each of these calls fails only if the program has already ended.
fn stop(child: &mut Child) {
    // Git and Kustomize leave work to children of their own, which would carry on without them.
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    let _ = child.kill();
    let _ = child.wait();
}

fn start_of(mut file: File, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
