//! Errors and notices: what is said about the input rather than about an object.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use seaworthy_policies::inert;
use serde::Serialize;

use super::{Place, Position};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Remark {
    #[serde(flatten)]
    pub(crate) place: Place,
    pub(crate) message: String,
}

impl Remark {
    pub(crate) fn general(message: impl Into<String>) -> Self {
        Self { place: Place::default(), message: message.into() }
    }

    pub(crate) fn about(file: Arc<str>, message: impl Into<String>) -> Self {
        Self::at(file, None, message)
    }

    pub(crate) fn at(
        file: Arc<str>,
        position: Option<Position>,
        message: impl Into<String>,
    ) -> Self {
        Self { place: Place { file: Some(file), position, excerpt: None }, message: message.into() }
    }

    /// Sorts by place and drops repeats, such as one fault of a base seen through two overlays.
    pub(crate) fn tidy(remarks: &mut Vec<Self>) {
        remarks.sort_by(|a, b| (a.place.order(), &a.message).cmp(&(b.place.order(), &b.message)));
        remarks.dedup_by(|a, b| a.place.order() == b.place.order() && a.message == b.message);
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.place.file.is_some() {
            write!(f, "{}: ", inert(&self.place.to_string()))?;
        }
        f.write_str(&inert(&self.message))
    }
}

/// Writes one line for each, errors last so that they are not scrolled away.
pub(crate) fn write_remarks(
    errors: &[Remark],
    notices: &[Remark],
    out: &mut dyn Write,
) -> io::Result<()> {
    const NOTICE: Style = AnsiColor::BrightBlue.on_default().bold();
    const ERROR: Style = AnsiColor::BrightRed.on_default().bold();
    notices.iter().try_for_each(|notice| writeln!(out, "{NOTICE}notice{NOTICE:#}: {notice}"))?;
    errors.iter().try_for_each(|error| writeln!(out, "{ERROR}error{ERROR:#}: {error}"))
}
