//! The `simulate` command.

mod args;

use std::io::{self, Write};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use seaworthy_policies::simulate::{Progress, Report, Request};
use serde::Serialize;

pub(crate) use self::args::Args;
use self::args::Format;
use crate::exit::Exit;
use crate::files::Files;
use crate::inputs::Inputs;
use crate::report::{Gaps, Listed, Remark, Unchecked, counted, write_remarks};
use crate::settings::scope_files;
use crate::simulate::{self, page, text};
use crate::{atomic_file, output};

#[derive(Serialize)]
struct Json<'a> {
    version: u32,
    event: &'a str,
    target: Option<&'a str>,
    #[serde(flatten)]
    report: &'a Report,
    errors: &'a [Remark],
    notices: &'a [Remark],
    unchecked: &'a [Unchecked],
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Exit> {
    let request = args.request()?;
    let (mut files, options) = (Files::on_disk("."), args.options());
    scope_files(&mut files, &options);
    if let Some(path) = &args.html {
        files.check_output(path)?;
    }
    let inputs = Inputs::load(&files, &options, None)?;
    let gaps = Gaps::new(&inputs.unchecked, &inputs.errors);
    output::to_stderr(|out| write_remarks(&gaps.named_errors(), &inputs.notices, out))?;
    let mut report = match run_with_progress(&inputs, &request) {
        Ok(report) => report,
        Err(error) => {
            // The workload that could not be found may be among these.
            output::to_stderr(|out| gaps.write(Listed::NotErrors, out))?;
            return Err(error);
        }
    };
    if !inputs.unchecked.is_empty() {
        let sources = counted(inputs.unchecked.len(), "source");
        let warning = format!(
            "The pods of {sources} could not be seen, so the answer rests on only part of the cluster."
        );
        report.assumptions.insert(0, warning);
    }
    let title = args.title();
    if let Some(path) = &args.html {
        let written = atomic_file::write(path, page::render(&title, &report).as_bytes());
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    match args.format {
        Format::Pretty => output::to_stdout(|out| {
            text::write(&title, &report, out)?;
            if !inputs.unchecked.is_empty() {
                writeln!(out)?;
            }
            gaps.write(Listed::NotErrors, out)
        })?,
        Format::Json => output::to_raw_stdout(|out| write_json(args, &report, &inputs, out))?,
    }
    Ok(match report.outcome {
        _ if !inputs.errors.is_empty() => Exit::Trouble,
        outcome if outcome.passes() => Exit::Clean,
        _ => Exit::Findings,
    })
}

fn run_with_progress(inputs: &Inputs, request: &Request) -> anyhow::Result<Report> {
    let style = ProgressStyle::with_template("{msg} [{bar:30}] {percent}%")?.progress_chars("=> ");
    let bar = ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear);
    let mut show = |progress: Progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
        bar.set_message(if progress.is_seeking_remedy { "Trying changes" } else { "Simulating" });
    };
    simulate::run(inputs, request, &mut show)
}

fn write_json(
    args: &Args,
    report: &Report,
    inputs: &Inputs,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (event, target) = (&args.event_name(), args.target.as_deref());
    let json = Json {
        version: 1,
        event,
        target,
        report,
        errors: &inputs.errors,
        notices: &inputs.notices,
        unchecked: &inputs.unchecked,
    };
    crate::report::write_json(&json, out)
}
