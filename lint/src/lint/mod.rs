//! The `lint` command.

mod args;
mod baseline;
mod check;
mod judge;
mod merge;
mod repair;
mod unused;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;

pub(crate) use args::Args;
use baseline::Baseline;
use check::{Checked, Checker};

use crate::exit::Exit;
use crate::input::{self, Inputs, Request};
use crate::report::{Format, Remark, Report, counted, write_remarks};
use crate::{atomic_file, output};

pub(crate) fn run(args: &Args) -> anyhow::Result<Exit> {
    let baseline = args.baseline.as_deref().filter(|_| args.write_baseline.is_none());
    let baseline = baseline.map(Baseline::read).transpose()?;
    let checker = Checker { args, baseline: baseline.as_ref() };
    let mut checked =
        if args.fix || args.diff { repair::run(&checker)? } else { checker.check(&load(args)?) };

    if let Some(path) = &args.write_baseline {
        let count = counted(baseline::write(path, &mut checked.accepted)?, "finding");
        let name = path.to_string_lossy().into();
        checked.report.notices.push(Remark::about(name, format!("wrote {count}")));
    }
    emit(args, &checked.report)?;
    let exit = exit(args, &checked);
    // The process is about to end, and freeing a large report piece by piece would only delay that.
    std::mem::forget(checked);
    Ok(exit)
}

fn load(args: &Args) -> anyhow::Result<Inputs> {
    let current = [PathBuf::from(".")];
    let has_input = !args.paths.is_empty() || args.input.cluster.cluster;
    let paths = if has_input { args.paths.as_slice() } else { &current };
    input::load(&args.input, &Request { paths, with: &args.with, whole_cluster: false })
}

fn exit(args: &Args, checked: &Checked) -> Exit {
    match (args.fail_on.severity(), checked.worst) {
        _ if !checked.report.errors.is_empty() => Exit::Trouble,
        (Some(limit), Some(worst)) if worst >= limit => Exit::Findings,
        _ => Exit::Clean,
    }
}

/// Writes the report, and to standard error whatever a person would otherwise not see.
fn emit(args: &Args, report: &Report) -> anyhow::Result<()> {
    let write = |out: &mut dyn Write| report.write(args.format, out);
    let shown = match &args.output {
        Some(path) => {
            let mut bytes = Vec::new();
            write(&mut bytes)?;
            if args.format == Format::Pretty {
                report.write_summary(&mut bytes)?;
                bytes = anstream::adapter::strip_bytes(&bytes).into_vec();
            }
            atomic_file::write(path, &bytes)
                .with_context(|| format!("{}: cannot write", path.display()))?;
            None
        }
        // The diff has taken standard output.
        None if args.diff => None,
        None if args.format == Format::Pretty => {
            output::to_stdout(write).map(|()| Some(args.format))?
        }
        None => output::to_raw_stdout(write).map(|()| Some(args.format))?,
    };
    let is_json = shown == Some(Format::Json);
    output::to_stderr(|out| {
        write_remarks(&report.errors, if is_json { &[] } else { &report.notices }, out)
    })?;
    match shown {
        Some(Format::Pretty) => output::to_stdout(|out| report.write_summary(out)),
        Some(Format::Json) => Ok(()),
        _ => output::to_stderr(|out| report.write_summary(out)),
    }
}
