//! The report of `simulate all` as one HTML page. Each cell links to its story, further down.

use maud::{Markup, html};
use seaworthy_policies::unstable::AllReport;

use super::page::{assumptions, headline, step};
use super::table::{self, Column, Tone};
use super::workloads::{Event, Workload};
use crate::report::counted;

/// For a cell that holds many events.
const MOST_STORIES: usize = 3;

pub(crate) fn render(title: &str, report: &AllReport, workloads: &[Workload<'_>]) -> String {
    let (columns, summary) = (table::columns(report), table::summary(report, workloads));
    let body = html! {
        (headline(report.outcome, report.advice.as_deref(), &summary, workloads))
        p.muted { (table::LEGEND) " Select one for its story." }
        section.card.matrix {
            table {
                thead { tr {
                    th scope="col" { "Workload" }
                    @for column in &columns { th scope="col" { (column.event) br; (column.label) } }
                } }
                tbody { @for (at, workload) in workloads.iter().enumerate() { (row(at, workload, &columns)) } }
            }
        }
        @for (at, workload) in workloads.iter().enumerate().filter(|(_, it)| it.is_harmed()) {
            (stories(at, workload, &columns))
        }
        (assumptions(&report.assumptions))
    };
    crate::html::page(title, include_str!("page.css"), &body)
}

fn class(event: &Event<'_>) -> &'static str {
    match table::tone(event) {
        Tone::Good => "muted",
        Tone::Warn => "warn",
        Tone::Bad => "bad",
    }
}

fn row(at: usize, workload: &Workload<'_>, columns: &[Column<'_>]) -> Markup {
    html! {
        tr id={ "row-" (at) } {
            th scope="row" {
                @if workload.is_harmed() {
                    a href={ "#workload-" (at) } { (workload.object) }
                } @else { (workload.object) }
            }
            @for (number, column) in columns.iter().enumerate() {
                @match column.events(workload).first() {
                    Some(worst) if worst.is_harmful() => td.(class(worst)) {
                        a href={ "#story-" (at) "-" (number) } { (table::cell(worst, workload.replicas)) }
                    },
                    Some(worst) => td.muted { (table::cell(worst, workload.replicas)) },
                    None => td.muted { "–" },
                }
            }
        }
    }
}

fn stories(at: usize, workload: &Workload<'_>, columns: &[Column<'_>]) -> Markup {
    html! {
        section.card id={ "workload-" (at) } {
            h2 { (workload.object) " " a.back href={ "#row-" (at) } { "back to the table" } }
            @if let Some(diagnosis) = &workload.diagnosis {
                @if let Some(cause) = &diagnosis.cause { p { strong { "Cause: " } (cause) } }
                @for change in &diagnosis.changes { p { strong.good { "Change: " } (change) } }
                p.muted { (table::verified(diagnosis.changes.len(), diagnosis.unmended)) }
            }
            @for (number, column) in columns.iter().enumerate() {
                @let events: Vec<_> = column.events(workload).into_iter().filter(|it| it.is_harmful()).collect();
                @for (nth, event) in events.iter().take(MOST_STORIES).enumerate() {
                    details {
                        summary {
                            (event.result.event) " " (event.result.target.as_deref().unwrap_or_default()) ": "
                            span.(class(event)) { (table::cell(event, workload.replicas)) }
                        }
                        // A browser opens the details that hold the target of a link.
                        ol.steps id=[(nth == 0).then(|| format!("story-{at}-{number}"))] {
                            @for (index, it) in event.steps.iter().enumerate() { (step(index + 1, it)) }
                        }
                    }
                }
                @if events.len() > MOST_STORIES {
                    p.muted { "and " (counted(events.len() - MOST_STORIES, "more event")) " like these" }
                }
            }
        }
    }
}
