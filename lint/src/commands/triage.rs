//! `seaworthy triage`: its flags, what it prints, and its exit code.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::cluster::ClusterArgs;
use crate::cluster::Connection;
use crate::exit::Exit;
use crate::report::{Remark, write_remarks};
use crate::triage::{self, Diagnosis, LogSummary, TriageOptions, json, pretty};
use crate::{output, settings};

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

/// Accepts `NAMESPACE/NAME` and the user name `system:serviceaccount:NAMESPACE:NAME`, and gives
/// `NAMESPACE:NAME`.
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
    let Some(connection) = args.cluster.connection() else {
        let log = read_text(args)?;
        print(args.format, &log, None)?;
        return Ok(if log.has_causes() { Exit::Clean } else { Exit::Findings });
    };
    let log = if args.words.is_empty() { LogSummary::default() } else { read_text(args)? };
    let diagnosis = match diagnose(args, &connection, &log) {
        Ok(diagnosis) => diagnosis,
        // The text can be explained even when the cluster cannot be reached.
        Err(error) if log.lines > 0 => Diagnosis::failed(&error),
        Err(error) => return Err(error),
    };
    print(args.format, &log, Some(&diagnosis))?;
    if !diagnosis.errors.is_empty() {
        return Ok(Exit::Trouble);
    }
    Ok(if diagnosis.has_warnings_or_worse() { Exit::Findings } else { Exit::Clean })
}

fn read_text(args: &Args) -> anyhow::Result<LogSummary> {
    let message = args.words.join(" ");
    if args.words.is_empty() && io::stdin().is_terminal() {
        bail!("give a message in quotes, pipe a log in, or use --cluster");
    }
    let log = if args.words.is_empty() || message == "-" {
        triage::read_log(io::stdin().lock()).context("cannot read standard input")?
    } else {
        triage::read_log(message.as_bytes())?
    };
    ensure!(
        log.lines > 0,
        "there is no text to triage: give a message in quotes, or pipe a log in"
    );
    if !log.has_causes() && Path::new(&message).is_file() {
        let hint = format!("to triage that file's content, run: seaworthy triage < {message}");
        remark(&[], &[hint])?;
    }
    Ok(log)
}

fn diagnose(args: &Args, connection: &Connection, log: &LogSummary) -> anyhow::Result<Diagnosis> {
    let options = TriageOptions {
        connection,
        namespace: args.namespace.as_deref(),
        accounts: &args.service_account,
        config: &settings::config(args.config.as_deref())?,
    };
    triage::diagnose(&options, log)
}

fn print(format: Format, log: &LogSummary, diagnosis: Option<&Diagnosis>) -> anyhow::Result<()> {
    if let Some(diagnosis) = diagnosis {
        remark(&diagnosis.errors, &diagnosis.notices)?;
    }
    output::to_stdout(|out| match format {
        Format::Json => json::write(out, log, diagnosis.unwrap_or(&Diagnosis::default())),
        Format::Pretty => pretty::write(out, log, diagnosis),
    })
}

fn remark(errors: &[String], notices: &[String]) -> anyhow::Result<()> {
    let [errors, notices] =
        [errors, notices].map(|texts| texts.iter().map(Remark::general).collect::<Vec<_>>());
    output::to_stderr(|out| write_remarks(&errors, &notices, out))
}
