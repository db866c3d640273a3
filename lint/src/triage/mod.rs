//! The `triage` command: says who really sent an error, and what to do about it.

mod causes;
mod json;
mod live;
mod log;
mod pretty;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use seaworthy_policies::Severity;

use crate::commands::cluster::ClusterArgs;
use crate::exit::Exit;
use crate::report::{Remark, write_remarks};
use crate::{output, settings};
use live::{Diagnosis, Question};
use log::{Reading, Recogniser};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// An error message, or - for a log on standard input (the default without --cluster)
    #[arg(value_name = "MESSAGE")]
    words: Vec<String>,

    /// How to print the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    cluster: ClusterArgs,

    /// Name only the culprits in this namespace
    #[arg(short, long, value_name = "NS", requires = "cluster")]
    namespace: Option<String>,

    /// Say which flow schemas this ServiceAccount lands in; may be repeated
    #[arg(long, value_name = "NS/NAME", requires = "cluster", value_parser = parse_account)]
    service_account: Vec<String>,

    /// Settings [default: the nearest seaworthy.yaml]
    #[arg(long, value_name = "FILE", requires = "cluster")]
    config: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Pretty,
    Json,
}

/// Gives `NAMESPACE:NAME`.
fn parse_account(text: &str) -> Result<String, &'static str> {
    let short = text.strip_prefix("system:serviceaccount:").unwrap_or(text);
    match short.split(['/', ':']).collect::<Vec<_>>()[..] {
        [namespace, name] if !namespace.is_empty() && !name.is_empty() => {
            Ok(format!("{namespace}:{name}"))
        }
        _ => Err("write it as NAMESPACE/NAME"),
    }
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Exit> {
    let recogniser = Recogniser::new();
    let is_live = args.cluster.cluster;
    let reading = if is_live && args.words.is_empty() {
        Reading::default()
    } else {
        read_text(args, &recogniser)?
    };
    let diagnosis = match is_live.then(|| ask_cluster(args, &reading, &recogniser)).transpose() {
        Ok(diagnosis) => diagnosis,
        // The text can be explained even when the cluster cannot be reached.
        Err(error) if reading.lines > 0 => {
            Some(Diagnosis { errors: vec![format!("{error:#}")], ..Diagnosis::default() })
        }
        Err(error) => return Err(error),
    };
    print(args.format, &reading, diagnosis.as_ref())?;
    Ok(match diagnosis {
        Some(diagnosis) if !diagnosis.errors.is_empty() => Exit::Trouble,
        Some(diagnosis)
            if diagnosis.culprits.iter().any(|culprit| culprit.severity > Severity::Note) =>
        {
            Exit::Findings
        }
        None if reading.groups.is_empty() => Exit::Findings,
        _ => Exit::Clean,
    })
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
        remark(
            &[],
            &[format!("to triage that file's content, run: seaworthy triage < {message}")],
        )?;
    }
    Ok(reading)
}

fn ask_cluster(
    args: &Args,
    reading: &Reading,
    recogniser: &Recogniser,
) -> anyhow::Result<Diagnosis> {
    let question = Question {
        namespace: args.namespace.as_deref(),
        accounts: args
            .service_account
            .iter()
            .chain(&reading.accounts)
            .map(String::as_str)
            .collect(),
        reading,
        config: &settings::config(args.config.as_deref())?,
    };
    live::diagnose(&args.cluster.connection().unwrap_or_default(), &question, recogniser)
}

fn print(format: Format, reading: &Reading, diagnosis: Option<&Diagnosis>) -> anyhow::Result<()> {
    if let Some(diagnosis) = diagnosis {
        remark(&diagnosis.errors, &diagnosis.notices)?;
    }
    output::to_stdout(|out| match format {
        Format::Json => json::write(out, reading, diagnosis.unwrap_or(&Diagnosis::default())),
        Format::Pretty => {
            pretty::write_reading(out, reading)?;
            let Some(diagnosis) = diagnosis else { return Ok(()) };
            if reading.unrecognised > 0 {
                writeln!(out)?;
            }
            pretty::write_diagnosis(out, diagnosis)
        }
    })
}

fn remark(errors: &[String], notices: &[String]) -> anyhow::Result<()> {
    let [errors, notices] =
        [errors, notices].map(|texts| texts.iter().map(Remark::general).collect::<Vec<_>>());
    output::to_stderr(|out| write_remarks(&errors, &notices, out))
}
