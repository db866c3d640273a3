//! GitHub Actions workflow commands, which become annotations on a pull request.

use std::io::{self, Write};

use seaworthy_policies::{Severity, inert};

use super::{Place, Position, Report};

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for error in &report.errors {
        command("error", &error.place, "input error", &inert(&error.message), out)?;
    }
    report.findings.iter().try_for_each(|entry| {
        let level = match entry.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        command(level, &entry.field.place, entry.rule.id(), &entry.lines().join("\n"), out)
    })
}

fn command(
    level: &str,
    place: &Place,
    title: &str,
    message: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    write!(out, "::{level} ")?;
    if let Some(file) = &place.file {
        write!(out, "file={},", inert(&property(file)))?;
    }
    if let Some(Position { line, column }) = place.position {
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
