//! How often `seaworthy simulate` agrees with a real control plane on random scenarios.
#![allow(clippy::print_stdout)]

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use seaworthy_tests::control_plane::ControlPlane;
use seaworthy_tests::scenario::{Observed, Predicted, Scenario, play};

#[derive(Parser)]
struct Args {
    /// The first seed
    #[arg(long, default_value_t = 4000)]
    from: u64,
    #[arg(long, default_value_t = 200)]
    scenarios: u64,
    /// Play five scenarios
    #[arg(long)]
    quick: bool,
    /// Simulate with --cluster, once the manifests are applied
    #[arg(long, conflicts_with = "recording")]
    live: bool,
    /// Keep what the control plane did in this file, and play only the seeds that it lacks
    #[arg(long)]
    recording: Option<PathBuf>,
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

/// Gives what a control plane does with a scenario, from the recording if that has it.
struct Observer {
    is_live: bool,
    cluster: Option<ControlPlane>,
    recorded: BTreeMap<u64, Observed>,
    recording: Option<File>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if args.show {
        let scenario = Scenario::generate(args.from);
        println!("# {}\n{}", scenario.operation.arguments().join(" "), scenario.manifest());
        return Ok(());
    }
    let mut observer = Observer::new(&args)?;
    let (mut tallies, mut all) = (BTreeMap::<String, Tally>::new(), Tally::default());
    for seed in args.from..args.from + if args.quick { 5 } else { args.scenarios } {
        let scenario = Scenario::generate(seed);
        let (predicted, observed) = observer.compare(seed, &scenario)?;
        if !predicted.covers(&observed) {
            println!("seed {seed}, {:?}: {predicted:?}, but {observed:?}\n", scenario.operation);
        }
        let event = tallies.entry(scenario.operation.arguments()[0].to_owned()).or_default();
        for tally in [event, &mut all] {
            tally.scenarios += 1;
            tally.definite += usize::from(predicted.is_definite());
            tally.agreed += usize::from(predicted.outcome == observed.outcome);
            tally.covered += usize::from(predicted.covers(&observed));
        }
    }
    println!("| Event | Scenarios | Definite | Agree | `depends` | Outcome and count foreseen |");
    println!("|---|---|---|---|---|---|");
    let rows = tallies.iter().map(|(event, tally)| (event.as_str(), tally));
    for (event, Tally { scenarios, definite, agreed, covered }) in rows.chain([("all", &all)]) {
        let depends = scenarios - definite;
        println!("| {event} | {scenarios} | {definite} | {agreed} | {depends} | {covered} |");
    }
    ensure!(
        all.agreed == all.definite,
        "{} definite answers were wrong",
        all.definite - all.agreed
    );
    Ok(())
}

impl Observer {
    fn new(args: &Args) -> Result<Self> {
        let (mut recorded, mut recording) = (BTreeMap::new(), None);
        if let Some(path) = &args.recording {
            recording = Some(File::options().create(true).append(true).open(path)?);
            let lines = fs::read_to_string(path)?;
            recorded = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        }
        Ok(Self { is_live: args.live, cluster: None, recorded, recording })
    }

    fn compare(&mut self, seed: u64, scenario: &Scenario) -> Result<(Predicted, Observed)> {
        if let Some(observed) = self.recorded.remove(&seed) {
            return Ok((scenario.predict()?, observed));
        }
        let cluster = &*self.cluster.get_or_insert_with(ControlPlane::start);
        let mut live = None;
        let observed = play(cluster, scenario, || {
            if self.is_live {
                live = Some(scenario.predict_live(cluster));
            }
        });
        if let Some(file) = &mut self.recording {
            writeln!(file, "{}", serde_json::to_string(&(seed, &observed))?)?;
        }
        Ok((live.unwrap_or_else(|| scenario.predict())?, observed))
    }
}
