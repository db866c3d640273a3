//! GitHub Actions workflow commands, which become annotations on a pull request.

use std::io::{self, Write};

use seaworthy_policies::{Severity, inert};

use super::{Location, Position, Report, Unchecked};

/// GitHub shows only ten annotations of each level for a step. So unchecked sources share one for
/// each reason, unless there are at most this many.
const MOST_APART: usize = 2;
/// The runner cuts an annotation's message at 4,096 characters.
const MOST_LISTED_BYTES: usize = 3500;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let gaps = report.gaps();
    for error in gaps.other_errors() {
        command("error", &error.location, "input error", &inert(&error.message), out)?;
    }
    for group in gaps.groups() {
        if group.errors.len() > MOST_APART {
            write_together("error", "input error", &group.errors, out)?;
        } else {
            for entry in &group.errors {
                command("error", &entry.location, "input error", &inert(&entry.headline()), out)?;
            }
        }
        // As notices, these take none of the places that warnings need.
        write_together("notice", group.reason.id(), &group.others, out)?;
    }
    if let Some(remark) = report.no_workloads() {
        command("warning", &remark.location, "no workloads", &remark.message, out)?;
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

/// One annotation for entries that have the same reason.
fn write_together(
    level: &str,
    title: &str,
    entries: &[&Unchecked],
    out: &mut dyn Write,
) -> io::Result<()> {
    let reason = match entries {
        [] => return Ok(()),
        [only] => return command(level, &only.location, title, &inert(&only.description()), out),
        [first, ..] => first.reason,
    };
    let mut message =
        format!("Not checked: {}\nhelp: {}", reason.counted(entries.len()), reason.next_step());
    for (listed, entry) in entries.iter().enumerate() {
        if message.len() > MOST_LISTED_BYTES {
            message += &format!("\nand {} more, which the log lists", entries.len() - listed);
            break;
        }
        message += &format!("\n{}", inert(&entry.placed(&entry.headline())));
    }
    command(level, &Location::default(), title, &message, out)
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
