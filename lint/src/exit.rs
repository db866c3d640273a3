//! The exit codes that scripts rely on.

use std::process::ExitCode;

/// How a command ended. The greater wins when several apply.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Exit {
    Clean = 0,
    Findings = 1,
    /// Something could not be read or run.
    Trouble = 2,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
