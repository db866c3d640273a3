//! Tells input that only lacks something from input that is broken, by the renderer's message.

use std::sync::Arc;

use super::RenderError;
use super::process::{NO_NETWORK_MESSAGE, ProcessError};
use crate::report::{NotChecked, Reason, Remark};

pub(super) const NO_SUCH_FILE: &str = ": no such file or directory";

/// The first row that has a phrase of the message decides.
type Phrases = [(Reason, &'static [&'static str])];

const HELM: &Phrases = &[
    (Reason::Remote, &[NO_NETWORK_MESSAGE, "socket: permission denied"]),
    (Reason::Dependency, &["missing in charts/ directory"]),
    (
        Reason::Values,
        &[
            // Both `required` and `fail` give this.
            "execution error at (",
            "don't meet the specifications of the schema",
            "chart requires kubeVersion",
            // A template has used a value that nobody set.
            "nil pointer",
            "untyped nil",
            "invalid value; expected",
            "got interface {}",
            "interface {} is nil",
            "on zero Value",
        ],
    ),
];

const KUSTOMIZE: &Phrases = &[
    (Reason::Remote, &[NO_NETWORK_MESSAGE, "failed to run '", "timeout running '"]),
    // When a download fails, Kustomize tries its URL as a path.
    (Reason::Remote, &["/http:/", "/https:/"]),
    // Older versions lack the flags for Helm, or cannot drive Helm 4.
    (Reason::Tool, &["unknown flag", "unknown shorthand flag", "requires helm V3"]),
    (Reason::Tool, &["external plugin", "must specify --enable-helm", "is not in or below"]),
    (
        Reason::MissingFile,
        &[NO_SUCH_FILE, " : lstat ", "unable to find one of 'kustomization.yaml'"],
    ),
];

/// Why a renderer gave no text, before it is known where to report that.
#[derive(Clone, Debug)]
pub(super) struct Failure {
    /// `None` if the input is broken.
    pub(super) reason: Option<Reason>,
    pub(super) message: String,
}

impl Failure {
    pub(super) fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason: Some(reason), message: message.into() }
    }

    pub(super) fn broken(message: impl Into<String>) -> Self {
        Self { reason: None, message: message.into() }
    }

    /// `classify` is asked only if the program itself refused.
    pub(super) fn of_process(
        program: &str,
        error: &ProcessError,
        classify: impl Fn(&str) -> Option<Reason>,
    ) -> Self {
        let reason = match error {
            ProcessError::Failed(message) => classify(message),
            ProcessError::TooLarge(_) => None,
            _ => Some(Reason::Tool),
        };
        Self { reason, message: format!("{program} failed: {error}") }
    }

    /// The message comes after `outcome`, such as "not built".
    pub(super) fn about(self, file: Arc<str>, outcome: &str) -> RenderError {
        let error = Remark::about(file, format!("{outcome}: {}", self.message));
        RenderError { errors: vec![error], reason: self.reason, fails_by_default: true }
    }
}

impl From<NotChecked> for Failure {
    fn from(cause: NotChecked) -> Self {
        Self::new(cause.reason, cause.message)
    }
}

pub(super) fn helm_reason(message: &str) -> Option<Reason> {
    find(HELM, message)
}

/// Kustomize passes on the message of the Helm that inflates a chart.
pub(super) fn kustomize_reason(message: &str) -> Option<Reason> {
    helm_reason(message).or_else(|| find(KUSTOMIZE, message))
}

/// Whether Helm refused the chart or its values, rather than ran out of something.
pub(super) fn is_helm_refusal(message: &str) -> bool {
    let is_in_template = message.contains("parse error") || message.contains("executing \"");
    // A schema that could not be downloaded is reported like one that is not met.
    let is_download = message.contains("failing loading") || message.contains("HTTP request");
    !is_download && (is_in_template || helm_reason(message) == Some(Reason::Values))
}

fn find(table: &Phrases, message: &str) -> Option<Reason> {
    let row = table.iter().find(|(_, phrases)| phrases.iter().any(|part| message.contains(part)));
    row.map(|(reason, _)| *reason)
}
