//! The table that is printed.

use std::collections::BTreeSet;

use seaworthy_policies::inert;
use unicode_width::UnicodeWidthStr;

use super::wording::{self, Caveat, known};
use crate::profile::measure::Measurements;
use crate::profile::summary::{ContainerSummary, median};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const SPARKLINE_WIDTH: u32 = 12;

/// Each column's two lines of heading, and whether it is aligned to the right.
const COLUMNS: [(&str, &str, bool); 14] = [
    ("", "WORKLOAD", false),
    ("", "CONTAINER", false),
    ("", "STARTS", true),
    ("", "SCRAPE", true),
    ("CPU", "BY AGE", false),
    ("CPU", "PEAK", true),
    ("CPU", "STEADY", true),
    ("MEMORY", "PEAK", true),
    ("MEMORY", "STEADY", true),
    ("READY", "AFTER", true),
    ("THROTTLED", "START/STEADY", true),
    ("", "RESTARTS", true),
    ("OOM", "KILLS", true),
    ("", "NOTES", false),
];

type Row = [String; COLUMNS.len()];

pub(crate) fn table(measurements: &Measurements) -> String {
    let mut rows =
        vec![COLUMNS.map(|column| column.0.to_owned()), COLUMNS.map(|column| column.1.to_owned())];
    rows.extend(
        measurements
            .containers
            .iter()
            .map(|container| row(container, measurements.phases.sampled_until())),
    );
    let widths: [usize; COLUMNS.len()] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].width()).max().unwrap_or_default()
    });
    let mut lines: Vec<String> = rows.iter().map(|row| line(row, &widths)).collect();

    lines.extend([String::new(), wording::period(measurements)]);
    let bar = wording::seconds(measurements.phases.sampled_until() / f64::from(SPARKLINE_WIDTH));
    lines.push(format!(
        "Each bar is {bar} of age. ≥ marks a lower bound, and {} what was not measured.",
        wording::UNKNOWN
    ));
    let caveats: BTreeSet<Caveat> = measurements.containers.iter().flat_map(Caveat::all).collect();
    lines.extend(
        caveats.into_iter().map(|caveat| format!("{}: {}", caveat.name(), caveat.meaning())),
    );
    lines.join("\n") + "\n"
}

fn row(container: &ContainerSummary, sampled_until: f64) -> Row {
    let workload =
        format!("{} {}/{}", container.workload.kind, container.namespace, container.workload.name);
    let throttled = [container.throttled_starting, container.throttled_steady]
        .map(|share| known(share, wording::percent));
    [
        inert(&workload).into_owned(),
        inert(&container.container).into_owned(),
        container.starts.len().to_string(),
        known(container.scrape_seconds, wording::seconds),
        sparkline(container, sampled_until),
        wording::peak(container.cpu_peak, wording::cpu),
        known(container.steady.cpu, wording::cpu),
        wording::peak(container.memory_peak, wording::memory),
        known(container.steady.memory, wording::memory),
        known(container.ready_seconds, wording::seconds),
        throttled.join("/"),
        known(container.restarts, |count| count.to_string()),
        known(container.oom_kills, |count| count.to_string()),
        Vec::from_iter(Caveat::all(container).map(Caveat::name)).join(", "),
    ]
}

fn line(row: &Row, widths: &[usize]) -> String {
    let cells = row.iter().zip(widths).zip(COLUMNS).map(|((text, width), (_, _, to_the_right))| {
        let padding = " ".repeat(width - text.width());
        if to_the_right { padding + text } else { format!("{text}{padding}") }
    });
    Vec::from_iter(cells).join("  ").trim_end().to_owned()
}

/// The median start's CPU at each age.
fn sparkline(container: &ContainerSummary, sampled_until: f64) -> String {
    let cores_at = |age: f64| {
        let intervals = container.starts.iter().flat_map(|start| &start.cpu);
        median(
            intervals
                .filter(|interval| (interval.from..interval.to).contains(&age))
                .map(|interval| interval.cores),
        )
    };
    let ages = (0..SPARKLINE_WIDTH)
        .map(|bar| (f64::from(bar) + 0.25) * sampled_until / f64::from(SPARKLINE_WIDTH));
    let readings: Vec<Option<f64>> = ages.map(cores_at).collect();
    let top = readings.iter().flatten().fold(f64::MIN_POSITIVE, |top, cores| cores.max(top));
    let bar = |cores: f64| BARS[((cores / top * BARS.len() as f64) as usize).min(BARS.len() - 1)];
    readings.into_iter().map(|cores| cores.map_or(' ', bar)).collect()
}
