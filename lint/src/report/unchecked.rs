//! Sources of workloads, and expressions, that were not checked, and why.

use serde::Serialize;

use super::{Location, ObjectName, counted};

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
    /// A policy or a CRD's rule needs what only a server knows. To programs it is one of `Values`.
    #[serde(rename = "values")]
    Expression,
}

impl Reason {
    /// Stands where a finding has its rule's id.
    pub(super) fn id(self) -> &'static str {
        match self {
            Self::Remote => "unchecked-remote",
            Self::Dependency => "unchecked-dependency",
            Self::Values | Self::Expression => "unchecked-values",
            Self::MissingFile => "unchecked-missing-file",
            Self::Tool => "unchecked-tool",
            Self::Kind => "unchecked-kind",
        }
    }

    /// Such as "2 remote sources".
    pub(super) fn counted(self, count: usize) -> String {
        let (noun, rest) = match self {
            Self::Remote => ("remote source", ""),
            Self::Dependency => ("chart", " with a missing dependency"),
            Self::Values => ("source", " with unknown values"),
            Self::MissingFile => ("source", " with a missing file"),
            Self::Tool => ("source", " that cannot be rendered here"),
            Self::Kind => ("custom resource", " whose pods are not in view"),
            Self::Expression => ("expression", " that cannot be evaluated here"),
        };
        counted(count, noun) + rest
    }

    pub(super) fn next_step(self) -> &'static str {
        match self {
            Self::Remote => {
                "pass --fetch, or name a local copy under render.sources in seaworthy.yaml"
            }
            Self::Dependency => "run `helm dependency build` on the chart, or pass --fetch",
            Self::Values => {
                "give the values with --values, or under render.charts or environments in seaworthy.yaml"
            }
            Self::MissingFile => "add the file, or correct the path that refers to it",
            Self::Tool => {
                "install or allow the program, or render it yourself and pipe that to `seaworthy lint -`"
            }
            Self::Kind => {
                "check the running pods with --cluster, or map a kind that has a pod template under \
                 workloads in seaworthy.yaml"
            }
            Self::Expression => {
                "give what it reads with --with or --cluster, or ask with `kubectl apply --dry-run=server`"
            }
        }
    }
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
    /// The HelmRelease, Application, policy or custom resource. A chart or overlay by itself has none.
    pub(crate) object: Option<ObjectName>,
    pub(crate) message: String,
    pub(crate) reason: Reason,
    /// Whether it is also an error when the user has chosen no policy.
    #[serde(skip)]
    pub(crate) fails_by_default: bool,
}

impl Unchecked {
    /// The message with the object, for formats that have no field for it.
    pub(crate) fn headline(&self) -> String {
        match self.object.as_ref().map(ObjectName::to_string) {
            Some(object) if !self.message.starts_with(&object) => {
                format!("{object}: {}", self.message)
            }
            _ => self.message.clone(),
        }
    }

    /// The headline and the next step, for formats that show each entry by itself.
    pub(super) fn description(&self) -> String {
        format!("not checked: {}; {}", self.headline(), self.reason.next_step())
    }

    /// `text` after the entry's place, if it has one.
    pub(super) fn placed(&self, text: &str) -> String {
        match self.location.file {
            Some(_) => format!("{}: {text}", self.location),
            None => text.to_owned(),
        }
    }
}
