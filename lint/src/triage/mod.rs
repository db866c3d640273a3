//! The `triage` command: says who really sent an error, and what to do about it.

mod causes;
mod json;
mod log;
mod pretty;

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, bail, ensure};

use crate::exit::Exit;
use crate::terminal::inert;
use log::{Reading, Recogniser};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// An error message, or - for a log on standard input (the default without --cluster)
    #[arg(value_name = "MESSAGE")]
    words: Vec<String>,

    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Pretty,
    Json,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Exit> {
    let recogniser = Recogniser::new();
    let reading = read_text(args, &recogniser)?;
    let mut output = io::BufWriter::new(anstream::stdout().lock());
    let written = match args.format {
        Format::Pretty => pretty::write(&mut output, &reading),
        Format::Json => json::write(&mut output, &reading),
    };
    match written.and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the answer")
        }
        _ => Ok(if reading.groups.is_empty() { Exit::Findings } else { Exit::Clean }),
    }
}

fn read_text(args: &Args, recogniser: &Recogniser) -> anyhow::Result<Reading> {
    let message = args.words.join(" ");
    if args.words.is_empty() && io::stdin().is_terminal() {
        bail!("give a message in quotes, pipe a log in, or use --cluster");
    }
    let reading = if args.words.is_empty() || message == "-" {
        log::read(io::stdin().lock(), recogniser).context("cannot read standard input")?
    } else {
        log::read(message.as_bytes(), recogniser)?
    };
    ensure!(
        reading.lines > 0,
        "there is no text to triage: give a message in quotes, or pipe a log in"
    );
    if reading.groups.is_empty() && Path::new(&message).is_file() {
        let _ = writeln!(
            io::stderr(),
            "note: to triage that file's content, run: seaworthy triage < {}",
            inert(&message)
        );
    }
    Ok(reading)
}
