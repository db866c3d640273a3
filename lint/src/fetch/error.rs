//! Why a source could not be pulled.

use std::io;

use crate::report::Reason;

#[derive(Debug, thiserror::Error)]
pub(super) enum PullError {
    #[error("{0} is not on PATH")]
    Missing(String),
    /// The source may be sound, but the program has no way to get it.
    #[error("{0}")]
    Unsupported(&'static str),
    /// The manifest's text is nothing that may be passed to a program.
    #[error("{0}")]
    Invalid(&'static str),
    #[error("it was stopped after {0} s; render.timeoutSeconds in seaworthy.yaml sets this limit")]
    TimedOut(u64),
    #[error("it is over the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("it is over the limit of {0} files")]
    TooManyFiles(u64),
    /// This can be a program's own message, with secrets in it.
    #[error("{0}")]
    Failed(String),
    #[error("cannot store it: {0}")]
    Io(#[from] io::Error),
}

impl PullError {
    pub(super) fn reason(&self) -> Reason {
        match self {
            Self::Missing(_) | Self::Unsupported(_) => Reason::Tool,
            _ => Reason::Remote,
        }
    }
}
