//! All rules on the corpus's plain manifests.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use seaworthy_document::yaml::read_documents;
use seaworthy_tests::programs::{linter, shared_dir, tool};
use tempfile::TempDir;

use crate::bare;
use crate::timing::{json_of, medians, milliseconds};

/// Copies the files that hold only manifests and need no renderer, so that every program reads the same.
pub(crate) fn plain_files(quick: bool) -> Result<(TempDir, String)> {
    let corpus = shared_dir().join("corpus");
    let copy = tempfile::tempdir()?;
    let (mut files, mut size) = (0, 0);
    for path in bare::files_under(&corpus)?.iter().step_by(if quick { 40 } else { 1 }) {
        let mut bytes = fs::read(path)?;
        // The bare parser needs the final newline that kubectl and the linter supply.
        if !bytes.ends_with(b"\n") {
            bytes.push(b'\n');
        }
        if is_plain_manifest(path, &bytes) {
            let target = copy.path().join("corpus").join(path.strip_prefix(&corpus)?);
            fs::create_dir_all(target.parent().context("a file has a folder")?)?;
            fs::write(target, &bytes)?;
            (files, size) = (files + 1, size + bytes.len());
        }
    }
    Ok((copy, format!("{files} files, {:.1} MB", size as f64 / 1e6)))
}

fn is_plain_manifest(path: &Path, bytes: &[u8]) -> bool {
    let has_only_objects = |documents: Vec<seaworthy_document::Document>| {
        let all_have = |field| documents.iter().all(|document| document.root().at(field).is_some());
        !documents.is_empty()
            && ["/apiVersion", "/kind", "/metadata/name"].into_iter().all(all_have)
    };
    path.extension().is_some_and(|extension| extension == "yaml")
        && !path.with_file_name("kustomization.yaml").exists()
        && read_documents(bytes).is_ok_and(has_only_objects)
        && bare::count_events(bytes).is_ok()
}

fn in_folder(mut command: Command, folder: &TempDir, arguments: &str) -> Command {
    command.current_dir(folder.path()).args(arguments.split_whitespace());
    command
}

pub(crate) fn beside_peers(quick: bool) -> Result<()> {
    let (folder, size) = plain_files(quick)?;
    fs::write(folder.path().join("peers.rego"), include_str!("peers.rego"))?;
    let mut ours = in_folder(linter(), &folder, "lint corpus --ruleset latest --format json");
    let mut conftest =
        in_folder(tool("conftest"), &folder, "test corpus --policy peers.rego --output json");
    let arguments =
        "--directory corpus --framework kubernetes --skip-download --quiet --compact --output json";
    let mut checkov = in_folder(tool("checkov"), &folder, arguments);
    checkov.env("CKV_SKIP_PACKAGE_UPDATE_CHECK", "true");

    let found = json_of(&mut ours)?.1["findings"].as_array().map_or(0, Vec::len);
    let results = json_of(&mut conftest)?.1;
    let failures =
        results.as_array().into_iter().flatten().filter_map(|file| file["failures"].as_array());
    let denied: usize = failures.map(Vec::len).sum();
    let (checkov_time, report) = json_of(&mut checkov)?;
    let failed = report["summary"]["failed"].as_u64().unwrap_or_default();
    ensure!(
        found > 0 && denied > 0 && failed > 0,
        "a program found nothing, so it may have read nothing"
    );
    let runs = if quick { 1 } else { 5 };
    let [our_time, conftest_time] = medians(runs, [&mut ours, &mut conftest])?;

    println!("### Beside other tools: {size}, all cores, median of {runs} (checkov once)\n");
    println!("| Program | Checks | Findings | Time | Times Seaworthy's |\n|---|---|--:|--:|--:|");
    for (program, checks, count, time) in [
        (
            "seaworthy",
            "every rule, across objects; warnings and errors printed",
            found as u64,
            our_time,
        ),
        (
            "conftest",
            "two rules on single objects: a zero budget, missing requests",
            denied as u64,
            conftest_time,
        ),
        ("checkov", "its built-in Kubernetes checks, mostly of security", failed, checkov_time),
    ] {
        let ratio = time.div_duration_f64(our_time);
        println!("| {program} | {checks} | {count} | {} | {ratio:.1} |", milliseconds(time));
    }
    println!();
    Ok(())
}

pub(crate) fn beside_parser(quick: bool) -> Result<()> {
    let (folder, size) = plain_files(quick)?;
    let mut ours = in_folder(linter(), &folder, "lint corpus --ruleset latest --format json");
    ours.env("RAYON_NUM_THREADS", "1");
    let mut bare =
        in_folder(Command::new(std::env::current_exe()?), &folder, "--bare-parse corpus");
    let runs = if quick { 3 } else { 21 };
    let [our_time, bare_time] = medians(runs, [&mut ours, &mut bare])?;

    println!("### Beside the parser alone: {size}, one thread, median of {runs}\n");
    println!("| Work | Time | Times the parser's |\n|---|--:|--:|");
    for (work, time) in
        [("libyaml-safer's events, discarded", bare_time), ("seaworthy lint", our_time)]
    {
        println!("| {work} | {} | {:.2} |", milliseconds(time), time.div_duration_f64(bare_time));
    }
    println!();
    Ok(())
}
