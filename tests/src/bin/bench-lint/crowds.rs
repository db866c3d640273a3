//! Ten times the objects that select one another, as ratios of time and output.

use std::fs;
use std::time::Duration;

use anyhow::{Result, ensure};
use seaworthy_builders::crowds::{CROWDS, Crowd, files};
use seaworthy_tests::programs::linter;

use crate::timing::{medians, milliseconds, once};

pub(crate) fn growth(quick: bool) -> Result<()> {
    let (small, runs) = if quick { (40, 1) } else { (1_000, 5) };
    println!("### Crowded namespaces, every finding reported as JSON: median of {runs}\n");
    println!(
        "| Shape | {small} workloads | {} workloads | Times the time | Times the output |\n\
         |---|--:|--:|--:|--:|",
        small * 10
    );
    for crowd in CROWDS {
        let (time, bytes) = measure(crowd, small, runs)?;
        let (larger_time, larger_bytes) = measure(crowd, small * 10, runs)?;
        println!(
            "| {} | {} | {} | {:.1} | {:.1} |",
            crowd.name,
            milliseconds(time),
            milliseconds(larger_time),
            larger_time.div_duration_f64(time),
            larger_bytes as f64 / bytes as f64,
        );
    }
    println!();
    Ok(())
}

/// The time, and the bytes of output.
fn measure(crowd: &Crowd, size: usize, runs: usize) -> Result<(Duration, usize)> {
    let folder = tempfile::tempdir()?;
    for (name, text) in files(crowd.objects(size)) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
        fs::write(path, text)?;
    }
    let mut command = linter();
    command.current_dir(folder.path()).args([
        "lint",
        "--ruleset=latest",
        "--format=json",
        "--min-severity=note",
    ]);
    let output = String::from_utf8(once(&mut command)?.1.stdout)?;
    let overlaps = output.matches(r#""rule": "pdb-overlap""#).count();
    ensure!(overlaps == crowd.overlaps, "{}: {overlaps} overlaps were reported", crowd.name);
    let [time] = medians(runs, [&mut command])?;
    Ok((time, output.len()))
}
