//! Starts the parts, and stops them on a signal.

use std::num::NonZero;
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use axum::Router;
use clap::Parser;
use tokio::runtime::{Builder, Handle};

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::admission::Reviewer;
use crate::args::Args;
use crate::audit::Audit;
use crate::cache::Cache;
use crate::certs::{ManagedCertificates, Tls};
use crate::cluster::{self, Installation};
use crate::history::Recorder;
use crate::metrics::Metrics;
use crate::reload::Reloader;
use crate::serve::{GracefulShutdown, Limits, Probes, Server};
use crate::settings::Settings;
use crate::signals::{self, Stop};
use crate::{logging, self_check};

/// Most reviews are judged on these threads, so their number bounds the memory that this takes.
const MOST_WORKERS: usize = 4;

type Routes = fn(Arc<Reviewer>) -> Router;

pub(crate) fn main(routes: Routes) -> ExitCode {
    let args = Args::parse();
    logging::start();
    match run(&args, routes) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(error = format!("{error:#}"), "cannot start");
            ExitCode::from(2)
        }
    }
}

/// Lists, audits and reloads get a thread of their own, so that no review waits behind one.
fn run(args: &Args, routes: Routes) -> Result<()> {
    // This fails only if a provider is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let workers = thread::available_parallelism().map_or(1, NonZero::get).min(MOST_WORKERS);
    let serving = Builder::new_multi_thread().worker_threads(workers).enable_all().build()?;
    let background = Builder::new_current_thread().enable_all().build()?;
    let outcome = background.block_on(serve(args, routes, serving.handle()));
    serving.shutdown_background();
    background.shutdown_background();
    outcome
}

async fn serve(args: &Args, routes: Routes, serving: &Handle) -> Result<()> {
    let stop_signal = signals::listen()?;
    let metrics = Arc::new(Metrics::new());
    let tls = Tls::new(Arc::clone(&metrics));
    let (settings, reloaders) =
        Settings::load(args.config.as_deref(), args.profiles.as_deref(), &metrics)?;
    for reloader in reloaders.into_iter().chain(load_tls_files(args, &tls)?) {
        tokio::spawn(reloader.follow());
    }
    let reviewer = Arc::new(Reviewer {
        mode: args.mode,
        own_namespace: args.own_namespace.clone(),
        settings,
        cache: (!args.no_cluster).then(Arc::default),
        history: Arc::default(),
        metrics,
    });
    let stopping = CancellationToken::new();
    let audit = match &reviewer.cache {
        Some(cache) => join_cluster(args, &reviewer, cache, &tls, &stopping).await?,
        None => None,
    };
    let shutdown = listen(args, routes(Arc::clone(&reviewer)), &reviewer, tls, serving).await?;

    let stop = stop_signal.await;
    tracing::info!("stopping");
    stopping.cancel();
    if stop == Stop::Gracefully {
        shutdown.run().await;
    }
    if let Some(audit) = audit {
        audit.await?;
    }
    Ok(())
}

fn load_tls_files(args: &Args, tls: &Arc<Tls>) -> Result<Vec<Reloader>> {
    let clients = args.client_ca.as_deref().map(|authorities| tls.verify_clients(authorities));
    let pair = args.tls_cert.as_deref().zip(args.tls_key.as_deref());
    clients.into_iter().chain(pair.map(|(chain, key)| tls.serve_files(chain, key))).collect()
}

/// Starts all that talks to the API server. Returns the audit, which ends once `stopping` is set.
async fn join_cluster(
    args: &Args,
    reviewer: &Reviewer,
    cache: &Arc<Cache>,
    tls: &Arc<Tls>,
    stopping: &CancellationToken,
) -> Result<Option<JoinHandle<()>>> {
    let client = cluster::connect(args.kubeconfig.as_deref()).await?;
    let recorder = Recorder::new(&reviewer.history, cache, &reviewer.settings);
    cache.start(&client, &reviewer.settings, Arc::new(recorder));
    let Some(namespace) = args.own_namespace.clone() else {
        tracing::info!("without --own-namespace there is no audit and no self-check");
        return Ok(None);
    };
    let installation = Installation { client, namespace, name: args.name.clone() };
    if args.tls_cert.is_none() {
        tokio::spawn(ManagedCertificates::new(installation.clone(), Arc::clone(tls)).run());
    }
    tokio::spawn(self_check::run(installation.clone(), Arc::clone(&reviewer.metrics)));
    let audit = Audit {
        installation,
        cache: Arc::clone(cache),
        settings: reviewer.settings.clone(),
        metrics: Arc::clone(&reviewer.metrics),
    };
    Ok(Some(tokio::spawn(audit.run(stopping.clone()))))
}

/// Opens both ports on the serving threads. The port of the probes stays open until the process
/// ends, so that it can report the shutdown.
async fn listen(
    args: &Args,
    router: Router,
    reviewer: &Reviewer,
    tls: Arc<Tls>,
    serving: &Handle,
) -> Result<Arc<GracefulShutdown>> {
    let shutdown = Arc::<GracefulShutdown>::default();
    let reviews = Server {
        router,
        tls: Some(Arc::clone(&tls)),
        limits: Limits::REVIEWS,
        shutdown: Arc::clone(&shutdown),
        metrics: Arc::clone(&reviewer.metrics),
    };
    let probes = Probes {
        tls,
        cache: reviewer.cache.clone(),
        shutdown: Arc::clone(&shutdown),
        metrics: Arc::clone(&reviewer.metrics),
    };
    let probes = Server {
        router: probes.into_router(),
        tls: None,
        limits: Limits::PROBES,
        shutdown: Arc::default(),
        // A probe connection that times out is not a refused review, so this server counts into
        // metrics that nobody reads.
        metrics: Arc::new(Metrics::new()),
    };
    let reviews = serving.spawn(reviews.start(args.listen)).await??;
    let probes = serving.spawn(probes.start(args.metrics_listen)).await??;
    tracing::info!(%reviews, %probes, version = env!("CARGO_PKG_VERSION"), "listening");
    Ok(shutdown)
}
