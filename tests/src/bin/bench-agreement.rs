//! How often `seaworthy simulate` agrees with a real control plane on random scenarios.
#![allow(clippy::print_stdout)]

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use seaworthy_tests::control_plane::ControlPlane;
use seaworthy_tests::rehearsal::{Observed, Scenario, play};

#[derive(Parser)]
struct Args {
    /// The first seed
    #[arg(long, default_value_t = 1000)]
    from: u64,
    #[arg(long, default_value_t = 200)]
    scenarios: u64,
    /// Play five scenarios
    #[arg(long)]
    quick: bool,
    /// Keep what the control plane did in this file, and play only the seeds that it lacks
    #[arg(long)]
    recording: Option<PathBuf>,
    /// Fill the recording without running the simulator
    #[arg(long, requires = "recording")]
    record_only: bool,
    /// Print the first seed's operation and manifests, and stop
    #[arg(long)]
    show: bool,
}

#[derive(Default)]
struct Tally {
    scenarios: usize,
    definite: usize,
    agreed: usize,
    covered: usize,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if args.show {
        let scenario = Scenario::generate(args.from);
        println!("# {}\n{}", scenario.operation.arguments().join(" "), scenario.manifest());
        return Ok(());
    }
    let observations = observe(&args)?;
    if args.record_only {
        return Ok(());
    }
    let mut tallies = BTreeMap::<String, Tally>::new();
    let mut wrong = 0;
    for (seed, observed) in &observations {
        let scenario = Scenario::generate(*seed);
        let predicted = scenario.predict()?;
        let agreed = predicted.outcome == observed.outcome;
        wrong += usize::from(predicted.is_definite() && !agreed);
        if !predicted.covers(observed) {
            println!("seed {seed}, {:?}: {predicted:?}, but {observed:?}\n", scenario.operation);
        }
        for row in [scenario.operation.arguments()[0], "**all**"] {
            let tally = tallies.entry(row.to_owned()).or_default();
            tally.scenarios += 1;
            tally.definite += usize::from(predicted.is_definite());
            tally.agreed += usize::from(agreed);
            tally.covered += usize::from(predicted.covers(observed));
        }
    }
    println!(
        "| Event | Scenarios | Definite | Agree | `depends` | Outcome and count among those tried |"
    );
    println!("|---|---|---|---|---|---|");
    for (event, Tally { scenarios, definite, agreed, covered }) in &tallies {
        let depends = scenarios - definite;
        println!("| {event} | {scenarios} | {definite} | {agreed} | {depends} | {covered} |");
    }
    ensure!(wrong == 0, "{wrong} definite answers were wrong");
    Ok(())
}

fn observe(args: &Args) -> Result<Vec<(u64, Observed)>> {
    let mut known = BTreeMap::<u64, Observed>::new();
    let mut recording = None;
    if let Some(path) = &args.recording {
        recording = Some(File::options().create(true).append(true).open(path)?);
        known = fs::read_to_string(path)?
            .lines()
            .map(serde_json::from_str)
            .collect::<Result<_, _>>()?;
    }
    let mut cluster = None;
    let seeds = args.from..args.from + if args.quick { 5 } else { args.scenarios };
    let observations = seeds.map(|seed| {
        if let Some(observed) = known.remove(&seed) {
            return Ok((seed, observed));
        }
        let cluster = cluster.get_or_insert_with(ControlPlane::start);
        let entry = (seed, play(cluster, &Scenario::generate(seed)));
        if let Some(file) = &mut recording {
            writeln!(file, "{}", serde_json::to_string(&entry)?)?;
        }
        Ok(entry)
    });
    observations.collect()
}
