//! Reads a live cluster into the model. Only GET requests are sent, and only when `--cluster` is given.

mod discovery;
mod failure;
mod kubeconfig;
mod list;
mod session;
mod siblings;
mod snapshot;

use std::path::PathBuf;
use std::time::Duration;

use seaworthy_policies::Config;
pub(crate) use session::Session;
pub(crate) use siblings::without_repeats;
pub(crate) use snapshot::{Selection, Snapshot};

#[derive(Debug, clap::Args)]
pub(crate) struct ClusterArgs {
    /// Read the live cluster that kubectl would use; nothing is changed
    #[arg(long)]
    pub(crate) cluster: bool,

    /// The kubeconfig to use instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE", requires = "cluster")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig context to use instead of the current one
    #[arg(long, value_name = "NAME", requires = "cluster")]
    context: Option<String>,

    /// How long to wait for each answer [default: 8s for the first, then 1m]
    #[arg(long, value_name = "DURATION", requires = "cluster", value_parser = parse_timeout)]
    request_timeout: Option<Duration>,
}

/// As in kubectl, a bare number is seconds and zero is no limit.
fn parse_timeout(text: &str) -> Result<Duration, humantime::DurationError> {
    let timeout =
        text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))?;
    Ok(if timeout.is_zero() { Duration::MAX } else { timeout })
}

/// Reads every kind that a rule can use, from one namespace or from all.
pub(crate) fn read(
    args: &ClusterArgs,
    namespace: Option<&str>,
    config: &Config,
) -> anyhow::Result<Snapshot> {
    let selection = Selection { namespace, tries_all: false, config, wants: |_| true };
    let (snapshot, _) = Session::open(args)?.read(&selection, |_, _| None::<()>)?;
    Ok(snapshot)
}
