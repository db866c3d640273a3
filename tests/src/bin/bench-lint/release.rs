//! Today's linter beside the released one, taking turns on the same input.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use seaworthy_tests::process::measure;
use seaworthy_tests::programs::linter;

use crate::timing::{json_of, medians, milliseconds};
use crate::{corpus, renders, scale};

pub(crate) fn compare(released: Option<&Path>, quick: bool) -> Result<()> {
    let released =
        released.context("name the released linter with --released; .ci/bench builds it")?;
    // Each command runs in its input's folder, where a relative path would lead nowhere.
    let released = released.canonicalize().with_context(|| released.display().to_string())?;
    let row = |name: &str, folder: &Path, arguments: &str, runs: usize| {
        print_row(name, folder, arguments, &released, if quick { 1 } else { runs })
    };
    println!("### Beside the release: all cores, medians\n");
    println!(
        "| Input | Findings | Runs | Release | Today | Time, to the release's | \
         Peak memory, to the release's |\n|---|--:|--:|--:|--:|--:|--:|"
    );

    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("app.yaml"), scale::workload_with_budget(0))?;
    row("one file", folder.path(), "app.yaml", 301)?;
    row("one file, `--with .`", folder.path(), "app.yaml --with .", 301)?;

    let (folder, size) = corpus::plain_files(quick)?;
    row(&format!("the corpus: {size}"), folder.path(), "corpus", 21)?;

    let count = if quick { 500 } else { 10_000 };
    for (name, layout) in scale::LAYOUTS {
        let folder = tempfile::tempdir()?;
        layout(folder.path(), count)?;
        row(&format!("{count} workloads, {name}"), folder.path(), ".", 11)?;
    }

    let (apps, folder) = (if quick { 2 } else { 20 }, tempfile::tempdir()?);
    renders::write_repository(folder.path(), apps)?;
    let overlays = apps * renders::ENVIRONMENTS.len();
    row(&format!("{overlays} overlays and {apps} charts"), folder.path(), ".", 11)?;
    row("one base among them, `--with .`", folder.path(), "app-0/base/app.yaml --with .", 11)?;
    println!();
    Ok(())
}

fn print_row(
    name: &str,
    folder: &Path,
    arguments: &str,
    released: &Path,
    runs: usize,
) -> Result<()> {
    let [mut release, mut today] = [Command::new(released), linter()];
    for command in [&mut release, &mut today] {
        command.current_dir(folder).args(["lint", "--format", "json"]).args(arguments.split(' '));
    }
    // The release has no render cache, and bench-render measures ours.
    today.arg("--no-cache");
    // A ratio means nothing unless both did the same work. These runs also warm the file cache.
    let found = fingerprints(&mut release)?;
    ensure!(!found.is_empty(), "{name}: nothing was found, so perhaps nothing was read");
    ensure!(found == fingerprints(&mut today)?, "{name}: the two programs have different findings");

    let [release_time, time] = medians(runs, [&mut release, &mut today])?;
    let memory = measure(&today)?.peak_bytes as f64 / measure(&release)?.peak_bytes as f64;
    println!(
        "| {name} | {} | {runs} | {} | {} | {:.2} | {memory:.2} |",
        found.len(),
        milliseconds(release_time),
        milliseconds(time),
        time.div_duration_f64(release_time),
    );
    Ok(())
}

/// Those of errors and warnings. Findings of a later rule set are notes, so they are not among them.
fn fingerprints(command: &mut Command) -> Result<Vec<String>> {
    let (_, report) = json_of(command)?;
    let findings = report["findings"].as_array().context("a list of findings")?.iter();
    let failing = findings.filter(|finding| finding["severity"] != "note");
    Ok(failing.map(|finding| finding["fingerprint"].to_string()).collect())
}
