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
mod stored;

pub use connection::Connection;
pub(crate) use read::Selection;
use seaworthy_policies::{Config, Kind};
pub(crate) use session::Session;
pub(crate) use siblings::without_repeats;
pub(crate) use snapshot::Snapshot;
pub(crate) use stored::Stored;

/// Reads every kind that a rule can use, from one namespace or from all. Definitions are large, so
/// each is read only when a custom resource needs it.
pub(crate) fn read(
    connection: &Connection,
    namespace: Option<&str>,
    config: &Config,
) -> anyhow::Result<(Snapshot, Stored)> {
    let wants = |kind| kind != Kind::CustomResourceDefinition;
    let session = Session::open(connection)?;
    let selection = Selection { namespace, tries_all: false, config, wants };
    let (snapshot, _) = session.read(&selection, |_, _| None::<()>)?;
    Ok((snapshot, Stored::new(session)))
}
