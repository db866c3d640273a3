//! The table of `simulate all`, which the terminal and the page both show.

use seaworthy_policies::simulate::Outcome;
use seaworthy_policies::unstable::AllReport;

use super::workloads::{Event, Workload};
use crate::report::counted;

/// With more zones or kinds of node than this, one column holds the worst of them.
const MOST_COLUMNS_OF_AN_EVENT: usize = 4;

pub(super) struct Column<'r> {
    pub(super) event: &'static str,
    /// `None` if it holds every target.
    target: Option<&'r str>,
    pub(super) label: String,
}

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Tone {
    Good,
    Warn,
    Bad,
}

pub(super) fn columns(report: &AllReport) -> Vec<Column<'_>> {
    let mut columns = Vec::new();
    for events in report.events.chunk_by(|left, right| left.event == right.event) {
        let event = events[0].event;
        let label = match event {
            "rollout" | "upgrade" => String::new(),
            _ if events.len() > MOST_COLUMNS_OF_AN_EVENT => format!("worst of {}", events.len()),
            _ => {
                columns.extend(events.iter().map(|it| {
                    let target = it.target.as_deref();
                    let more = if it.alike.is_empty() {
                        String::new()
                    } else {
                        format!(" +{}", it.alike.len())
                    };
                    Column { event, target, label: format!("{}{more}", target.unwrap_or_default()) }
                }));
                continue;
            }
        };
        columns.push(Column { event, target: None, label });
    }
    columns
}

impl Column<'_> {
    /// The workload's events in this column, the worst first.
    pub(super) fn events<'w, 'r>(&self, workload: &'w Workload<'r>) -> Vec<&'w Event<'r>> {
        let is_in = |it: &&Event<'_>| {
            it.result.event == self.event
                && self.target.is_none_or(|target| it.result.target.as_deref() == Some(target))
        };
        let mut events: Vec<_> = workload.events.iter().filter(is_in).collect();
        events.sort_by_key(|it| (std::cmp::Reverse(tone(it)), it.result.lowest_ready));
        events
    }
}

pub(super) fn tone(event: &Event<'_>) -> Tone {
    match event.result.outcome {
        _ if !event.is_harmful() => Tone::Good,
        outcome if outcome.passes() || outcome == Outcome::Depends => Tone::Warn,
        _ => Tone::Bad,
    }
}

/// `2/3`, `0/1 outage` or `2/3 blocked-429`.
pub(super) fn cell(event: &Event<'_>, replicas: u32) -> String {
    let ready = format!("{}/{replicas}", event.result.lowest_ready);
    match event.result.outcome {
        Outcome::CompletesPending => format!("{ready} pending"),
        outcome if !outcome.passes() => format!("{ready} {outcome}"),
        _ if event.result.outage => format!("{ready} outage"),
        _ => ready,
    }
}

pub(super) const LEGEND: &str = "A cell gives the fewest ready pods in any run, of those wanted. \
    An outage ends by itself; the other words are outcomes that fail.";

pub(super) fn summary(report: &AllReport, workloads: &[Workload<'_>]) -> String {
    let failing = report.events.iter().filter(|event| !event.outcome.passes()).count();
    let runs = report.events.first().map_or(0, |it| it.tried.iter().map(|it| it.runs).sum());
    format!(
        "{failing} of {} can fail, and {} of {} can be harmed. Each event ran {runs} times.",
        counted(report.events.len(), "event"),
        workloads.iter().filter(|it| it.is_harmed()).count(),
        counted(workloads.len(), "workload"),
    )
}

/// What playing every event again with the changes showed.
pub(super) fn verified(changes: usize, unmended: usize) -> String {
    match (changes, unmended) {
        (0, _) => "None of the changes that were tried helps.".to_owned(),
        (_, 0) => "Simulated again with every change in this report: no event harms it.".to_owned(),
        (_, left) => format!(
            "Simulated again with every change in this report: better, but still harmed in {}.",
            counted(left, "event")
        ),
    }
}
