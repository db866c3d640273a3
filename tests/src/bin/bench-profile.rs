//! Times `seaworthy profile` against a real Prometheus as pods, namespaces and days grow.

#![allow(clippy::print_stdout)]

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use seaworthy_tests::process::measure;
use seaworthy_tests::prometheus::{History, MEBIBYTE, Prometheus, Run, profile};

/// Times `seaworthy profile` against a real Prometheus.
#[derive(Parser)]
struct Args {
    /// Use a tenth of the workloads and namespaces
    #[arg(long)]
    quick: bool,
}

#[derive(Clone, Copy)]
struct Shape {
    workloads: u32,
    replicas: u32,
    namespaces: u32,
    hours: u32,
}

struct Cost {
    samples: usize,
    queries: u32,
    wall: Duration,
    peak_bytes: u64,
}

fn main() -> Result<()> {
    let scale = if Args::parse().quick { 1 } else { 10 };
    let base = Shape { workloads: 10 * scale, replicas: 1, namespaces: scale, hours: 1 };
    let large = Shape { workloads: 100 * scale, ..base };
    let shapes = [
        base,
        large,
        Shape { replicas: 3, ..large },
        Shape { namespaces: 2 * scale, ..large },
        Shape { hours: 48, ..base },
    ];
    println!("| Workloads | Pods | Namespaces | History | Samples | Queries | Time | Memory |");
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|");
    let mut first = None;
    for shape in shapes {
        let cost = run(shape)?;
        let figures = [
            cost.samples as f64,
            cost.queries.into(),
            cost.wall.as_secs_f64(),
            cost.peak_bytes as f64 / MEBIBYTE,
        ];
        let baseline = *first.get_or_insert(figures);
        let cell = |index: usize, digits: usize, unit: &str| {
            format!("{:.digits$}{unit} (×{:.1})", figures[index], figures[index] / baseline[index])
        };
        let Shape { workloads, replicas, namespaces, hours } = shape;
        let cells =
            [cell(0, 0, ""), cell(1, 0, ""), cell(2, 2, " s"), cell(3, 0, " MiB")].join(" | ");
        println!("| {workloads} | {} | {namespaces} | {hours} h | {cells} |", workloads * replicas);
    }
    Ok(())
}

/// Every pod starts once, at a random time in the first half of the history, and runs to its end.
fn history(shape: Shape) -> History {
    let mut random = fastrand::Rng::with_seed(1);
    let seconds = f64::from(shape.hours * 3600);
    let pods = (0..shape.workloads)
        .flat_map(|workload| (0..shape.replicas).map(move |replica| (workload, replica)));
    History::of(pods.map(|(workload, replica)| {
        let began = 1.0 + random.f64() * seconds / 2.0;
        let run = Run::new(
            &format!("team-{}", workload % shape.namespaces),
            &format!("service-{workload}"),
        );
        let limits = (Some(4.0), run.limits.1);
        Run {
            replica,
            began,
            lifetime: seconds - began,
            offset: 1.0 + 29.0 * random.f64(),
            limits,
            ..run
        }
    }))
}

fn run(shape: Shape) -> Result<Cost> {
    let history = history(shape);
    let server = Prometheus::start(&history, &[])?;
    let folder = tempfile::tempdir()?;
    let mut command = profile(&server.url(), shape.hours * 3600);
    let measured = measure(
        command.args(["--output=profiles.yaml", "--html=report.html"]).current_dir(&folder),
    )?;
    let said = String::from_utf8_lossy(&measured.output.stderr);
    ensure!(measured.output.status.success(), "profile failed: {said}");
    let profiles = std::fs::read_to_string(folder.path().join("profiles.yaml"))?;
    let complete = profiles.matches(&format!("starts: {},", shape.replicas)).count();
    ensure!(
        complete == shape.workloads as usize,
        "only {complete} workloads were profiled with all their starts"
    );
    let queries = said
        .split_whitespace()
        .nth_back(1)
        .and_then(|count| count.parse().ok())
        .context("no count of queries")?;
    Ok(Cost {
        samples: history.samples(),
        queries,
        wall: measured.wall,
        peak_bytes: measured.peak_bytes,
    })
}
