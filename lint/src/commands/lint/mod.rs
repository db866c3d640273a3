//! The `lint` command.

mod args;
mod pre_commit;

use std::io::{IsTerminal, Write};
use std::path::Path;

use anyhow::{Context, ensure};

pub(crate) use self::args::Args;
use crate::check::write_baseline;
use crate::exit::Exit;
use crate::files::{Files, STDIN};
use crate::linter::Linter;
use crate::repair::{self, Changes};
use crate::report::{Format, Listed, Remark, Report, counted, write_remarks};
use crate::{atomic_file, output};

pub(crate) fn run(args: &Args) -> anyhow::Result<Exit> {
    let mut options = args.options();
    // What a deleted file leaves broken can be anywhere, and so can a workload that lost its budget.
    let compares = options.since.is_some() && !args.paths.is_empty();
    let is_widened = args.pre_commit && (compares || pre_commit::deletes_input()?);
    if is_widened {
        // The files that are not part of the commit are checked, and never changed.
        if args.fix && !args.paths.is_empty() {
            let mut linter = Linter::new(Files::on_disk("."), options.clone());
            repair::write_fixes(&mut linter, args.unsafe_fixes)?;
        }
        options.paths = args.paths.iter().cloned().chain([".".into()]).collect();
    } else if args.pre_commit && args.paths.is_empty() {
        return Ok(Exit::Clean);
    }
    ensure!(
        options.since.is_none() || !options.paths.iter().any(|path| path == Path::new(STDIN)),
        "--since cannot tell what standard input was; name it with --stdin-filename"
    );
    let mut files = Files::on_disk(".");
    if let Some(path) = &args.stdin_filename {
        let content = files.read(Path::new(STDIN), &path.to_string_lossy().into())?;
        files.set(path, content);
    }
    let mut linter = Linter::new(files, options);
    for path in args.output.iter().chain(&args.write_baseline) {
        linter.files().check_output(path)?;
    }
    let mut checked = if args.diff {
        let (checked, changes) = repair::preview_fixes(&mut linter, args.unsafe_fixes)?;
        print_diff(&changes)?;
        checked
    } else if args.fix && !is_widened {
        ensure!(
            !args.paths.iter().any(|path| path == Path::new(STDIN)),
            "--fix cannot write to standard input; --diff shows the changes"
        );
        repair::write_fixes(&mut linter, args.unsafe_fixes)?
    } else {
        linter.check_in_detail()?
    };

    if let Some(path) = &args.write_baseline {
        write_baseline(path, &checked.accepted)?;
        let (findings, entries) = (checked.report.summary.baselined, checked.accepted.len());
        let mut message = format!("wrote {}", counted(findings, "finding"));
        if entries != findings {
            let noun = if entries == 1 { "entry" } else { "entries" };
            message += &format!(
                " as {entries} {noun}: one for each rule and object, with all its environments"
            );
        }
        checked.report.notices.push(Remark::about(path.to_string_lossy().into(), message));
    }
    emit(args, &checked.report)?;
    let exit = match checked.fails {
        _ if !checked.report.errors.is_empty() => Exit::Trouble,
        true => Exit::Findings,
        false => Exit::Clean,
    };
    // The process is about to end, and freeing a large run piece by piece would only delay that.
    linter.leak();
    std::mem::forget(checked);
    Ok(exit)
}

fn print_diff(changes: &Changes) -> anyhow::Result<()> {
    let is_terminal = std::io::stdout().is_terminal();
    output::to_raw_stdout(|out| {
        for change in changes.values() {
            let diff = change.diff();
            if !is_terminal {
                out.write_all(diff.as_bytes())?;
                continue;
            }
            for line in diff.lines() {
                writeln!(out, "{}", seaworthy_policies::inert(line))?;
            }
        }
        Ok(())
    })
}

/// Writes the report, and to standard error whatever a person would otherwise not see.
fn emit(args: &Args, report: &Report) -> anyhow::Result<()> {
    let write = |out: &mut dyn Write| report.write(args.format, out);
    let shown = match &args.output {
        Some(path) => {
            let mut bytes = Vec::new();
            write(&mut bytes)?;
            if args.format == Format::Pretty {
                report.write_summary(Listed::All, &mut bytes)?;
                bytes = anstream::adapter::strip_bytes(&bytes).into_vec();
            }
            atomic_file::write(path, &bytes)
                .with_context(|| format!("{}: cannot write", path.display()))?;
            None
        }
        // The diff has taken standard output.
        None if args.diff => None,
        None if args.format == Format::Pretty => {
            output::to_stdout(write).map(|()| Some(args.format))?
        }
        None => output::to_raw_stdout(write).map(|()| Some(args.format))?,
    };
    let is_json = shown == Some(Format::Json);
    output::to_stderr(|out| {
        write_remarks(
            &report.gaps().named_errors(),
            if is_json { &[] } else { &report.notices },
            out,
        )
    })?;
    match shown {
        Some(Format::Pretty) => {
            output::to_stdout(|out| report.write_summary(Listed::NotErrors, out))
        }
        Some(Format::Json) => Ok(()),
        Some(Format::Concise) => output::to_stderr(|out| report.write_summary(Listed::None, out)),
        _ => output::to_stderr(|out| report.write_summary(Listed::NotErrors, out)),
    }
}
