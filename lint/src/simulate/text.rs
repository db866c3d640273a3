//! The report for a terminal.

use std::collections::HashMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use seaworthy_policies::inert;
use seaworthy_policies::simulate::{
    ClusterState, NodeStatus, NodeView, Outcome, PodStatus, PodView, Report,
};
use seaworthy_policies::unstable::advice;
use unicode_width::UnicodeWidthStr;

use super::wording::{self, Line, NO_REMEDY};
use super::workloads::Workload;
use crate::report::counted;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default();
const NEW: Style = AnsiColor::Cyan.on_default();
pub(super) const WARN: Style = AnsiColor::Yellow.on_default();
pub(super) const BAD: Style = AnsiColor::Red.on_default();

const MOST_NODES: usize = 20;
const MOST_WORKLOADS: usize = 6;
const MOST_MARKS: usize = 12;
const STEPS_AT_EACH_END: usize = 12;

pub(crate) fn write(
    title: &str,
    report: &Report,
    workloads: &[Workload<'_>],
    out: &mut dyn Write,
) -> io::Result<()> {
    let summary = format!("{} {}", wording::meaning(report), wording::runs(report));
    write_headline((title, report.outcome), advice(report), &summary, workloads, out)?;
    write_before_and_after(report, out)?;
    write_steps(report, out)?;
    if let Some(remedy) = &report.remedy {
        let outcome = remedy.outcome;
        writeln!(
            out,
            "\n{BOLD}Smallest change found{BOLD:#} (simulated again: {GOOD}{outcome}{GOOD:#})"
        )?;
        for change in &remedy.changes {
            writeln!(out, "  {}", inert(change))?;
        }
    } else if !report.outcome.passes() {
        writeln!(out, "\n{NO_REMEDY}")?;
    }
    write_assumptions(&report.assumptions, advice(report), out)
}

pub(super) fn write_headline(
    (title, outcome): (&str, Outcome),
    advice: Option<&str>,
    summary: &str,
    workloads: &[Workload<'_>],
    out: &mut dyn Write,
) -> io::Result<()> {
    if let Some(advice) = advice {
        writeln!(out, "{WARN}{}{WARN:#}\n", inert(advice))?;
    }
    let style = match outcome {
        outcome if outcome.passes() => GOOD.bold(),
        Outcome::Depends => WARN.bold(),
        _ => BAD.bold(),
    };
    writeln!(out, "{BOLD}{}:{BOLD:#} {style}{outcome}{style:#}", inert(title))?;
    writeln!(out, "{summary}")?;
    if let Some(outages) = wording::outages(workloads) {
        writeln!(out, "{WARN}{}{WARN:#}", inert(&outages))?;
    }
    Ok(())
}

/// The `advice` has been given at the top.
pub(super) fn write_assumptions(
    assumptions: &[String],
    advice: Option<&str>,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "\n{BOLD}Assumptions{BOLD:#}")?;
    for text in assumptions.iter().filter(|text| Some(text.as_str()) != advice) {
        writeln!(out, "  {DIM}{}{DIM:#}", inert(text))?;
    }
    Ok(())
}

fn write_before_and_after(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (before, after) = (&report.before, &report.after);
    let was_empty =
        before.pending.is_empty() && before.nodes.iter().all(|node| node.pods.is_empty());
    let is_unchanged = before.nodes == after.nodes && before.pending == after.pending;
    let legend = format!(
        "{GOOD}●{GOOD:#} ready  {NEW}◆{NEW:#} new  {BAD}✗{BAD:#} not ready  {WARN}○{WARN:#} \
         Pending"
    );
    let shown = nodes_to_show(before, after);
    if was_empty || is_unchanged {
        writeln!(out, "\n{BOLD}Nodes{BOLD:#}   {legend}")?;
    } else {
        writeln!(out, "\n{BOLD}Before{BOLD:#}   {legend}")?;
        write_state(before, &shown, out)?;
        writeln!(out, "\n{BOLD}After{BOLD:#}")?;
    }
    write_state(after, &shown, out)
}

/// The nodes that there is room to show: those out of service first, then those that changed.
fn nodes_to_show<'r>(before: &'r ClusterState, after: &'r ClusterState) -> Vec<&'r str> {
    let earlier: HashMap<_, _> = before.nodes.iter().map(|node| (&node.name, node)).collect();
    let mut nodes: Vec<_> = after.nodes.iter().collect();
    nodes.sort_by_key(|node| {
        (node.status == NodeStatus::Ready, earlier.get(&node.name) == Some(node))
    });
    nodes.iter().take(MOST_NODES).map(|node| node.name.as_str()).collect()
}

fn write_state(state: &ClusterState, shown: &[&str], out: &mut dyn Write) -> io::Result<()> {
    let is_small = state.nodes.len() <= MOST_NODES;
    let mut nodes: Vec<_> =
        state.nodes.iter().filter(|node| is_small || shown.contains(&&*node.name)).collect();
    // After an upgrade with surge, none of the chosen nodes existed before the event.
    if nodes.is_empty() {
        nodes.extend(state.nodes.iter().take(MOST_NODES));
    }
    let zone = |node: &NodeView| inert(node.zone.as_deref().unwrap_or("no zone")).into_owned();
    let label =
        |node: &NodeView| format!("{} {}", inert(&node.name), wording::node_status(node.status));
    let zone_width = nodes.iter().map(|node| zone(node).width()).max().unwrap_or(0);
    let label_width = nodes.iter().map(|node| label(node).trim_end().width()).max().unwrap_or(0);
    for (at, node) in nodes.iter().enumerate() {
        let opens_zone = at == 0 || nodes[at - 1].zone != node.zone;
        let zone = padded(&if opens_zone { zone(node) } else { String::new() }, zone_width);
        let style = if node.status == NodeStatus::Ready { Style::new() } else { BAD };
        let label = padded(label(node).trim_end(), label_width);
        let (cpu, memory) = (node.cpu * 100.0, node.memory * 100.0);
        write!(
            out,
            "  {zone}  {style}{label}{style:#}  {DIM}cpu {cpu:3.0}%  memory {memory:3.0}%{DIM:#}"
        )?;
        write_pods(&node.pods, out)?;
    }
    if nodes.len() < state.nodes.len() {
        let more = counted(state.nodes.len() - nodes.len(), "more node");
        writeln!(out, "  {DIM}and {more}; --html and --format json show all{DIM:#}")?;
    }
    if !state.pending.is_empty() {
        write!(out, "  {WARN}no node{WARN:#}")?;
        write_pods(&state.pending, out)?;
    }
    Ok(())
}

pub(super) fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

fn write_pods(pods: &[PodView], out: &mut dyn Write) -> io::Result<()> {
    let mut groups: Vec<_> = wording::by_workload(pods).collect();
    // When some must be left out, keep the workloads that have a new or a troubled pod.
    if groups.len() > MOST_WORKLOADS {
        groups
            .sort_by_key(|pods| pods.iter().all(|pod| pod.status == PodStatus::Ready && !pod.new));
    }
    for pods in groups.iter().take(MOST_WORKLOADS) {
        write!(out, "  {} ", inert(&pods[0].workload))?;
        for pod in pods.iter().take(MOST_MARKS) {
            let (style, mark) = match pod.status {
                PodStatus::Ready if pod.new => (NEW, '◆'),
                PodStatus::Ready => (GOOD, '●'),
                PodStatus::Unready => (BAD, '✗'),
                _ => (WARN, '○'),
            };
            write!(out, "{style}{mark}{style:#}")?;
        }
        if pods.len() > MOST_MARKS {
            write!(out, "+{}", pods.len() - MOST_MARKS)?;
        }
    }
    match groups.iter().skip(MOST_WORKLOADS).map(|pods| pods.len()).sum() {
        0 => writeln!(out),
        more => writeln!(out, "  {DIM}and {}{DIM:#}", counted(more, "more pod")),
    }
}

fn write_steps(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    if !report.steps.is_empty() {
        writeln!(out, "\n{BOLD}Steps{BOLD:#}")?;
    }
    let width = report.steps.len().to_string().len();
    for line in wording::abridged(report, STEPS_AT_EACH_END) {
        match line {
            Line::Gap(steps) => {
                writeln!(out, "  {DIM}{:width$}  ... {}{DIM:#}", "", counted(steps, "step"))?
            }
            Line::Step(number, step) => {
                let stuck = if step.stuck { format!("{BAD}stuck:{BAD:#} ") } else { String::new() };
                writeln!(out, "  {DIM}{number:width$}{DIM:#}  {stuck}{}", inert(&step.message))?;
                for detail in &step.details {
                    writeln!(out, "  {:width$}    {}", "", inert(detail))?;
                }
            }
        }
    }
    Ok(())
}
