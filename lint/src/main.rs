//! The `seaworthy` command line.

mod atomic_file;
mod cluster;
mod exit;
mod fix;
mod html;
mod input;
mod lint;
mod profile;
mod report;
mod simulate;
mod terminal;
mod triage;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Tells whether Kubernetes manifests will survive a drain, a rollout, a lost zone or a cold start.
#[derive(Debug, Parser)]
#[command(name = "seaworthy", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Check manifests, charts, overlays or a live cluster
    Lint(Box<lint::Args>),
    /// Rehearse a drain, rollout, zone loss, upgrade or scale-down
    Simulate(Box<simulate::Args>),
    /// Measure startup peaks and steady use from Prometheus
    Profile(Box<profile::Args>),
    /// Explain an error message, a log or a stuck cluster
    Triage(Box<triage::Args>),
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Lint(args) => lint::run(&args),
        Command::Simulate(args) => simulate::run(&args),
        Command::Profile(args) => profile::run(&args),
        Command::Triage(args) => triage::run(&args),
    };
    result
        .unwrap_or_else(|error| {
            let _ = writeln!(std::io::stderr(), "error: {}", terminal::inert(&format!("{error:#}")));
            exit::Exit::Trouble
        })
        .into()
}
