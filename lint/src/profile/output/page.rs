//! The HTML report.

use maud::{Markup, html};
use seaworthy_policies::profiles::HEADROOM_PERCENT;

use super::graph::AgeGraph;
use super::wording::{self, Caveat, known};
use crate::html;
use crate::profile::measure::Measurements;
use crate::profile::phases::Phases;
use crate::profile::summary::{ContainerSummary, Curve, MEBIBYTE, Peak};
use crate::report::counted;

pub(crate) fn page(measurements: &Measurements) -> String {
    let mut containers: Vec<&ContainerSummary> = measurements.containers.iter().collect();
    let idle = |container: &ContainerSummary| container.idle_cores().unwrap_or_default();
    containers.sort_by(|left, right| idle(right).total_cmp(&idle(left)));
    let total_idle = containers
        .iter()
        .filter_map(|container| container.idle_cores())
        .reduce(|sum, cores| sum + cores);
    let starts: usize = containers.iter().map(|container| container.starts.len()).sum();
    let body = html! {
        p.muted { (wording::period(measurements)) " ≥ marks a lower bound, red a limit under the peak, and shading the startup window." }
        section.card {
            dl.figures {
                (figure("Containers", &containers.len().to_string()))
                (figure("Starts seen", &starts.to_string()))
                (figure("Limits under the startup peak", &containers.iter().filter(|it| has_limit_under_peak(it)).count().to_string()))
                (figure("Idle cores", &known(total_idle, cores)))
            }
            @for notice in &measurements.notices { p.warn { (notice) } }
            (overview(&containers))
        }
        @for (index, container) in containers.iter().enumerate() { (card(index, container, measurements.phases)) }
    };
    html::page("Startup profile", include_str!("page.css"), &body)
}

fn cores(cores: f64) -> String {
    ((cores * 100.0).round() / 100.0).to_string()
}

fn is_under(limit: Option<f64>, peak: Option<Peak>) -> bool {
    limit.zip(peak).is_some_and(|(limit, peak)| {
        limit < peak.amount || (peak.bound.is_some() && limit == peak.amount)
    })
}

fn has_limit_under_peak(container: &ContainerSummary) -> bool {
    is_under(container.limits.cpu, container.cpu_peak)
        || is_under(container.limits.memory, container.memory_peak)
}

fn figure(name: &str, value: &str) -> Markup {
    html! { div { dt { (name) } dd { (value) } } }
}

fn overview(containers: &[&ContainerSummary]) -> Markup {
    const FIGURES: [&str; 7] = [
        "Starts",
        "CPU peak",
        "CPU steady",
        "Memory peak",
        "Memory steady",
        "Replicas",
        "Idle cores",
    ];
    html! {
        table {
            thead { tr { th { "Workload" } th { "Container" } @for name in FIGURES { th.number { (name) } } } }
            tbody {
                @for (index, it) in containers.iter().enumerate() {
                    tr {
                        td { a href={ "#container-" (index) } { (it.namespace) "/" (it.workload.name) } }
                        td { (it.container) }
                        td.number { (it.starts.len()) }
                        td.number.bad[is_under(it.limits.cpu, it.cpu_peak)] { (wording::peak(it.cpu_peak, wording::cpu)) }
                        td.number { (known(it.steady.cpu, wording::cpu)) }
                        td.number.bad[is_under(it.limits.memory, it.memory_peak)] { (wording::peak(it.memory_peak, wording::memory)) }
                        td.number { (known(it.steady.memory, wording::memory)) }
                        td.number { (it.replicas) }
                        td.number { (known(it.idle_cores(), cores)) }
                    }
                }
            }
        }
    }
}

