//! The report as one HTML page.

use maud::{Markup, html};
use seaworthy_policies::simulate::{
    ClusterState, NodeView, Outcome, PodStatus, PodView, Report, Step,
};
use seaworthy_policies::unstable::advice;

use super::wording::{self, Line, NO_REMEDY};
use super::workloads::Workload;
use crate::report::counted;

const STEPS_AT_EACH_END: usize = 300;

pub(crate) fn render(title: &str, report: &Report, workloads: &[Workload<'_>]) -> String {
    let body = html! {
        (headline(report.outcome, advice(report), &wording::meaning(report), workloads))
        p.muted { (wording::runs(report)) }
        (remedy(report))
        (steps(report))
        p.legend {
            @for (class, meaning) in [("ready", "ready"), ("ready new", "new"), ("unready", "not ready"), ("pending", "Pending")] {
                span { i.pod.(class) {} " " (meaning) }
            }
        }
        (cluster_state("Before", &report.before))
        (cluster_state("After", &report.after))
        (assumptions(&report.assumptions))
    };
    crate::html::page(title, include_str!("page.css"), &body)
}

pub(super) fn headline(
    outcome: Outcome,
    advice: Option<&str>,
    summary: &str,
    workloads: &[Workload<'_>],
) -> Markup {
    let tone = match outcome {
        outcome if outcome.passes() => "good",
        Outcome::Depends => "warn",
        _ => "bad",
    };
    html! {
        @if let Some(advice) = advice { p.card.warn { (advice) } }
        p.verdict { strong #outcome .(tone) { (outcome) } " " (summary) }
        @if let Some(outages) = wording::outages(workloads) { p.warn { (outages) } }
    }
}

pub(super) fn assumptions(texts: &[String]) -> Markup {
    html! {
        section.card {
            h2 { "Assumptions" }
            ul.muted { @for text in texts { li { (text) } } }
        }
    }
}

pub(super) fn step(number: usize, step: &Step) -> Markup {
    html! {
        li.stuck[step.stuck] value=(number) {
            @if step.stuck { strong.bad { "Stuck: " } }
            (step.message)
            @for detail in &step.details { p.muted { (detail) } }
        }
    }
}

fn remedy(report: &Report) -> Markup {
    html! {
        @if let Some(remedy) = &report.remedy {
            section.card #remedy {
                h2 { "Smallest change found" }
                ul { @for change in &remedy.changes { li { (change) } } }
                p.muted { "Simulated again: " span.good { (remedy.outcome) } }
            }
        } @else if !report.outcome.passes() {
            p.card { (NO_REMEDY) }
        }
    }
}

fn steps(report: &Report) -> Markup {
    html! {
        @if !report.steps.is_empty() {
            section.card {
                h2 { "Steps" }
                ol.steps {
                    @for line in wording::abridged(report, STEPS_AT_EACH_END) {
                        @match line {
                            Line::Gap(steps) => li.gap.muted { "… " (counted(steps, "step")) },
                            Line::Step(number, it) => (step(number, it)),
                        }
                    }
                }
            }
        }
    }
}

fn cluster_state(heading: &str, state: &ClusterState) -> Markup {
    html! {
        section.card id=(heading.to_lowercase()) {
            h2 { (heading) }
            div.zones {
                @for nodes in state.nodes.chunk_by(|left, right| left.zone == right.zone) {
                    div.zone {
                        h3 { (nodes[0].zone.as_deref().unwrap_or("No zone")) }
                        @for view in nodes { (node(view)) }
                    }
                }
                @if !state.pending.is_empty() {
                    div.zone { h3.warn { "No node" } div.node.queue { (pods(&state.pending)) } }
                }
            }
        }
    }
}

fn node(node: &NodeView) -> Markup {
    let status = wording::node_status(node.status);
    html! {
        div.node.(status) {
            h4 { (node.name) " " span.bad { (status) } }
            @for (name, share) in [("CPU", node.cpu), ("Memory", node.memory)] {
                @let percent = format!("{:.0}%", share * 100.0);
                div.usage.muted {
                    span { (name) }
                    span.bar { span style={ "width:" (percent) } {} }
                    span.number { (percent) }
                }
            }
            (pods(&node.pods))
        }
    }
}

fn pods(pods: &[PodView]) -> Markup {
    html! {
        @for group in wording::by_workload(pods) {
            div.workload {
                span { (group[0].workload) }
                @for pod in group {
                    @let (class, state) = match pod.status {
                        PodStatus::Ready => ("ready", "ready"),
                        PodStatus::Unready => ("unready", "not ready"),
                        _ => ("pending", "Pending"),
                    };
                    i.pod.(class).new[pod.new] role="img" title={ (pod.namespace) "/" (pod.name) ": " (state) } {}
                }
            }
        }
    }
}
