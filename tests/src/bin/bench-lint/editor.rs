//! Edits of one open file among many, from the change to its diagnostics.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use seaworthy_tests::language_client::LanguageClient;
use seaworthy_tests::programs::linter;

use crate::scale::workload_with_budget;
use crate::timing::{medians, milliseconds};

pub(crate) fn edits(quick: bool) -> Result<()> {
    let (files, edits) = if quick { (100, 100) } else { (2000, 10_000) };
    let folder = tempfile::tempdir()?;
    for number in 0..files {
        let team = folder.path().join(format!("team-{}", number / 20));
        fs::create_dir_all(&team)?;
        fs::write(team.join(format!("app-{number}.yaml")), workload_with_budget(number))?;
    }
    let name = "team-0/app-0.yaml";
    let [cold] =
        medians(5, [linter().current_dir(folder.path()).args(["lint", name, "--with=."])])?;
    let mut client = LanguageClient::start(linter(), folder.path())?;
    client.open(name, &workload_with_budget(0))?;
    client.diagnostics(name)?;

    println!(
        "### {edits} edits of one file among {files}; `lint FILE --with .` takes {}\n",
        milliseconds(cold)
    );
    println!(
        "| Edits so far | Median | 99th percentile | Median times `lint` | Resident MiB |\n|--:|--:|--:|--:|--:|"
    );
    let mut times = Vec::new();
    for edit in 1..=edits {
        // Four replicas block the budget and five do not. The comment makes each text a new one.
        let replicas = 4 + edit % 2;
        let text = workload_with_budget(0)
            .replace("replicas: 3", &format!("replicas: {replicas} # {edit}"));
        let began = Instant::now();
        client.change(name, &text)?;
        let found = client.diagnostics(name)?.context("no diagnostics")?;
        times.push(began.elapsed());
        let blocks = found.iter().any(|it| it["code"] == "pdb-blocks-eviction");
        ensure!(blocks == (replicas == 4), "the diagnostics are not those of edit {edit}");
        if [edits / 100, edits / 10, edits / 2, edits].contains(&edit) {
            times.sort();
            let (median, slow) = (times[times.len() / 2], times[times.len() * 99 / 100]);
            println!(
                "| {edit} | {} | {} | {:.2} | {} |",
                milliseconds(median),
                milliseconds(slow),
                median.div_duration_f64(cold),
                resident_kib(client.process_id())? / 1024
            );
        }
    }
    println!();
    Ok(())
}

fn resident_kib(process: u32) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
