//! The `seaworthy` program: it parses flags, runs a command and prints the error that stopped it.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use seaworthy::unstable::{Cli, Exit};

// Parsing allocates many small strings on many threads, where the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let exit = parse().run().unwrap_or_else(|error| {
        let message = format!("{error:#}");
        // There is nowhere left to report that standard error is closed.
        let _ = writeln!(std::io::stderr(), "error: {}", seaworthy_policies::inert(&message));
        Exit::Trouble
    });
    exit.into()
}

fn parse() -> Cli {
    let program = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
    let mut command = Cli::command();
    if program.file_stem().is_some_and(|name| name == "kubectl-seaworthy") {
        command = command.bin_name("kubectl seaworthy");
    }
    Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
}
