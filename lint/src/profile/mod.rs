//! The `profile` command: startup peaks and steady use, measured from Prometheus.

mod args;
mod burst;
mod history;
mod output;
mod prometheus;
mod summary;
mod window;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

pub(crate) use self::args::Args;
use self::args::Phases;
use self::history::Reader;
use self::prometheus::Client;
use self::summary::Summary;
use self::window::Window;
use crate::atomic_file;
use crate::exit::Exit;
use crate::output::{to_raw_stdout, to_stderr};
use crate::report::counted;

/// A container that was last seen this many seconds before the others no longer runs.
const GONE_AFTER: f64 = 900.0;

/// The result of one run.
struct Survey {
    window: Window,
    phases: Phases,
    /// In order of namespace, workload and container.
    containers: Vec<Summary>,
    /// What could not be measured, and why.
    notices: Vec<String>,
}

pub(crate) fn run(args: &Args) -> Result<Exit> {
    for path in args.output.iter().chain(&args.html) {
        check_destination(path)?;
    }
    let client = Client::new(&args.access)?;
    // Each thread has one query in flight at most.
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(args.access.concurrency.into()).build()?;
    let survey = threads.install(|| survey(&client, args))?;

    let save = |path: &Path, text: String| {
        atomic_file::write(path, text.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))
    };
    if let Some(path) = &args.html {
        save(path, output::page(&survey))?;
    }
    if let Some(path) = &args.output {
        save(path, output::profiles_file(&survey.containers))?;
    }
    to_raw_stdout(|out| out.write_all(output::table(&survey).as_bytes()))?;
    to_stderr(|out| {
        for notice in &survey.notices {
            writeln!(out, "notice: {}", seaworthy_policies::inert(notice))?;
        }
        let containers = counted(survey.containers.len(), "container");
        writeln!(out, "Profiled {containers} with {} queries.", client.queries())
    })?;
    Ok(Exit::Clean)
}

/// Refuses a mistyped path before minutes of queries instead of after them.
fn check_destination(path: &Path) -> Result<()> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    ensure!(
        folder.is_dir(),
        "cannot write {}: there is no folder {}",
        path.display(),
        folder.display()
    );
    ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
    Ok(())
}

fn survey(client: &Client, args: &Args) -> Result<Survey> {
    let (window, phases) = (args.window(), args.phases()?);
    let reader = Reader::new(client, &args.matchers, window, phases)?;
    let namespaces =
        if args.namespaces.is_empty() { reader.namespaces()? } else { args.namespaces.clone() };
    let namespaces = Vec::from_iter(BTreeSet::from_iter(namespaces));

    let progress = ProgressBar::new((namespaces.len() * reader.steps_per_namespace()) as u64)
        .with_style(ProgressStyle::with_template(
            "Reading history {wide_bar} {percent}%, {eta} left",
        )?)
        .with_finish(ProgressFinish::AndClear);
    progress.tick();
    let by_namespace = namespaces.par_iter().map(|namespace| {
        let containers = reader.read(namespace, &|| progress.inc(1));
        let containers =
            containers.with_context(|| format!("cannot read namespace {namespace}"))?;
        Ok(summary::summarise(namespace, containers, phases))
    });
    let by_namespace: Vec<Vec<Summary>> = by_namespace.collect::<Result<_>>()?;

    let mut notices = reader.missing_metrics();
    notices.extend(client.warnings().iter().map(|warning| format!("the server warned: {warning}")));
    let empty = namespaces
        .iter()
        .zip(&by_namespace)
        .filter(|(name, found)| found.is_empty() && args.namespaces.contains(name));
    notices.extend(empty.map(|(name, _)| format!("no container ran in namespace {name}.")));

    let mut containers: Vec<Summary> = by_namespace.into_iter().flatten().collect();
    ensure!(
        !containers.is_empty(),
        "{} has no container for this period, --namespace and --match",
        client.address()
    );
    let latest = containers.iter().map(|container| container.last_seen).fold(0.0, f64::max);
    for gone in containers.iter_mut().filter(|container| container.last_seen < latest - GONE_AFTER)
    {
        gone.replicas = 0;
    }
    Ok(Survey { window, phases, containers, notices })
}
