//! The `seaworthy` command line.

mod atomic_file;
mod catalog;
mod cluster;
mod exit;
mod fix;
mod html;
mod input;
mod lint;
mod output;
mod profile;
mod report;
mod simulate;
mod triage;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::exit::Exit;

// Parsing allocates many small strings on many threads, where the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
    /// List the rules
    Rules,
    /// Show what a rule finds, why it matters and how to fix it
    Explain {
        /// A rule id, such as pdb-blocks-eviction
        rule: String,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let result = match parse().command {
        Command::Lint(args) => lint::run(&args),
        Command::Simulate(args) => simulate::run(&args),
        Command::Profile(args) => profile::run(&args),
        Command::Triage(args) => triage::run(&args),
        Command::Rules => catalog::list(),
        Command::Explain { rule } => catalog::explain(&rule),
        Command::Completions { shell } => completions(shell),
    };
    result
        .unwrap_or_else(|error| {
            let _ = writeln!(
                std::io::stderr(),
                "error: {}",
                seaworthy_policies::inert(&format!("{error:#}"))
            );
            Exit::Trouble
        })
        .into()
}

fn parse() -> Cli {
    let program = std::env::args_os().next().map(std::path::PathBuf::from).unwrap_or_default();
    let mut command = Cli::command();
    if program.file_stem().is_some_and(|name| name == "kubectl-seaworthy") {
        command = command.bin_name("kubectl seaworthy");
    }
    Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Exit> {
    // The generator panics if it cannot write, so it is not given a pipe that may close.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "seaworthy", &mut script);
    output::to_raw_stdout(|out| out.write_all(&script))?;
    Ok(Exit::Clean)
}
