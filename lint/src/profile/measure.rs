//! One run: reads every namespace's history, and summarises each container.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::history::HistoryReader;
use super::phases::Phases;
use super::prometheus::{Matcher, PrometheusClient, ServerOptions};
use super::summary::{self, ContainerSummary};
use super::window::Window;

/// A container that was last seen this many seconds before the others no longer runs.
const GONE_AFTER: f64 = 900.0;

/// What to measure, and where.
pub(crate) struct ProfileOptions {
    pub(crate) server: ServerOptions,
    /// The history to read.
    pub(crate) window: Window,
    pub(crate) phases: Phases,
    /// When this is empty, every namespace is read.
    pub(crate) namespaces: Vec<String>,
    /// These are added to every query.
    pub(crate) matchers: Vec<Matcher>,
}

/// How far a run has come. Steps are reported from several threads.
pub(crate) enum ReadProgress {
    Started { steps: usize },
    StepDone,
}

/// The result of one run.
pub(crate) struct Measurements {
    pub(super) window: Window,
    pub(super) phases: Phases,
    /// In order of namespace, workload and container.
    pub(super) containers: Vec<ContainerSummary>,
    /// What could not be measured, and why.
    pub(crate) notices: Vec<String>,
    /// How many requests were sent, retries included.
    pub(crate) queries: usize,
}

impl Measurements {
    pub(crate) fn container_count(&self) -> usize {
        self.containers.len()
    }
}

/// Fails if the server cannot be read, or has no container at all for these options.
pub(crate) fn measure(
    options: &ProfileOptions,
    report: &(dyn Fn(ReadProgress) + Sync),
) -> Result<Measurements> {
    let client = PrometheusClient::new(&options.server)?;
    // A thread sends one query at a time, so the size of the pool limits the load on the server.
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(options.server.concurrency.into()).build()?;
    threads.install(|| read_all(&client, options, report))
}

fn read_all(
    client: &PrometheusClient,
    options: &ProfileOptions,
    report: &(dyn Fn(ReadProgress) + Sync),
) -> Result<Measurements> {
    let ProfileOptions { window, phases, .. } = *options;
    let reader = HistoryReader::new(client, &options.matchers, window, phases)?;
    let namespaces = if options.namespaces.is_empty() {
        reader.namespaces()?
    } else {
        options.namespaces.clone()
    };
    let namespaces = Vec::from_iter(BTreeSet::from_iter(namespaces));

    report(ReadProgress::Started { steps: namespaces.len() * reader.steps_per_namespace() });
    let by_namespace = namespaces.par_iter().map(|namespace| {
        let containers = reader
            .read(namespace, &|| report(ReadProgress::StepDone))
            .with_context(|| format!("cannot read namespace {namespace}"))?;
        Ok(summary::summarise(namespace, containers, phases))
    });
    let by_namespace: Vec<Vec<ContainerSummary>> = by_namespace.collect::<Result<_>>()?;

    let mut notices = reader.missing_metrics();
    for warning in client.warnings() {
        notices.push(format!("the server warned: {warning}"));
    }
    for (name, found) in namespaces.iter().zip(&by_namespace) {
        if found.is_empty() && options.namespaces.contains(name) {
            notices.push(format!("no container ran in namespace {name}."));
        }
    }

    let mut containers: Vec<ContainerSummary> = by_namespace.into_iter().flatten().collect();
    ensure!(
        !containers.is_empty(),
        "{} has no container for this period, --namespace and --match",
        client.address()
    );
    let latest = containers.iter().map(|container| container.last_seen).fold(0.0, f64::max);
    for container in &mut containers {
        if container.last_seen < latest - GONE_AFTER {
            container.replicas = 0;
        }
    }
    Ok(Measurements { window, phases, containers, notices, queries: client.queries() })
}
