//! The `simulate` command.

mod args;
mod page;
mod text;
mod wording;

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::{Context as _, anyhow, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use seaworthy_policies::simulate::{Error, Progress, Report, Request, simulate};
use seaworthy_policies::{Context, Kind, Object, View};
use serde::Serialize;

pub(crate) use self::args::Args;
use self::args::Format;
use crate::exit::Exit;
use crate::input::{self, Inputs, Loaded, Scope};
use crate::report::{Remark, counted, write_remarks};
use crate::{atomic_file, output};

/// Without any of these, a rehearsal on a live cluster could pass for the wrong reason.
const NEEDED: [Kind; 8] = [
    Kind::Node,
    Kind::Pod,
    Kind::PodDisruptionBudget,
    Kind::Deployment,
    Kind::ReplicaSet,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::Job,
];

#[derive(Serialize)]
struct Json<'a> {
    version: u32,
    event: &'a str,
    target: Option<&'a str>,
    #[serde(flatten)]
    report: &'a Report,
    errors: &'a [Remark],
    notices: &'a [Remark],
}

pub(crate) fn run(args: &Args) -> anyhow::Result<Exit> {
    let request = args.request()?;
    let paths = input::Request { paths: &args.files, with: &[], whole_cluster: true };
    let inputs = input::load(&args.input, &paths)?;
    let loaded = inputs.read();
    output::to_stderr(|out| write_remarks(&loaded.errors, &loaded.notices, out))?;
    let index = inputs.index(&loaded, &together(&inputs, &loaded));
    let mut report = rehearse(inputs.context(&index), &request)?;
    if !loaded.errors.is_empty() {
        let errors = counted(loaded.errors.len(), "error");
        report.assumptions.insert(
            0,
            format!("The input has {errors}, so the answer may rest on only part of it."),
        );
    }
    let title = args.title();
    if let Some(path) = &args.html {
        let written = atomic_file::write(path, page::render(&title, &report).as_bytes());
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    match args.format {
        Format::Pretty => output::to_stdout(|out| text::write(&title, &report, out))?,
        Format::Json => output::to_raw_stdout(|out| write_json(args, &report, &loaded, out))?,
    }
    Ok(match report.outcome {
        _ if !loaded.errors.is_empty() => Exit::Trouble,
        outcome if outcome.passes() => Exit::Clean,
        _ => Exit::Findings,
    })
}

/// Files, charts and overlays all go to one cluster. Each object is placed under its source's name
/// as the user knows it, since the report quotes that.
fn together(inputs: &Inputs, loaded: &Loaded) -> Scope {
    let named = |object: &Arc<Object>| {
        let Some(origin) = loaded.origin(object) else { return Arc::clone(object) };
        let mut named = Object::clone(object);
        named.set_origin(inputs.texts[origin.text].file.name.clone(), object.tag());
        Arc::new(named)
    };
    let objects = loaded.scopes.iter().flat_map(|scope| &scope.objects);
    Scope { name: None, objects: objects.map(named).collect() }
}

fn rehearse(context: Context<'_>, request: &Request) -> anyhow::Result<Report> {
    if let Some(kind) = NEEDED.iter().find(|kind| context.views.of(**kind) == View::Absent) {
        bail!("a simulation needs every {kind:?} in the cluster, and they could not be listed");
    }
    let style = ProgressStyle::with_template("{msg} [{bar:30}] {percent}%")?.progress_chars("=> ");
    let bar = ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear);
    let mut show = |progress: Progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
        bar.set_message(if progress.is_seeking_remedy { "Trying changes" } else { "Simulating" });
    };
    simulate(context, request, &mut show).map_err(|error| match error {
        Error::NoNodes => anyhow!(
            "{error}; choose from --nodes FILE (the output of `kubectl get nodes -o yaml`), \
             --zones N --nodes-per-zone N, --cluster, or Node objects with a status.allocatable \
             in the input"
        ),
        error => error.into(),
    })
}

fn write_json(
    args: &Args,
    report: &Report,
    loaded: &Loaded,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (event, target) = (&args.event_name(), args.target.as_deref());
    let json = Json {
        version: 1,
        event,
        target,
        report,
        errors: &loaded.errors,
        notices: &loaded.notices,
    };
    serde_json::to_writer_pretty(&mut *out, &json)?;
    writeln!(out)
}