fn card(index: usize, it: &ContainerSummary, phases: Phases) -> Markup {
    let throttled =
        [it.throttled_starting, it.throttled_steady].map(|share| known(share, wording::percent));
    html! {
        section.card.container id={ "container-" (index) } {
            h2 { (it.namespace) "/" (it.workload.name) " " span.muted { (it.workload.kind) ", container " (it.container) } }
            dl.figures.small {
                (figure("Starts", &it.starts.len().to_string()))
                (figure("Scraped every", &known(it.scrape_seconds, wording::seconds)))
                (figure("Burst", &known(it.burst_seconds, wording::seconds)))
                (figure("Ready after", &known(it.ready_seconds, wording::seconds)))
                (figure("Throttled, starting / steady", &throttled.join(" / ")))
                (figure("Restarts", &known(it.restarts, |count| count.to_string())))
                (figure("OOM kills", &known(it.oom_kills, |count| count.to_string())))
                @if !it.image.is_empty() { (figure("Image", &it.image)) }
            }
            @if !it.starts.is_empty() { div.charts { (cpu_graph(it).draw(phases)) (memory_graph(it).draw(phases)) } }
            (recommendations(it))
            @if let (Some(idle), Some(request), Some(steady)) = (it.idle_cores(), it.requests.cpu, it.steady.cpu) {
                @if idle > 0.0 {
                    p {
                        strong { "Idle cores: " (cores(idle)) } " = " (counted(it.replicas as usize, "replica"))
                        " × (" (wording::cpu(request)) " requested − " (wording::cpu(steady)) " used)."
                    }
                }
            }
            @for caveat in Caveat::all(it) { p.warn { strong { (caveat.name()) ": " } (caveat.meaning()) } }
        }
    }
}

fn cpu_graph(container: &ContainerSummary) -> AgeGraph {
    let steps = |start: &Curve| {
        start.cpu.iter().flat_map(|step| [(step.from, step.cores), (step.to, step.cores)]).collect()
    };
    AgeGraph {
        title: "CPU",
        curves: container.starts.iter().map(steps).collect(),
        levels: [
            ("limit", container.limits.cpu),
            ("request", container.requests.cpu),
            ("steady", container.steady.cpu),
        ],
        write: wording::cpu,
        round_up: |cores| {
            let unit = 10f64.powf(cores.max(0.001).log10().floor());
            unit * [1.0, 2.0, 5.0].into_iter().find(|times| times * unit >= cores).unwrap_or(10.0)
        },
    }
}

fn memory_graph(container: &ContainerSummary) -> AgeGraph {
    let points =
        |start: &Curve| start.memory.iter().map(|sample| (sample.time, sample.value)).collect();
    AgeGraph {
        title: "Memory",
        curves: container.starts.iter().map(points).collect(),
        levels: [
            ("limit", container.limits.memory),
            ("request", container.requests.memory),
            ("steady", container.steady.memory),
        ],
        write: wording::memory,
        round_up: |bytes| bytes.max(MEBIBYTE).log2().ceil().exp2(),
    }
}

/// A limit is recommended only where a start was seen. One that is sized from steady use alone
/// could throttle or kill the container while it starts.
fn recommendations(it: &ContainerSummary) -> Markup {
    let over = |peak: Option<Peak>, steady: Option<f64>, percent: u32| {
        let times = 1.0 + f64::from(percent) / 100.0;
        peak.map(|peak| Peak {
            amount: times * peak.amount.max(steady.unwrap_or_default()),
            ..peak
        })
    };
    let cpu_limit = over(it.cpu_peak, it.steady.cpu, HEADROOM_PERCENT);
    let cpu_limit =
        known(cpu_limit, |limit| format!("none, or {}", wording::peak(Some(limit), wording::cpu)));
    let now = |amount: Option<f64>, write: fn(f64) -> String| {
        amount.map_or_else(|| "not seen".to_owned(), write)
    };
    html! {
        table.sizes {
            thead { tr { td {} @for name in ["CPU request", "CPU limit", "Memory request", "Memory limit"] { th.number { (name) } } } }
            tbody {
                tr {
                    th { "Now" }
                    td.number { (now(it.requests.cpu, wording::cpu)) }
                    td.number.bad[is_under(it.limits.cpu, it.cpu_peak)] { (now(it.limits.cpu, wording::cpu)) }
                    td.number { (now(it.requests.memory, wording::memory)) }
                    td.number.bad[is_under(it.limits.memory, it.memory_peak)] { (now(it.limits.memory, wording::memory)) }
                }
                tr {
                    th { "Recommended" }
                    td.number { (known(it.steady.cpu, wording::cpu)) }
                    td.number { (cpu_limit) }
                    td.number { (wording::peak(over(it.memory_peak, it.steady.memory, 0), wording::memory)) }
                    td.number { (wording::peak(over(it.memory_peak, it.steady.memory, HEADROOM_PERCENT), wording::memory)) }
                }
            }
        }
        @if it.idle_cores().is_some_and(|idle| idle > 0.0) {
            p { "If an autoscaler's target is a percentage of the CPU request, change it to an average value before you lower the request." }
        }
    }
}
