//! Ten times the workloads in one namespace, each with a budget that blocks eviction.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use seaworthy_tests::process::{Measured, measure};
use seaworthy_tests::programs::linter;

use crate::timing::milliseconds;

/// Every pod also carries one label that all share, which a lookup by label must not scan.
pub(crate) fn workload_with_budget(number: usize) -> String {
    let labels = format!("{{part-of: shop, app: app-{number}}}");
    format!(
        "---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-{number}
  namespace: shop
spec:
  replicas: 3
  selector:
    matchLabels: {labels}
  template:
    metadata:
      labels: {labels}
    spec:
      containers:
        - name: app
          image: registry.example/app-{number}:1.4
          resources:
            requests: {{cpu: 100m, memory: 128Mi}}
            limits: {{memory: 256Mi}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: app-{number}
  namespace: shop
spec:
  minAvailable: 80%
  selector:
    matchLabels: {labels}
"
    )
}

/// Writes this many workloads into a folder.
pub(crate) type Layout = fn(&Path, usize) -> std::io::Result<()>;

pub(crate) const LAYOUTS: [(&str, Layout); 2] =
    [("one file", one_file), ("a file each", many_files)];

fn one_file(folder: &Path, count: usize) -> std::io::Result<()> {
    fs::write(folder.join("all.yaml"), (0..count).map(workload_with_budget).collect::<String>())
}

fn many_files(folder: &Path, count: usize) -> std::io::Result<()> {
    for number in 0..count {
        let team = folder.join(format!("team-{}", number / 100));
        fs::create_dir_all(&team)?;
        fs::write(team.join(format!("app-{number}.yaml")), workload_with_budget(number))?;
    }
    Ok(())
}

pub(crate) fn growth(quick: bool) -> Result<()> {
    let (small, runs) = if quick { (500, 1) } else { (10_000, 3) };
    println!(
        "### Workloads with budgets in one namespace, every budget reported as JSON: median of \
         {runs}\n"
    );
    println!(
        "| Layout | Workloads | Time | Times the smaller | Peak memory |\n|---|--:|--:|--:|--:|"
    );
    for (name, layout) in LAYOUTS {
        let mut base = None;
        for count in [small, small * 10] {
            let Measured { wall, peak_bytes, .. } = median_run(layout, count, runs)?;
            let ratio = wall.div_duration_f64(*base.get_or_insert(wall));
            println!(
                "| {name} | {count} | {} | {ratio:.1} | {} MiB |",
                milliseconds(wall),
                peak_bytes >> 20
            );
        }
    }
    println!();
    Ok(())
}

fn median_run(layout: Layout, count: usize, runs: usize) -> Result<Measured> {
    let folder = tempfile::tempdir()?;
    layout(folder.path(), count)?;
    let mut command = linter();
    command.current_dir(folder.path()).args(["lint", "--ruleset=latest", "--format=json"]);
    let mut measured = Vec::new();
    for _ in 0..runs {
        let mut run = measure(&command)?;
        let output = String::from_utf8(std::mem::take(&mut run.output.stdout))?;
        let reported = output.matches(r#""rule": "pdb-blocks-eviction""#).count();
        ensure!(reported == count, "{reported} of {count} budgets were reported");
        measured.push(run);
    }
    measured.sort_by_key(|run| run.wall);
    Ok(measured.swap_remove(runs / 2))
}
