//! What it costs to refuse input that is past a limit.

mod expressions;
mod gitops;
mod rendering;

use std::fs;
use std::path::Path;

use anyhow::Result;
use seaworthy_tests::process::{Measured, measure};
use seaworthy_tests::programs::{linter, tool};

use crate::timing::{milliseconds, once};

struct Case {
    name: &'static str,
    /// Fills an empty folder, and returns further flags for `lint`.
    make: fn(&Path) -> Result<&'static str>,
    /// The output must hold this, or the input was not refused for the intended cause.
    words: &'static str,
}

pub(crate) fn refusals(quick: bool) -> Result<()> {
    println!("### Input past a limit, one run each\n");
    println!("| Input | Time | Peak memory |\n|---|--:|--:|");
    let cases = [rendering::CASES, gitops::CASES, expressions::CASES].into_iter().flatten();
    let mut faults = Vec::new();
    for case in cases.step_by(if quick { 5 } else { 1 }) {
        let folder = tempfile::tempdir()?;
        let flags = (case.make)(folder.path())?;
        let mut command = linter();
        command.current_dir(folder.path()).args(["lint", "--no-cache", "--ruleset=latest"]);
        let Measured { wall, peak_bytes, output } =
            measure(command.args(flags.split_whitespace()))?;
        println!("| {} | {} | {} MiB |", case.name, milliseconds(wall), peak_bytes >> 20);
        let said = String::from_utf8([output.stderr, output.stdout].concat())?;
        if !said.contains(case.words) {
            faults.push(format!("{}: `{}` is not in\n{said:.600}", case.name, case.words));
        }
    }
    println!();
    anyhow::ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

/// Returns no flags, so that a case can end with it.
fn write(folder: &Path, name: &str, content: impl ToString) -> Result<&'static str> {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap_or(folder))?;
    fs::write(path, content.to_string())?;
    Ok("")
}

/// `line` is split at spaces.
fn run(folder: &Path, program: &str, line: &str) -> Result<()> {
    once(tool(program).args(line.split(' ')).current_dir(folder)).map(drop)
}
