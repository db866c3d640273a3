//! The `init` command.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use seaworthy_policies::inert;
use seaworthy_policies::unstable::newest_ruleset;

use super::input::cache_folder;
use crate::check::write_baseline;
use crate::exit::Exit;
use crate::files::{Files, relative};
use crate::linter::Linter;
use crate::options::Options;
use crate::report::{Listed, counted, write_remarks};
use crate::settings::CONFIG_FILE;
use crate::{init, output};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Also accept today's findings, so that only new ones fail
    #[arg(
        long,
        alias = "write-baseline",
        value_name = "FILE",
        num_args = 0..=1,
        default_missing_value = "seaworthy-baseline.json"
    )]
    baseline: Option<PathBuf>,
}

pub(super) fn run(args: &Args) -> anyhow::Result<Exit> {
    let mut files = Files::on_disk(".");
    let baseline = args.baseline.as_ref().map(|path| relative(files.current(), &files.real(path)));
    for path in [Path::new(CONFIG_FILE)].into_iter().chain(args.baseline.as_deref()) {
        ensure!(
            path.symlink_metadata().is_err(),
            "{} is there already, and init overwrites nothing",
            path.display()
        );
    }
    ensure!(baseline.as_deref() != Some(Path::new(CONFIG_FILE)), "the baseline needs its own file");
    // The new config will hide any above this folder, so what is found must not depend on those.
    let draft = format!("ruleset: {}\n", newest_ruleset());
    files.set(CONFIG_FILE, draft.as_str());
    let options = Options {
        cache: cache_folder(),
        writes_baseline: baseline.is_some(),
        baseline: baseline.clone(),
        ..Options::new(["."])
    };
    let mut linter = Linter::new(files, options);
    let mut checked = linter.check_in_detail()?;
    let inputs = linter.inputs().context("nothing was checked")?;
    let charts = init::chart_environments(linter.files(), inputs);
    if !charts.is_empty() {
        linter.edit(CONFIG_FILE, format!("{draft}render:\n{charts}"));
        checked = linter.check_in_detail()?;
    }
    let inputs = linter.inputs().context("nothing was checked")?;
    let config = init::config(inputs, linter.files().current(), &charts, baseline.as_deref());

    let mut written = CONFIG_FILE.to_owned();
    if let Some(path) = &baseline {
        write_baseline(path, &checked.accepted)?;
        let findings = counted(checked.report.summary.baselined, "finding");
        written += &format!(", and {} with {findings}", path.display());
    }
    File::create_new(CONFIG_FILE)
        .and_then(|mut file| file.write_all(config.as_bytes()))
        .with_context(|| format!("{CONFIG_FILE}: cannot write"))?;

    let report = &checked.report;
    output::to_stderr(|out| write_remarks(&report.gaps().named_errors(), &[], out))?;
    output::to_stdout(|out| {
        report.write_summary(Listed::None, out)?;
        writeln!(out, "\nWrote {}.", inert(&written))?;
        if !report.errors.is_empty() {
            writeln!(
                out,
                "`seaworthy lint` exits with 2 until the errors above are mended or excluded."
            )?;
        }
        if report.findings.is_empty() {
            return writeln!(out, "Next, run `seaworthy lint` in your hook or pipeline.");
        }
        writeln!(
            out,
            "Next, run `seaworthy lint` to see the findings. To fail only on new ones, pass --since \
             in CI, or\nrun `seaworthy lint --write-baseline FILE` and add `baseline: FILE` to \
             the config."
        )
    })?;
    Ok(Exit::Clean)
}
