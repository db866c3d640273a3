//! Reads a live cluster into the model. Only GET requests are sent, and only when a caller asks for
//! a cluster.

mod connection;
mod discovery;
mod error;
mod kubeconfig;
mod list;
mod read;
mod session;
mod siblings;
mod snapshot;

pub use connection::Connection;
pub(crate) use read::Selection;
use seaworthy_policies::Config;
pub(crate) use session::Session;
pub(crate) use siblings::without_repeats;
pub(crate) use snapshot::Snapshot;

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
