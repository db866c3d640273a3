//! Findings as a compiler prints them: the line, the related lines, the cause and the fix.

use std::io::{self, Write};

use annotate_snippets::{
    AnnotationKind, Element, Group, Level, Origin, Padding, Renderer, Snippet,
};
use rayon::prelude::*;
use seaworthy_policies::{Severity, inert};

use super::{Diagnostic, Excerpt, Field, Related, Report};

/// Findings are drawn in parallel, this many at a time.
const BATCH: usize = 256;
const MOST_ENVIRONMENTS: usize = 8;
/// More findings of one rule than this are folded into the first.
const MOST_ALIKE: usize = 3;
const MOST_ALIKE_ERRORS: usize = 10;
/// A fold lists this many places.
const MOST_PLACES: usize = 50;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let by_rule = report.by_rule();
    // Each is drawn as its first finding, followed by the places of the others.
    let mut entries: Vec<&[&Diagnostic]> = Vec::new();
    for group in &by_rule {
        let most =
            if group[0].severity == Severity::Error { MOST_ALIKE_ERRORS } else { MOST_ALIKE };
        let is_folded = report.folds && group.len() > most;
        entries.extend(group.chunks(if is_folded { group.len() } else { 1 }));
    }
    entries.sort_by_key(|it| (it[0].rank(), it.len(), it[0].field.location.order()));
    let renderer = Renderer::styled();
    for batch in entries.chunks(BATCH) {
        let drawn: Vec<_> = batch.par_iter().map(|it| renderer.render(&groups(it[0]))).collect();
        for (text, entry) in drawn.iter().zip(batch) {
            writeln!(out, "{}", text.trim_start())?;
            write_folded(&entry[1..], out)?;
            writeln!(out)?;
        }
    }
    Ok(())
}

fn write_folded(others: &[&Diagnostic], out: &mut dyn Write) -> io::Result<()> {
    const BOLD: anstyle::Style = anstyle::Style::new().bold();
    let Some(first) = others.first() else { return Ok(()) };
    let (count, rule) = (others.len(), first.rule.id());
    writeln!(out, "{BOLD}{count} more like it{BOLD:#} (--select {rule} shows each in full):")?;
    for finding in others.iter().take(MOST_PLACES) {
        let Field { location, object, .. } = &finding.field;
        let mut line = format!("{location}: {object}");
        match finding.environments.as_slice() {
            [] => {}
            [only] => line += &format!(" in {only}"),
            [first, rest @ ..] => line += &format!(" in {first} and {} more", rest.len()),
        }
        writeln!(out, "  {}", inert(&line))?;
    }
    if count > MOST_PLACES {
        writeln!(out, "  and {} more", count - MOST_PLACES)?;
    }
    Ok(())
}

fn groups(finding: &Diagnostic) -> Vec<Group<'_>> {
    let level = match (finding.severity, finding.once_opted_in) {
        (_, Some(later)) => Level::NOTE.with_name(format!("not yet failing: {later}")),
        (Severity::Error, _) => Level::ERROR,
        (Severity::Warning, _) => Level::WARNING,
        (Severity::Note, _) => Level::NOTE,
    };
    let title = level.clone().primary_title(inert(&finding.message)).id(finding.rule.id());
    // The renderer pads its first group by rules of its own, so that one is left empty.
    let finished = vec![Group::with_level(level.clone())];
    let mut drawing = Drawing { level, finished, current: Group::with_title(title) };
    let object = finding.field.object.to_string();
    drawing = drawing.show(&finding.field, AnnotationKind::Primary, &object);
    for Related { message, field } in &finding.related {
        let other = field.object.to_string();
        let is_named = other == object || message.contains(&field.object.0.to_string());
        let label = if is_named { message.to_string() } else { format!("{other}: {message}") };
        drawing = drawing.show(field, AnnotationKind::Context, &label);
    }
    drawing = drawing.with(Padding);
    for note in
        [rendered_by(finding), environments(finding), deployed_by(finding)].into_iter().flatten()
    {
        drawing = drawing.with(Level::NOTE.message(note));
    }
    drawing = drawing.footer(Level::HELP, &finding.help);
    if finding.is_fixable
        && let Some(fix) = &finding.fix
    {
        let flags = if fix.safe { "--fix" } else { "--fix --unsafe-fixes" };
        drawing = drawing.footer(Level::HELP.with_name("fix"), &format!("available with {flags}"));
    }
    drawing.next_group().finished
}

fn rendered_by(finding: &Diagnostic) -> Option<String> {
    let innermost = finding.deployed_by.last().map(|link| link.object.to_string());
    match finding.scopes.as_slice() {
        [] => None,
        [only] if innermost.as_deref() == Some(only) => None,
        scopes => {
            let scopes: Vec<_> = scopes.iter().map(|scope| inert(scope)).collect();
            Some(format!("rendered by {}", scopes.join("\n        and ")))
        }
    }
}

fn environments(finding: &Diagnostic) -> Option<String> {
    if !finding.has_own_environments() {
        return None;
    }
    let all = &finding.environments;
    let (shown, rest) = all.split_at(all.len().min(MOST_ENVIRONMENTS));
    let noun = if all.len() == 1 { "environment" } else { "environments" };
    let mut note = format!("in {noun} {}", inert(&shown.join(", ")));
    if !rest.is_empty() {
        note += &format!(" and {} more", rest.len());
    }
    Some(note)
}

fn deployed_by(finding: &Diagnostic) -> Option<String> {
    let mut links = Vec::new();
    for Field { object, location, .. } in &finding.deployed_by {
        let link = match location.file {
            Some(_) => format!("{object} ({location})"),
            None => object.to_string(),
        };
        links.push(inert(&link).into_owned());
    }
    (!links.is_empty()).then(|| format!("deployed by {}", links.join("\n       then ")))
}

struct Drawing<'a> {
    level: Level<'a>,
    finished: Vec<Group<'a>>,
    current: Group<'a>,
}

impl<'a> Drawing<'a> {
    fn with(self, element: impl Into<Element<'a>>) -> Self {
        Self { current: self.current.element(element), ..self }
    }

    fn footer(self, level: Level<'a>, text: &str) -> Self {
        self.with(level.message(inert(text).into_owned()))
    }

    fn next_group(mut self) -> Self {
        self.finished.push(self.current);
        Self { current: Group::with_level(self.level.clone()), ..self }
    }

    fn heading(self, text: &str, kind: AnnotationKind) -> Self {
        let spaced = if kind == AnnotationKind::Primary { self } else { self.with(Padding) };
        spaced.with(Origin::path(inert(text).into_owned()))
    }

    fn show(self, field: &Field, kind: AnnotationKind, label: &str) -> Self {
        let location = &field.location;
        let Some(excerpt) = &location.excerpt else {
            let path = seaworthy_policies::dotted(&field.pointer);
            return self.heading(
                &if path.is_empty() { label.to_owned() } else { format!("{label} ({path})") },
                kind,
            );
        };
        let (line, range) = excerpt.line();
        let snippet =
            Snippet::source(line).annotation(kind.span(range).label(inert(label).into_owned()));
        let heading = match (&location.file, location.position) {
            (Some(file), Some(at)) if at.column <= Excerpt::REACH => {
                return self.with(snippet.path(inert(file).into_owned()).line_start(at.line));
            }
            (_, Some(_)) => location.to_string(),
            (_, None) => format!("{location} (as rendered)"),
        };
        // The renderer would add its own line and column, which are untrue of a cut or rendered line.
        // It adds none to a snippet with no path that starts a group.
        self.heading(&heading, kind).next_group().with(snippet.line_numbering(false))
    }
}
