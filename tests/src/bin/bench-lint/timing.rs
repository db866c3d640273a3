//! Times whole processes, from start to exit.

use std::process::{Command, Output};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;

/// The median time of each command. They take turns, so that a busy moment slows them all alike,
/// and each round starts with a different one, so that none always finds the caches warm.
pub(crate) fn medians<const N: usize>(
    runs: usize,
    commands: [&mut Command; N],
) -> Result<[Duration; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for round in 0..runs {
        for turn in 0..N {
            let index = (round + turn) % N;
            times[index].push(once(commands[index])?.0);
        }
    }
    Ok(times.map(|mut times| {
        times.sort();
        times[times.len() / 2]
    }))
}

/// Exit code 1 means findings, for the linter and its peers alike.
pub(crate) fn once(command: &mut Command) -> Result<(Duration, Output)> {
    let began = Instant::now();
    let output = command.output()?;
    let time = began.elapsed();
    let has_run =
        output.status.success() || (output.status.code() == Some(1) && !output.stdout.is_empty());
    ensure!(has_run, "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok((time, output))
}

pub(crate) fn json_of(command: &mut Command) -> Result<(Duration, Value)> {
    let (time, output) = once(command)?;
    Ok((time, serde_json::from_slice(&output.stdout)?))
}

pub(crate) fn milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1000.0)
}
