//! The answer, for a person at a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::log::{Group, Reading};
use crate::terminal::inert;

const HEADING: Style = AnsiColor::Yellow.on_default().bold();
const LABEL: Style = AnsiColor::Cyan.on_default();
const LABEL_WIDTH: usize = 11;
/// Values up to this length share a line.
const SHORT_VALUE: usize = 60;

pub(super) fn write(output: &mut impl Write, reading: &Reading) -> io::Result<()> {
    for group in &reading.groups {
        write_group(output, group, reading.lines > 1)?;
    }
    if reading.groups.is_empty() && reading.lines == 1 {
        return writeln!(output, "not recognised: this is none of the messages that triage knows");
    }
    if reading.unrecognised > 0 {
        writeln!(
            output,
            "not recognised: {} of {}",
            reading.unrecognised,
            counted(reading.lines, "line")
        )?;
        let examples = reading
            .unrecognised_examples
            .iter()
            .map(|(number, text)| format!("line {number}: {text}"));
        write_rows(output, "such as", examples)?;
    }
    Ok(())
}

fn write_group(output: &mut impl Write, group: &Group, is_log: bool) -> io::Result<()> {
    let cause = group.cause;
    let count = if is_log { format!(" ({})", counted(group.count, "line")) } else { String::new() };
    writeln!(output, "{HEADING}{}{HEADING:#}: {}{count}", cause.id, cause.title)?;
    write_rows(
        output,
        "first seen",
        is_log.then(|| format!("line {}: {}", group.first_line, group.example)),
    )?;
    write_rows(output, "sent by", [cause.sender])?;
    write_rows(output, "meaning", [cause.meaning])?;
    for detail in group.details.iter().filter(|detail| !detail.values.is_empty()) {
        let values =
            detail.values.iter().map(String::as_str).chain(detail.has_more.then_some("and more"));
        if detail.values.iter().all(|value| value.len() <= SHORT_VALUE && !value.contains(':')) {
            write_rows(output, detail.label, [values.collect::<Vec<_>>().join(", ")])?;
        } else {
            write_rows(output, detail.label, values)?;
        }
    }
    write_rows(output, "check", cause.check)?;
    write_rows(output, "fix", cause.fix)?;
    write_rows(output, "lint rules", (!cause.rules.is_empty()).then(|| cause.rules.join(", ")))?;
    writeln!(output)
}

/// One row for each text, with the label beside the first.
fn write_rows(
    output: &mut impl Write,
    mut label: &str,
    texts: impl IntoIterator<Item: AsRef<str>>,
) -> io::Result<()> {
    for text in texts {
        writeln!(output, "  {LABEL}{label:LABEL_WIDTH$}{LABEL:#} {}", inert(text.as_ref()))?;
        label = "";
    }
    Ok(())
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
