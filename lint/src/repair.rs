//! Checks and fixes in turn, until nothing is left that the fixer can do.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use rayon::prelude::*;

use crate::check::Checked;
use crate::files::{Files, STDIN, SourceFile};
use crate::fix::{self, ObjectPatch, Outcome};
use crate::linter::Linter;
use crate::report::{Diagnostic, Remark};

/// One fix can uncover another, and fixes to one list go one at a time.
const MAX_ROUNDS: usize = 100;

pub(crate) struct Change {
    before: Arc<SourceFile>,
    after: Arc<SourceFile>,
    fixes: usize,
}

impl Change {
    /// The old and the new content as they are on disk, with any byte order mark.
    fn as_utf8(&self) -> Option<[String; 2]> {
        let text = |file| String::from_utf8(encoded(file).ok()?).ok();
        // Without a byte order mark, UTF-16 can pass for UTF-8 that is full of zeros.
        let before = text(&self.before).filter(|text| !text.contains('\0'))?;
        Some([before, text(&self.after)?])
    }

    pub(crate) fn diff(&self) -> String {
        let decoded = || [&self.before, &self.after].map(|file| file.text().to_owned());
        let [before, after] = self.as_utf8().unwrap_or_else(decoded);
        fix::diff(&self.before.name, &before, &after)
    }
}

/// By file name.
pub(crate) type Changes = BTreeMap<Arc<str>, Change>;

/// Writes the fixes to the files, and returns what is still found.
pub(crate) fn write_fixes(linter: &mut Linter, with_unsafe: bool) -> anyhow::Result<Checked> {
    let (mut fixed, mut errors) = (0, Vec::new());
    let mut pass = 1;
    loop {
        let mut checked = linter.check_in_detail()?;
        let mut changes = Changes::new();
        if errors.is_empty() && pass <= MAX_ROUNDS {
            changes = fix_in_memory(linter, &mut checked, with_unsafe, &mut errors)?;
        } else if errors.is_empty() {
            let (round, _) = fix_once(linter.files(), &checked, &changes, with_unsafe);
            errors.extend(round.iter().map(unfinished));
        }
        let overlay_files = linter.overlay_files();
        let mut is_stale = false;
        for change in changes.values() {
            match write(change) {
                Ok(()) => fixed += change.fixes,
                Err(error) => {
                    let message = format!("not fixed: {error:#}");
                    errors.push(Remark::about(change.before.name.clone(), message));
                }
            }
            is_stale |= overlay_files.contains(path_of(&change.before));
            linter.revert(path_of(&change.before));
        }
        if changes.is_empty() || (errors.is_empty() && !is_stale) {
            checked.report.summary.fixed = fixed;
            checked.report.errors.extend(errors);
            return Ok(checked);
        }
        pass += 1;
    }
}

/// The changes that fixing would make, and what is found in the files as they still are.
pub(crate) fn preview_fixes(
    linter: &mut Linter,
    with_unsafe: bool,
) -> anyhow::Result<(Checked, Changes)> {
    let mut unchanged = linter.check_in_detail()?;
    let mut checked = linter.check_in_detail()?;
    let changes = fix_in_memory(linter, &mut checked, with_unsafe, &mut unchanged.report.errors)?;
    unchanged.report.notices = checked.report.notices;
    if changes.is_empty() {
        unchanged
            .report
            .notices
            .push(Remark::general("there is nothing to fix, so the diff is empty"));
    }
    for change in changes.values().filter(|change| change.as_utf8().is_none()) {
        let message = "it is not UTF-8, so `git apply` will refuse its diff; --fix can change it";
        unchanged.report.notices.push(Remark::about(change.before.name.clone(), message));
    }
    Ok((unchanged, changes))
}

/// Leaves in `checked` what remains, and why it does. A base or patch gets one round of fixes: the
/// overlays that use it are built again only once it is written.
fn fix_in_memory(
    linter: &mut Linter,
    checked: &mut Checked,
    with_unsafe: bool,
    errors: &mut Vec<Remark>,
) -> anyhow::Result<Changes> {
    let overlay_files = linter.overlay_files();
    let mut changes = Changes::new();
    for done in 0.. {
        let (round, reasons) = fix_once(linter.files(), checked, &changes, with_unsafe);
        if round.is_empty() {
            checked.report.notices.extend(reasons);
            break;
        }
        if done == MAX_ROUNDS {
            errors.extend(round.iter().map(unfinished));
            break;
        }
        for mut change in round {
            let path = path_of(&change.after);
            if !overlay_files.contains(path) {
                linter.edit(path, encoded(&change.after)?);
            }
            if let Some(earlier) = changes.remove(&change.before.name) {
                change.before = earlier.before;
                change.fixes += earlier.fixes;
            }
            changes.insert(change.before.name.clone(), change);
        }
        *checked = linter.check_in_detail()?;
    }
    Ok(changes)
}

