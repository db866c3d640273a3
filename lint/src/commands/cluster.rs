//! The flags that choose a live cluster.

use std::path::PathBuf;
use std::time::Duration;

use crate::cluster::Connection;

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

impl ClusterArgs {
    /// `None` without `--cluster`.
    pub(crate) fn connection(&self) -> Option<Connection> {
        self.cluster.then(|| Connection {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
            request_timeout: self.request_timeout,
        })
    }
}

/// As in kubectl, a bare number is seconds and zero is no limit.
fn parse_timeout(text: &str) -> Result<Duration, humantime::DurationError> {
    let timeout =
        text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))?;
    Ok(if timeout.is_zero() { Duration::MAX } else { timeout })
}
