//! Errors and notices: what is said about the input rather than about an object.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use seaworthy_document::yaml;
use seaworthy_policies::inert;
use serde::Serialize;

use super::{Location, Position};

/// An error or a notice about the input.
#[derive(Clone, Debug, Serialize)]
pub struct Remark {
    #[serde(flatten)]
    pub(crate) location: Location,
    pub(crate) message: String,
}

impl Remark {
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// It quotes users' text unescaped. The `Display` form is safe to print.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn of_yaml(file: &Arc<str>, error: yaml::Error) -> Self {
        Self::at(file.clone(), error.position, error.message)
    }

    pub(crate) fn general(message: impl Into<String>) -> Self {
        Self { location: Location::default(), message: message.into() }
    }

    pub(crate) fn about(file: Arc<str>, message: impl Into<String>) -> Self {
        Self::at(file, None, message)
    }

    pub(crate) fn at(
        file: Arc<str>,
        position: Option<Position>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            location: Location { file: Some(file), position, excerpt: None },
            message: message.into(),
        }
    }

    /// Sorts by place and drops repeats, such as one fault of a base seen through two overlays.
    pub(crate) fn sort_and_dedup(remarks: &mut Vec<Self>) {
        remarks.sort_by(|a, b| {
            (a.location.order(), &a.message).cmp(&(b.location.order(), &b.message))
        });
        remarks.dedup_by(|a, b| a.location.order() == b.location.order() && a.message == b.message);
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.location.file.is_some() {
            write!(f, "{}: ", inert(&self.location.to_string()))?;
        }
        f.write_str(&inert(&self.message))
    }
}

impl std::error::Error for Remark {}

/// Writes one line for each, errors last so that they are not scrolled away.
pub(crate) fn write_remarks(
    errors: &[Remark],
    notices: &[Remark],
    out: &mut dyn Write,
) -> io::Result<()> {
    const NOTICE: Style = AnsiColor::BrightBlue.on_default().bold();
    const ERROR: Style = AnsiColor::BrightRed.on_default().bold();
    for notice in notices {
        writeln!(out, "{NOTICE}notice{NOTICE:#}: {notice}")?;
    }
    for error in errors {
        writeln!(out, "{ERROR}error{ERROR:#}: {error}")?;
    }
    Ok(())
}
