//! Starts, waits for and measures child processes.

use std::fs;
use std::net::TcpListener;
use std::ops::{Deref, DerefMut};
use std::process::{Child, Command, Output};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::programs::tool;

/// A child process that is killed when this is dropped, so that a failed test leaves none behind.
#[derive(Debug)]
pub struct Running(Child);

impl Running {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        command
            .spawn()
            .map(Self)
            .with_context(|| format!("cannot start {}", command.get_program().display()))
    }

    /// Sends SIGTERM, as the kubelet does to stop a container.
    #[cfg(unix)]
    pub fn terminate(&self) -> Result<()> {
        use rustix::process::{Pid, Signal, kill_process};
        Ok(kill_process(Pid::from_child(&self.0), Signal::TERM)?)
    }

    #[cfg(not(unix))]
    pub fn terminate(&self) -> Result<()> {
        bail!("only Unix has SIGTERM")
    }
}

impl Deref for Running {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.0
    }
}

impl DerefMut for Running {
    fn deref_mut(&mut self) -> &mut Child {
        &mut self.0
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A loopback port that was free a moment ago.
pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

/// Polls until `attempt` gives a value. After `timeout` it fails, saying that it waited for `what`.
pub fn wait_for<T>(
    what: &str,
    timeout: Duration,
    mut attempt: impl FnMut() -> Option<T>,
) -> Result<T> {
    let deadline = Instant::now() + timeout;
    loop {
        if let Some(value) = attempt() {
            return Ok(value);
        }
        if Instant::now() > deadline {
            bail!("waited {timeout:?} for {what}");
        }
        thread::sleep(Duration::from_millis(100));
    }
}

/// What one run of a command cost.
#[derive(Debug)]
pub struct Measured {
    pub wall: Duration,
    pub peak_bytes: u64,
    pub output: Output,
}

/// Runs `command` with its arguments, environment and folder, and no input.
///
/// It goes through GNU `time`, which adds about a millisecond, because Linux charges a direct child
/// with the memory that its parent held when it started.
pub fn measure(command: &Command) -> Result<Measured> {
    let report = tempfile::NamedTempFile::new()?;
    let mut timed = tool("time");
    timed.args(["--quiet", "--format=%M", "--output"]).arg(report.path());
    timed.arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => timed.env(name, value),
            None => timed.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        timed.current_dir(folder);
    }
    let began = Instant::now();
    let output = timed.output()?;
    let wall = began.elapsed();
    let kibibytes: u64 = fs::read_to_string(report.path())?
        .trim()
        .parse()
        .context("GNU time gave no peak memory")?;
    Ok(Measured { wall, peak_bytes: kibibytes * 1024, output })
}
