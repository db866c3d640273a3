//! GitHub Actions workflow commands, which become annotations on a pull request.

use std::io::{self, Write};

use seaworthy_policies::{Severity, inert};

use super::{Location, Position, Report};

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for error in &report.errors {
        command("error", &error.location, "input error", &inert(&error.message), out)?;
    }
    for finding in &report.findings {
        let level = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        command(
            level,
            &finding.field.location,
            finding.rule.id(),
            &finding.lines().join("\n"),
            out,
        )?;
    }
    Ok(())
}

fn command(
    level: &str,
    location: &Location,
    title: &str,
    message: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    write!(out, "::{level} ")?;
    if let Some(file) = &location.file {
        write!(out, "file={},", inert(&property(file)))?;
    }
    if let Some(Position { line, column }) = location.position {
        write!(out, "line={line},col={column},")?;
    }
    writeln!(out, "title={}::{}", property(title), data(message))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
