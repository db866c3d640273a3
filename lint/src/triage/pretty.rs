//! The results as text for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use seaworthy_policies::diagnose::{Culprit, Flow};
use seaworthy_policies::{ObjectId, Severity, dotted, inert};

use super::live::Diagnosis;
use super::log::{CauseGroup, LogSummary};
use crate::report::counted;

const HEADING: Style = AnsiColor::Yellow.on_default().bold();
const LABEL: Style = AnsiColor::Cyan.on_default();
const LABEL_WIDTH: usize = 11;
/// Values up to this length share a line.
const SHORT_VALUE: usize = 60;

pub(crate) fn write(
    output: &mut dyn Write,
    log: &LogSummary,
    diagnosis: Option<&Diagnosis>,
) -> io::Result<()> {
    write_log(output, log)?;
    let Some(diagnosis) = diagnosis else { return Ok(()) };
    if log.unrecognised > 0 {
        writeln!(output)?;
    }
    write_diagnosis(output, diagnosis)
}

fn write_log(output: &mut dyn Write, log: &LogSummary) -> io::Result<()> {
    for group in &log.groups {
        write_group(output, group, log.lines > 1)?;
    }
    if log.groups.is_empty() && log.lines == 1 {
        return writeln!(output, "not recognised: this is none of the messages that triage knows");
    }
    if log.unrecognised > 0 {
        writeln!(
            output,
            "not recognised: {} of {}",
            log.unrecognised,
            counted(log.lines as usize, "line")
        )?;
    }
    Ok(())
}

fn write_group(output: &mut dyn Write, group: &CauseGroup, is_log: bool) -> io::Result<()> {
    let cause = group.cause;
    let count = if is_log {
        format!(" ({})", counted(group.count as usize, "line"))
    } else {
        String::new()
    };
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

fn write_diagnosis(output: &mut dyn Write, diagnosis: &Diagnosis) -> io::Result<()> {
    for (uid, object) in &diagnosis.uids {
        let name = object
            .as_ref()
            .map_or("no flow schema or priority level of this cluster".to_owned(), name_of);
        writeln!(output, "UID {} is {}", inert(uid), inert(&name))?;
    }
    if !diagnosis.uids.is_empty() {
        writeln!(output)?;
    }
    for (account, flows) in &diagnosis.accounts {
        writeln!(output, "{HEADING}ServiceAccount {}{HEADING:#}", inert(account))?;
        write_rows(output, "lands in", flows.iter().map(describe_flow))?;
        writeln!(output)?;
    }
    for culprit in &diagnosis.culprits {
        write_culprit(output, culprit)?;
    }
    let is_partial = !diagnosis.notices.is_empty() || !diagnosis.errors.is_empty();
    let caveat = if is_partial { " in what could be checked" } else { "" };
    match diagnosis.culprits.len() {
        0 => writeln!(output, "no culprits found{caveat}"),
        count => writeln!(output, "{} found{caveat}", counted(count, "culprit")),
    }
}

fn write_culprit(output: &mut dyn Write, culprit: &Culprit) -> io::Result<()> {
    let colour = match culprit.severity {
        Severity::Error => AnsiColor::BrightRed,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Note => AnsiColor::BrightBlue,
    };
    let style = colour.on_default().bold();
    writeln!(
        output,
        "{style}{}[{}]{style:#}: {}",
        culprit.severity,
        culprit.cause,
        inert(&culprit.message)
    )?;
    write_rows(output, "object", [name_of(&culprit.object)])?;
    write_rows(output, "field", (!culprit.pointer.is_empty()).then(|| dotted(&culprit.pointer)))?;
    write_rows(output, "evidence", &culprit.evidence)?;
    write_rows(output, "fix", &culprit.help)?;
    writeln!(output)
}

fn name_of(object: &ObjectId) -> String {
    match object.namespace() {
        "" => object.to_string(),
        namespace => format!("{} {namespace}/{}", object.kind(), object.name()),
    }
}

fn describe_flow(flow: &Flow) -> String {
    let Flow { schema, precedence, level, .. } = flow;
    let requests = flow.requests.as_deref().unwrap_or("everything that no earlier schema takes");
    if flow.is_dangling {
        format!(
            "not schema {schema} (precedence {precedence}), which is skipped: its level {level} \
             does not exist"
        )
    } else {
        format!("schema {schema} (precedence {precedence}), level {level}: {requests}")
    }
}

/// One row for each text, with the label beside the first.
fn write_rows(
    output: &mut dyn Write,
    mut label: &str,
    texts: impl IntoIterator<Item: AsRef<str>>,
) -> io::Result<()> {
    for text in texts {
        writeln!(output, "  {LABEL}{label:LABEL_WIDTH$}{LABEL:#} {}", inert(text.as_ref()))?;
        label = "";
    }
    Ok(())
}
