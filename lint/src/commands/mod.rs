//! The command line: each command turns its flags into plain options, calls the library and prints.

mod catalog;
mod cluster;
mod init;
mod input;
mod lint;
mod profile;
mod simulate;
mod triage;

use clap::{CommandFactory, Parser, Subcommand};

use crate::exit::Exit;
use crate::output;

/// Tells whether Kubernetes manifests will survive a drain, a rollout, a lost zone or a cold start.
#[derive(Debug, Parser)]
#[command(name = "seaworthy", version)]
pub struct Cli {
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
    /// Write a seaworthy.yaml for the repository in this folder
    Init(init::Args),
    /// Run a language server on standard input and output
    Server {
        /// Some editors pass this, and it changes nothing
        #[arg(long, hide = true)]
        stdio: bool,
    },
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

impl Cli {
    /// Runs the chosen command.
    pub fn run(self) -> anyhow::Result<Exit> {
        match self.command {
            Command::Lint(args) => lint::run(&args),
            Command::Simulate(args) => simulate::run(&args),
            Command::Profile(args) => profile::run(&args),
            Command::Triage(args) => triage::run(&args),
            Command::Init(args) => init::run(&args),
            Command::Server { .. } => crate::server::run(input::cache_folder()),
            Command::Rules => catalog::list(),
            Command::Explain { rule } => catalog::explain(&rule),
            Command::Completions { shell } => completions(shell),
        }
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Exit> {
    // The generator panics if it cannot write, so it is not given a pipe that may close.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "seaworthy", &mut script);
    output::to_raw_stdout(|out| out.write_all(&script))?;
    Ok(Exit::Clean)
}
