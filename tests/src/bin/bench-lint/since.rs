//! `--since` on a change to one chart among many.

use std::fs;

use anyhow::{Result, ensure};
use seaworthy_tests::programs::{linter, tool};

use crate::scale::workload_with_budget;
use crate::timing::{json_of, milliseconds, once};

pub(crate) fn one_change(quick: bool) -> Result<()> {
    let charts = if quick { 5 } else { 100 };
    let (folder, cache) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for number in 0..charts {
        let chart = folder.path().join(format!("app-{number}"));
        fs::create_dir_all(chart.join("templates"))?;
        fs::write(chart.join("Chart.yaml"), "apiVersion: v2\nname: app\nversion: 1.0.0\n")?;
        fs::write(chart.join("values.yaml"), "replicas: 3\n")?;
        let template =
            workload_with_budget(number).replace("replicas: 3", "replicas: {{ .Values.replicas }}");
        fs::write(chart.join("templates/app.yaml"), template)?;
    }
    for line in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm a"] {
        once(tool("git").args(line.split(' ')).current_dir(folder.path()))?;
    }
    fs::write(folder.path().join("app-0/values.yaml"), "replicas: 1\n")?;

    println!("### `lint --since HEAD` after a change to the values of one chart in {charts}\n");
    println!("| Run | Renders | Time | Times the first |\n|---|--:|--:|--:|");
    // Each render leaves one entry in the cache.
    let entries = || fs::read_dir(cache.path().join("renders")).map_or(0, Iterator::count);
    let mut first = None;
    for run in ["Empty cache", "After one more edit"] {
        let before = entries();
        let mut command = linter();
        command.args(["lint", "--since=HEAD", "--format=json"]).current_dir(folder.path());
        let (time, report) = json_of(command.env("SEAWORTHY_CACHE_DIR", cache.path()))?;
        let findings = report["findings"].as_array().map_or(0, Vec::len);
        ensure!(findings == 1, "{findings} findings, where only the lost replicas are new");
        let ratio = time.div_duration_f64(*first.get_or_insert(time));
        println!("| {run} | {} | {} | {ratio:.2} |", entries() - before, milliseconds(time));
        fs::write(folder.path().join("app-0/values.yaml"), "replicas: 1 # for now\n")?;
    }
    println!();
    Ok(())
}
