//! Sources of workloads that were not checked, and why.

use serde::Serialize;

use super::{Location, ObjectName};

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    /// It is in another repository or a registry.
    Remote,
    /// A chart's dependency is not there.
    Dependency,
    /// It needs values that are encrypted, absent or known only to a cluster.
    Values,
    /// It refers to a file or folder that is not there.
    MissingFile,
    /// It needs a program that is not there or not allowed, or that cannot work offline.
    Tool,
    /// An operator makes its pods, and we cannot see them.
    Kind,
}

/// Why something cannot be checked, before it is known where to report that.
#[derive(Clone, Debug)]
pub(crate) struct NotChecked {
    pub(crate) reason: Reason,
    pub(crate) message: String,
}

impl NotChecked {
    pub(crate) fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Unchecked {
    #[serde(flatten)]
    pub(crate) location: Location,
    /// The HelmRelease, Application or custom resource. A chart or overlay by itself has none.
    pub(crate) object: Option<ObjectName>,
    pub(crate) message: String,
    pub(crate) reason: Reason,
    /// Whether it is also an error when the user has chosen no policy.
    #[serde(skip)]
    pub(crate) fails_by_default: bool,
}
