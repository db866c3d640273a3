//! The `simulate` command.

mod args;

use std::io::{self, Write};

use anyhow::Context as _;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use seaworthy_policies::Context;
use seaworthy_policies::simulate::{Error, Outcome, Progress, Request, simulate};
use seaworthy_policies::unstable::{EventReport, simulate_all, workload_reports};
use serde::Serialize;

pub(crate) use self::args::Args;
use self::args::{FailOn, Format};
use crate::exit::Exit;
use crate::files::Files;
use crate::inputs::Inputs;
use crate::report::{Gaps, Listed, Remark, Unchecked, write_json, write_remarks};
use crate::settings::scope_files;
use crate::simulate::{self, Workload, all_page, all_text, page, text};
use crate::{atomic_file, output};

#[derive(Serialize)]
struct Json<'a, R> {
    version: u32,
    event: &'a str,
    target: Option<&'a str>,
    #[serde(flatten)]
    report: &'a R,
    workloads: &'a [Workload<'a>],
    errors: &'a [Remark],
    notices: &'a [Remark],
    unchecked: &'a [Unchecked],
}

/// The part of the JSON that only `simulate all` has.
#[derive(Serialize)]
struct AllJson<'a> {
    outcome: Outcome,
    /// These two are the most that any event leaves.
    pending: usize,
    missing: usize,
    events: &'a [EventReport],
    assumptions: &'a [String],
}

type Simulation<R> = fn(Context<'_>, &Request, &mut dyn FnMut(Progress)) -> Result<R, Error>;

struct Command<'a> {
    args: &'a Args,
    request: Request,
    inputs: &'a Inputs,
    gaps: Gaps<'a>,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Exit> {
    let request = args.request()?;
    let (mut files, options) = (Files::on_disk("."), args.options());
    scope_files(&mut files, &options);
    if let Some(path) = &args.html {
        files.check_output(path)?;
    }
    let inputs = &Inputs::load(&files, &options, None)?;
    let gaps = Gaps::new(&inputs.unchecked, &inputs.errors);
    output::to_stderr(|out| write_remarks(&gaps.named_errors(), &inputs.notices, out))?;
    let command = Command { args, request, inputs, gaps };
    if args.is_all() { command.play_all(&files) } else { command.play_one() }
}

impl Command<'_> {
    fn play_one(&self) -> anyhow::Result<Exit> {
        let (title, mut report) = (self.args.title(), self.play(simulate)?);
        report.assumptions.splice(0..0, simulate::gaps(self.inputs));
        let workloads: Vec<_> = workload_reports(&report).iter().map(Workload::of).collect();
        self.write_page(|| page::render(&title, &report, &workloads))?;
        self.print(&report, &workloads, |out| text::write(&title, &report, &workloads, out))?;
        Ok(self.exit(report.outcome, &workloads))
    }

    fn play_all(&self, files: &Files) -> anyhow::Result<Exit> {
        let (title, mut report) = (self.args.title(), self.play(simulate_all)?);
        report.assumptions.splice(0..0, simulate::gaps(self.inputs));
        let workloads = Workload::of_rows(&report.workloads, files, self.inputs);
        self.write_page(|| all_page::render("Every event, by workload", &report, &workloads))?;
        let (events, assumptions) = (&report.events, &report.assumptions);
        let pending = events.iter().map(|event| event.pending).max().unwrap_or(0);
        let missing = events.iter().map(|event| event.missing).max().unwrap_or(0);
        let json = AllJson { outcome: report.outcome, pending, missing, events, assumptions };
        self.print(&json, &workloads, |out| all_text::write(&title, &report, &workloads, out))?;
        Ok(self.exit(report.outcome, &workloads))
    }

    fn play<R>(&self, simulation: Simulation<R>) -> anyhow::Result<R> {
        let style =
            ProgressStyle::with_template("{msg} [{bar:30}] {percent}%")?.progress_chars("=> ");
        let bar = ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear);
        let mut show = move |progress: Progress| {
            bar.set_length(progress.total);
            bar.set_position(progress.done);
            bar.set_message(if progress.is_seeking_remedy {
                "Trying changes"
            } else {
                "Simulating"
            });
        };
        let result = simulate::run(self.inputs, self.args.complete, move |context| {
            simulation(context, &self.request, &mut show)
        });
        if result.is_err() {
            // The workload that could not be found may be among these.
            output::to_stderr(|out| self.gaps.write(Listed::NotErrors, out))?;
        }
        result
    }

    fn write_page(&self, render: impl FnOnce() -> String) -> anyhow::Result<()> {
        let Some(path) = &self.args.html else { return Ok(()) };
        let written = atomic_file::write(path, render().as_bytes());
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    fn print(
        &self,
        report: &impl Serialize,
        workloads: &[Workload<'_>],
        pretty: impl Fn(&mut dyn Write) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        let Inputs { errors, notices, unchecked, .. } = self.inputs;
        let (event, target) = (&self.args.event_name(), self.args.target.as_deref());
        let json =
            Json { version: 1, event, target, report, workloads, errors, notices, unchecked };
        match self.args.format {
            Format::Pretty => output::to_stdout(|out| {
                pretty(out)?;
                if !unchecked.is_empty() {
                    writeln!(out)?;
                }
                self.gaps.write(Listed::NotErrors, out)
            })?,
            Format::Json => output::to_raw_stdout(|out| write_json(&json, out))?,
        }
        Ok(())
    }

    fn exit(&self, outcome: Outcome, workloads: &[Workload<'_>]) -> Exit {
        let fails_on_outage = self.args.fail_on == Some(FailOn::Outage);
        if !self.inputs.errors.is_empty() {
            Exit::Trouble
        } else if !outcome.passes() || fails_on_outage && workloads.iter().any(Workload::has_outage)
        {
            Exit::Findings
        } else {
            Exit::Clean
        }
    }
}
