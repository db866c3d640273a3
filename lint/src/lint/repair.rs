//! Drives the fixer for `--fix` and `--diff` until nothing is left that it can do.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use rayon::prelude::*;

use super::check::{Checked, Checker};
use super::load;
use crate::fix::{self, Outcome, Request};
use crate::input::{Inputs, SourceFile};
use crate::output;
use crate::report::{Entry, Remark};

/// One fix can uncover another, and fixes to one list go one at a time.
const MAX_ROUNDS: usize = 100;

struct Change {
    before: Arc<SourceFile>,
    after: Arc<SourceFile>,
    fixes: usize,
}

/// By file name.
type Changes = BTreeMap<Arc<str>, Change>;

pub(super) fn run(checker: &Checker<'_>) -> anyhow::Result<Checked> {
    if checker.args.diff {
        return preview(checker);
    }
    let reads_stdin = checker.args.paths.iter().any(|path| path == Path::new("-"));
    anyhow::ensure!(!reads_stdin, "--fix cannot write to standard input; --diff shows the changes");
    let (mut fixed, mut errors, mut pass) = (0, Vec::new(), 1);
    loop {
        let mut inputs = load(checker.args)?;
        let mut checked = checker.check(&inputs);
        let changes = if errors.is_empty() && pass < MAX_ROUNDS {
            converge(checker, &mut inputs, &mut checked)
        } else {
            Changes::new()
        };
        for change in changes.values() {
            match write(change) {
                Ok(()) => fixed += change.fixes,
                Err(error) => errors.push(Remark::about(
                    change.before.name.clone(),
                    format!("not fixed: {error:#}"),
                )),
            }
        }
        // An overlay is built from the files on disk, so what its fixes did shows only in a new pass.
        let rendered = inputs.texts.iter().filter(|text| !text.is_plain());
        let is_stale = rendered
            .flat_map(|text| text.written_files())
            .any(|file| changes.contains_key(&file.name));
        if changes.is_empty() || (errors.is_empty() && !is_stale) {
            checked.report.summary.fixed = fixed;
            checked.report.errors.extend(errors);
            return Ok(checked);
        }
        pass += 1;
    }
}

/// Prints the diff. The result is that of the files as they still are.
fn preview(checker: &Checker<'_>) -> anyhow::Result<Checked> {
    let mut inputs = load(checker.args)?;
    let mut unchanged = checker.check(&inputs);
    let mut checked = checker.check(&inputs);
    let changes = converge(checker, &mut inputs, &mut checked);
    unchanged.report.notices = checked.report.notices;
    let is_terminal = std::io::stdout().is_terminal();
    output::to_raw_stdout(|out| {
        changes.iter().try_for_each(|(name, Change { before, after, .. })| {
            let diff = fix::diff(name, before.source.text(), after.source.text());
            if is_terminal {
                diff.lines()
                    .try_for_each(|line| writeln!(out, "{}", seaworthy_policies::inert(line)))
            } else {
                out.write_all(diff.as_bytes())
            }
        })
    })?;
    Ok(unchanged)
}

/// Fixes and checks again, in memory. Leaves in `checked` what remains, and why it does.
fn converge(checker: &Checker<'_>, inputs: &mut Inputs, checked: &mut Checked) -> Changes {
    let mut changes = Changes::new();
    for _ in 0..MAX_ROUNDS {
        let (round, reasons) = fix_once(checker, checked, &changes);
        if round.is_empty() {
            checked.report.notices.extend(reasons);
            break;
        }
        for change in round {
            let name = change.before.name.clone();
            let earlier = changes.remove(&name);
            let (before, fixes) =
                earlier.map_or((change.before, 0), |earlier| (earlier.before, earlier.fixes));
            changes
                .insert(name, Change { before, after: change.after, fixes: fixes + change.fixes });
        }
        for text in inputs.texts.iter_mut().filter(|text| text.is_plain()) {
            if let Some(change) = changes.get(&text.file.name) {
                text.file = change.after.clone();
            }
        }
        *checked = checker.check(inputs);
    }
    changes
}

type Work<'a> = (&'a Arc<SourceFile>, Vec<&'a Entry>, Vec<Request<'a>>);

fn fix_once(
    checker: &Checker<'_>,
    checked: &Checked,
    changes: &Changes,
) -> (Vec<Change>, Vec<Remark>) {
    let mut reasons = Vec::new();
    let mut by_file: BTreeMap<&str, Work<'_>> = BTreeMap::new();
    for (entry, target) in checked.report.findings.iter().zip(&checked.targets) {
        let Some(fix) = entry.fix.as_ref().filter(|fix| fix.safe || checker.args.unsafe_fixes)
        else {
            continue;
        };
        let is_current = |file: &Arc<SourceFile>| {
            changes.get(&file.name).is_none_or(|change| Arc::ptr_eq(&change.after, file))
        };
        match target {
            Some(Ok(target)) if is_current(&target.file) => {
                let (_, entries, requests) = by_file.entry(&target.file.name).or_insert((
                    &target.file,
                    Vec::new(),
                    Vec::new(),
                ));
                entries.push(entry);
                requests.push(Request {
                    place: target.object,
                    patch: target.translated.as_ref().unwrap_or(&fix.patch),
                });
            }
            Some(Err(reason)) => reasons.push(left_alone(entry, reason)),
            _ => {}
        }
    }
    let (round, refusals): (Vec<_>, Vec<_>) =
        by_file.into_par_iter().map(|(_, work)| fix_file(work)).unzip();
    reasons.extend(refusals.into_iter().flatten());
    (round.into_iter().flatten().collect(), reasons)
}

fn fix_file((file, entries, requests): Work<'_>) -> (Option<Change>, Vec<Remark>) {
    let fixed = fix::apply(&file.source, &requests);
    let mut reasons = Vec::new();
    let mut fixes = 0;
    for (entry, outcome) in entries.into_iter().zip(&fixed.outcomes) {
        match outcome {
            Outcome::Applied => fixes += 1,
            Outcome::Deferred => {}
            Outcome::LeftAlone(reason) => reasons.push(left_alone(entry, reason)),
        }
    }
    let after =
        fixed.bytes.map(|bytes| SourceFile::decode(bytes, file.name.clone(), file.path.clone()));
    let after = after.and_then(|result| result.map_err(|refusal| reasons.push(refusal)).ok());
    (after.map(|after| Change { before: file.clone(), after, fixes }), reasons)
}

fn left_alone(entry: &Entry, reason: impl std::fmt::Display) -> Remark {
    let message = format!("{} on {} was not fixed: {reason}", entry.rule.id(), entry.field.object);
    Remark { place: entry.field.place.clone(), message }
}

fn write(Change { before, after, .. }: &Change) -> anyhow::Result<()> {
    let bytes = |file: &SourceFile| {
        file.source.encode(file.source.text()).context("its encoding is broken")
    };
    fix::write(before.path.as_deref().context("it is no file")?, &bytes(before)?, &bytes(after)?)
}
