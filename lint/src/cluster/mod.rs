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

/// How to reach a cluster. The default is what kubectl would use.
#[derive(Clone, Debug, Default)]
pub(crate) struct Connection {
    pub(crate) kubeconfig: Option<PathBuf>,
    pub(crate) context: Option<String>,
    /// How long to wait for each answer.
    pub(crate) request_timeout: Option<Duration>,
}

/// Reads every kind that a rule can use, from one namespace or from all.
pub(crate) fn read(
    connection: &Connection,
    namespace: Option<&str>,
    config: &Config,
) -> anyhow::Result<Snapshot> {
    let selection = Selection { namespace, tries_all: false, config, wants: |_| true };
    let (snapshot, _) = Session::open(connection)?.read(&selection, |_, _| None::<()>)?;
    Ok(snapshot)
}
