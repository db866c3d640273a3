//! GitHub Actions workflow commands, which become annotations on a pull request.

use std::cmp::Reverse;
use std::io::{self, Write};

use seaworthy_policies::{Severity, inert};

use super::{Location, Position, Remark, Report, Unchecked, counted};

/// GitHub shows only this many annotations of each level for a step, and the rest only in the log.
const MOST_SHOWN: usize = 10;
/// Unchecked sources share one annotation for each reason, unless there are at most this many.
const MOST_APART: usize = 2;
/// The runner cuts an annotation's message at 4,096 characters.
const MOST_LISTED_BYTES: usize = 3500;

struct Annotation {
    severity: Severity,
    location: Location,
    title: &'static str,
    message: String,
}

impl Annotation {
    fn new(severity: Severity, location: &Location, title: &'static str, message: &str) -> Self {
        Self { severity, location: location.clone(), title, message: message.to_owned() }
    }
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut all = about_input(report);
    for finding in &report.findings {
        let (location, message) = (&finding.field.location, finding.lines().join("\n"));
        all.push(Annotation::new(finding.severity, location, finding.rule.id(), &message));
    }
    all.sort_by_key(|annotation| Reverse(annotation.severity));
    // As the first notice this is always shown, and takes no place from an error or a warning.
    if let Some(notice) = overflow(&all) {
        let first = all.partition_point(|annotation| annotation.severity > Severity::Note);
        all.insert(first, notice);
    }
    all.iter().try_for_each(|annotation| command(annotation, out))
}

fn about_input(report: &Report) -> Vec<Annotation> {
    const TITLE: &str = "input error";
    let error =
        |location, text: &str| Annotation::new(Severity::Error, location, TITLE, &inert(text));
    let gaps = report.gaps();
    let mut all = Vec::new();
    all.extend(gaps.other_errors().iter().map(|it| error(&it.location, &it.message)));
    for group in gaps.groups() {
        if group.errors.len() > MOST_APART {
            all.extend(together(Severity::Error, TITLE, &group.errors));
        } else {
            all.extend(group.errors.iter().map(|entry| error(&entry.location, &entry.headline())));
        }
        // As notices, these take none of the places that warnings need.
        all.extend(together(Severity::Note, group.reason.id(), &group.others));
    }
    if let Some(Remark { location, message }) = report.no_workloads() {
        all.push(Annotation::new(Severity::Warning, &location, "no workloads", &message));
    }
    all
}

/// One annotation for entries that have the same reason.
fn together(severity: Severity, title: &'static str, entries: &[&Unchecked]) -> Option<Annotation> {
    if let [only] = entries {
        return Some(Annotation::new(severity, &only.location, title, &inert(&only.description())));
    }
    let reason = entries.first()?.reason;
    let heading =
        format!("Not checked: {}\nhelp: {}", reason.counted(entries.len()), reason.next_step());
    let lines = entries.iter().map(|entry| entry.placed(&entry.headline()));
    Some(Annotation::new(severity, &Location::default(), title, &listed(heading, lines)))
}

/// A notice of what GitHub will not show, if there is any.
fn overflow(all: &[Annotation]) -> Option<Annotation> {
    let of = |severity| all.iter().filter(move |it| it.severity == severity);
    let severities = [Severity::Error, Severity::Warning, Severity::Note];
    if severities.iter().all(|severity| of(*severity).count() <= MOST_SHOWN) {
        return None;
    }
    let (mut hidden, mut counts) = (Vec::new(), Vec::new());
    for severity in severities {
        // This notice takes one place itself.
        let shown = MOST_SHOWN - usize::from(severity == Severity::Note);
        let rest: Vec<_> = of(severity).skip(shown).collect();
        if !rest.is_empty() {
            counts.push(counted(rest.len(), &format!("more {}", level(severity))));
        }
        hidden.extend(rest);
    }
    let heading = format!(
        "GitHub shows only {MOST_SHOWN} annotations of each level. The log has {}:",
        counts.join(", ")
    );
    let lines = hidden.iter().map(|it| match it.location.file {
        Some(_) => format!("{}: {}", it.location, it.title),
        None => it.title.to_owned(),
    });
    Some(Annotation::new(
        Severity::Note,
        &Location::default(),
        "not shown",
        &listed(heading, lines),
    ))
}

/// The heading and as many of the lines as fit.
fn listed(mut message: String, lines: impl ExactSizeIterator<Item = String>) -> String {
    let count = lines.len();
    for (done, line) in lines.enumerate() {
        if message.len() > MOST_LISTED_BYTES {
            message += &format!("\nand {} more, which the log lists", count - done);
            break;
        }
        message += &format!("\n{}", inert(&line));
    }
    message
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    }
}

fn command(annotation: &Annotation, out: &mut dyn Write) -> io::Result<()> {
    let Annotation { severity, location, title, message } = annotation;
    write!(out, "::{} ", level(*severity))?;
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
