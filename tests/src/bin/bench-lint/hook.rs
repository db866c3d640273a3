//! One file, from the start of the process to its exit.

use anyhow::{Result, ensure};
use seaworthy_tests::programs::{linter, tool};

use crate::scale::workload_with_budget;
use crate::timing::{medians, milliseconds, once};

pub(crate) fn one_file(quick: bool) -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("app.yaml"), workload_with_budget(0))?;
    let [mut alone, mut with] = ["lint app.yaml", "lint app.yaml --with ."].map(|line| {
        let mut command = linter();
        command.current_dir(folder.path()).args(line.split(' '));
        command
    });
    ensure!(once(&mut alone)?.1.status.code() == Some(1), "the file's budget was not reported");
    let runs = if quick { 11 } else { 301 };
    let [nothing, alone, with] = medians(runs, [&mut tool("true"), &mut alone, &mut with])?;

    println!(
        "### One file with a Deployment and a budget, its finding printed: median of {runs}\n"
    );
    println!("| Command | Time | Times `true` |\n|---|--:|--:|");
    for (command, time) in
        [("true", nothing), ("seaworthy lint FILE", alone), ("seaworthy lint FILE --with .", with)]
    {
        println!(
            "| `{command}` | {} | {:.1} |",
            milliseconds(time),
            time.div_duration_f64(nothing)
        );
    }
    println!();
    Ok(())
}
