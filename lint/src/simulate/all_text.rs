//! The report of `simulate all` for a terminal.

use std::io::{self, Write};

use anstyle::Style;
use seaworthy_policies::inert;
use seaworthy_policies::unstable::AllReport;
use unicode_width::UnicodeWidthStr;

use super::table::{self, Tone};
use super::text::{BAD, BOLD, DIM, WARN, padded, write_assumptions, write_headline};
use super::workloads::Workload;
use crate::report::counted;

const MOST_HARMED: usize = 40;
/// Workloads that nothing harms fill the table up to this many rows.
const FEWEST_ROWS: usize = 20;

pub(crate) fn write(
    title: &str,
    report: &AllReport,
    workloads: &[Workload<'_>],
    out: &mut dyn Write,
) -> io::Result<()> {
    let summary = table::summary(report, workloads);
    write_headline((title, report.outcome), report.advice.as_deref(), &summary, workloads, out)?;
    let harmed = workloads.iter().filter(|it| it.is_harmed()).count();
    let shown = &workloads[..workloads.len().min(harmed.clamp(FEWEST_ROWS, MOST_HARMED))];
    writeln!(out)?;
    write_table(report, shown, out)?;
    if shown.len() < workloads.len() {
        let more = counted(workloads.len() - shown.len(), "more workload");
        let harmed = harmed.saturating_sub(shown.len());
        writeln!(
            out,
            "{DIM}and {more}, {harmed} harmed; --html and --format json show all{DIM:#}"
        )?;
    }
    writeln!(out, "{DIM}{}{DIM:#}", table::LEGEND)?;
    for workload in shown.iter().filter(|it| it.is_harmed()) {
        let Some(diagnosis) = &workload.diagnosis else { continue };
        writeln!(out, "\n{BOLD}{}{BOLD:#}", inert(&workload.object.to_string()))?;
        if let Some(cause) = &diagnosis.cause {
            writeln!(out, "  cause   {}", inert(&cause.to_string()))?;
        }
        for change in &diagnosis.changes {
            writeln!(out, "  change  {}", inert(&change.to_string()))?;
        }
        let verified = table::verified(diagnosis.changes.len(), diagnosis.unmended);
        writeln!(out, "  {DIM}{verified}{DIM:#}")?;
    }
    write_assumptions(&report.assumptions, report.advice.as_deref(), out)
}

fn write_table(report: &AllReport, shown: &[Workload<'_>], out: &mut dyn Write) -> io::Result<()> {
    let columns = table::columns(report);
    let mut rows = vec![vec![(String::new(), BOLD)], vec![(String::new(), DIM)]];
    rows[0].extend(columns.iter().map(|column| (column.event.to_owned(), BOLD)));
    rows[1].extend(columns.iter().map(|column| (inert(&column.label).into_owned(), DIM)));
    for workload in shown {
        let mut row = vec![(inert(&workload.object.to_string()).into_owned(), Style::new())];
        for column in &columns {
            row.push(column.events(workload).first().map_or(("-".to_owned(), DIM), |worst| {
                let style = match table::tone(worst) {
                    Tone::Good => Style::new(),
                    Tone::Warn => WARN,
                    Tone::Bad => BAD,
                };
                (table::cell(worst, workload.replicas), style)
            }));
        }
        rows.push(row);
    }
    let width = |at: usize| rows.iter().map(|row| row[at].0.width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..=columns.len()).map(width).collect();
    for row in &rows {
        let last = row.iter().rposition(|(text, _)| !text.is_empty()).unwrap_or(0);
        for (at, (text, style)) in row[..=last].iter().enumerate() {
            let text = padded(text, if at == last { 0 } else { widths[at] + 2 });
            write!(out, "{style}{text}{style:#}")?;
        }
        writeln!(out)?;
    }
    Ok(())
}
