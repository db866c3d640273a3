//! Which cluster to read.

use std::path::PathBuf;
use std::time::Duration;

/// How to reach a cluster. The default is what kubectl would use.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Connection {
    /// A kubeconfig to use instead of `$KUBECONFIG` or `~/.kube/config`.
    pub kubeconfig: Option<PathBuf>,
    /// A context of the kubeconfig to use instead of its current one.
    pub context: Option<String>,
    /// How long to wait for each answer. By default it is 8 seconds for the first, then a minute.
    pub request_timeout: Option<Duration>,
}