/// The fixes to one file, each beside its finding.
struct FileFixes<'a> {
    file: &'a Arc<SourceFile>,
    findings: Vec<&'a Diagnostic>,
    patches: Vec<ObjectPatch<'a>>,
}

/// Also gives the reason for each fix that cannot be made.
fn fix_once(
    files: &Files,
    checked: &Checked,
    changes: &Changes,
    with_unsafe: bool,
) -> (Vec<Change>, Vec<Remark>) {
    let mut reasons = Vec::new();
    let mut by_file: BTreeMap<&str, FileFixes<'_>> = BTreeMap::new();
    for (finding, target) in checked.report.findings.iter().zip(&checked.targets) {
        let (Some(fix), Some(target)) = (&finding.fix, target) else { continue };
        if !fix.safe && !with_unsafe {
            continue;
        }
        let target = match target {
            Ok(target) => target,
            Err(reason) => {
                reasons.push(left_alone(finding, reason));
                continue;
            }
        };
        let file = &target.file;
        if file.path.as_deref().is_some_and(|path| !files.may_fix(path)) {
            let reason =
                "its file lies or is linked outside what is being linted; name the file itself";
            reasons.push(left_alone(finding, reason));
            continue;
        }
        // A finding in a base that an earlier round changed is about its old text.
        if changes.get(&file.name).is_some_and(|change| change.after.text() != file.text()) {
            continue;
        }
        let empty = FileFixes { file, findings: Vec::new(), patches: Vec::new() };
        let fixes = by_file.entry(&file.name).or_insert(empty);
        fixes.findings.push(finding);
        let patch = target.translated.as_deref().unwrap_or(&fix.patch);
        fixes.patches.push(ObjectPatch { place: target.document, patch });
    }
    let (round, refusals): (Vec<_>, Vec<_>) =
        by_file.into_par_iter().map(|(_, fixes)| fix_file(fixes)).unzip();
    reasons.extend(refusals.into_iter().flatten());
    (round.into_iter().flatten().collect(), reasons)
}

fn fix_file(FileFixes { file, findings, patches }: FileFixes<'_>) -> (Option<Change>, Vec<Remark>) {
    let fixed = fix::apply(&file.source, &patches);
    let mut reasons = Vec::new();
    let mut fixes = 0;
    for (finding, outcome) in findings.into_iter().zip(&fixed.outcomes) {
        match outcome {
            Outcome::Applied => fixes += 1,
            Outcome::Deferred => {}
            Outcome::LeftAlone(reason) => reasons.push(left_alone(finding, reason)),
        }
    }
    let Some(bytes) = fixed.bytes else { return (None, reasons) };
    match SourceFile::decode(bytes, file.name.clone(), file.path.clone()) {
        Ok(after) => (Some(Change { before: file.clone(), after, fixes }), reasons),
        Err(error) => {
            reasons.push(error);
            (None, reasons)
        }
    }
}

fn unfinished(change: &Change) -> Remark {
    let message = format!("fixes remain after the limit of {MAX_ROUNDS} rounds; run --fix again");
    Remark::about(change.before.name.clone(), message)
}

fn left_alone(finding: &Diagnostic, reason: impl std::fmt::Display) -> Remark {
    let (rule, object) = (finding.rule.id(), &finding.field.object);
    let message = format!("{rule} on {object} was not fixed: {reason}");
    Remark { location: finding.field.location.clone(), message }
}

fn path_of(file: &SourceFile) -> &Path {
    file.path.as_deref().unwrap_or(Path::new(STDIN))
}

fn encoded(file: &SourceFile) -> anyhow::Result<Vec<u8>> {
    file.source.encode(file.text()).context("its encoding is broken")
}

fn write(Change { before, after, .. }: &Change) -> anyhow::Result<()> {
    let path = before.path.as_deref().context("it is no file")?;
    fix::write(path, &encoded(before)?, &encoded(after)?)
}
