//! Why a file or a document could not be read.

use std::fmt;

use super::Position;

/// A cause and, where it has one, its place. The caller knows the file's name.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    pub message: String,
    pub position: Option<Position>,
    /// Reading stopped at a limit of size or nesting, so the text may well be sound.
    pub is_past_limit: bool,
}

impl Error {
    pub fn line(&self) -> Option<usize> {
        self.position.map(|position| position.line)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line() {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

/// An error at a byte offset, before lines are counted.
#[derive(Debug, Clone)]
pub(super) struct ErrorAt {
    pub(super) offset: usize,
    pub(super) message: String,
    is_past_limit: bool,
}

impl ErrorAt {
    pub(super) fn new(offset: usize, message: impl ToString) -> Self {
        Self { offset, message: message.to_string(), is_past_limit: false }
    }

    pub(super) fn past_limit(offset: usize, message: impl ToString) -> Self {
        Self { is_past_limit: true, ..Self::new(offset, message) }
    }

    pub(super) fn at(self, position: Position) -> Error {
        Error { message: self.message, position: Some(position), is_past_limit: self.is_past_limit }
    }
}
