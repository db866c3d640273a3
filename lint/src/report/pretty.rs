//! Findings as a compiler prints them: the line, the related lines, the cause and the fix.

use std::io::{self, Write};

use annotate_snippets::{
    AnnotationKind, Element, Group, Level, Origin, Padding, Renderer, Snippet,
};
use rayon::prelude::*;
use seaworthy_policies::Severity;

use super::{Entry, Excerpt, Field, Report};
use crate::terminal::inert;

/// Findings are drawn in parallel, this many at a time.
const BATCH: usize = 256;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let renderer = Renderer::styled();
    for batch in report.findings.chunks(BATCH) {
        let drawn: Vec<_> =
            batch.par_iter().map(|entry| renderer.render(&[group(entry)])).collect();
        drawn.iter().try_for_each(|text| writeln!(out, "{text}\n"))?;
    }
    Ok(())
}

fn group(entry: &Entry) -> Group<'_> {
    let level = match entry.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(inert(&entry.message)).id(entry.rule.id());
    let object = entry.field.object.to_string();
    let mut elements = show(&entry.field, AnnotationKind::Primary, &object);
    for related in &entry.related {
        let other = related.field.object.to_string();
        let label = if other == object || related.message.contains(&related.field.object.kind) {
            related.message.clone()
        } else {
            format!("{other}: {}", related.message)
        };
        elements.extend(show(&related.field, AnnotationKind::Context, &label));
    }
    if !entry.scopes.is_empty() {
        elements.push(footer(Level::NOTE, &format!("rendered by {}", entry.scopes.join(", "))));
    }
    elements.push(footer(Level::HELP, &entry.help));
    if let Some(fix) = entry.fix.as_ref().filter(|_| entry.is_fixable) {
        let flags = if fix.safe { "--fix" } else { "--fix --unsafe-fixes" };
        elements.push(footer(Level::HELP.with_name("fix"), &format!("available with {flags}")));
    }
    title.elements(elements)
}

fn footer<'a>(level: Level<'a>, text: &str) -> Element<'a> {
    level.message(inert(text).into_owned()).into()
}

fn show(field: &Field, kind: AnnotationKind, label: &str) -> Vec<Element<'static>> {
    let place = &field.place;
    let heading = inert(&place.to_string()).into_owned();
    let Some(excerpt) = &place.excerpt else {
        let note = footer(Level::NOTE.no_name(), format!("{label} {}", field.pointer).trim_end());
        return vec![Origin::path(heading).into(), Padding.into(), note];
    };
    let (line, range) = excerpt.line();
    let annotation = kind.span(range).label(inert(label).into_owned());
    let snippet = Snippet::source(line).annotation(annotation);
    let snippet = match (&place.file, place.position) {
        (Some(file), Some(at)) if at.column <= Excerpt::REACH => {
            snippet.path(inert(file).into_owned()).line_start(at.line)
        }
        // The start of this line was cut off, so the renderer would count the column wrongly.
        (_, Some(_)) => snippet.path(heading).line_numbering(false),
        (_, None) => snippet.path(format!("{heading} (as rendered)")).line_numbering(false),
    };
    vec![snippet.into()]
}
