//! Fixes and suppressions as code actions.

use std::path::Path;

use seaworthy_document::yaml::Source;
use seaworthy_policies::inert;
use serde_json::{Value, json};

use super::diagnostics::Published;
use super::protocol::{Position, Range, last_line};
use super::workspace::Workspace;
use crate::files::has_extension;
use crate::fix::{self, ObjectPatch};
use crate::locate::FixTarget;
use crate::report::{Diagnostic, Location};
use crate::text::indent;

/// Fixes come before suppressions.
pub(super) fn at(workspace: &Workspace, uri: &str, range: Range) -> Vec<Value> {
    let published = Published::new(workspace.files(), workspace.documents());
    let (mut fixes, mut suppressions) = (Vec::new(), Vec::new());
    for (finding, place, target) in workspace.findings_on(uri, range.start.line..=range.end.line) {
        let action = |title: String, edit: Value| {
            let diagnostics = [published.diagnostic(finding, place)];
            json!({"title": inert(&title), "kind": "quickfix", "diagnostics": diagnostics, "edit": edit})
        };
        if let Some(fix) = &finding.fix
            && let Some(edit) = target.and_then(|target| fixing(workspace, finding, target))
        {
            let caution = if fix.safe { "" } else { " (changes behaviour)" };
            let mut action = action(format!("Fix{caution}: {}", finding.help), edit);
            action["isPreferred"] = fix.safe.into();
            fixes.push(action);
        }
        if let Some(edit) = suppressing(workspace, finding, place) {
            suppressions.push(action(format!("Ignore {} here", finding.rule.id()), edit));
        }
    }
    fixes.extend(suppressions);
    fixes
}

fn fixing(workspace: &Workspace, finding: &Diagnostic, target: &FixTarget) -> Option<Value> {
    let FixTarget { file, document, translated } = target;
    let patch = translated.as_deref().or(finding.fix.as_ref().map(|fix| &fix.patch))?;
    let fixed = fix::apply(&file.source, &[ObjectPatch { place: *document, patch }]);
    let fixed = Source::decode(fixed.bytes?).ok()?;
    let path = file.path.as_deref().filter(|path| workspace.files().may_fix(path))?;
    edit(workspace, path, file.text(), fixed.text())
}

/// Puts a comment above the line, unless it would become part of a value there.
fn suppressing(workspace: &Workspace, finding: &Diagnostic, place: &Location) -> Option<Value> {
    let path = workspace.files().real(Path::new(place.file()?));
    let excerpt = place.position.and(place.excerpt.as_ref())?;
    if has_extension(&path, "json") {
        return None;
    }
    let text = excerpt.source.text();
    let before = &text[..excerpt.range.start];
    let (above, rest) = text.split_at(before.len() - last_line(before).len());
    let indent = &rest[..indent(rest)];
    let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let rule = finding.rule.id();
    let changed = format!("{above}{indent}# seaworthy: ignore[{rule}]{line_break}{rest}");
    let values = |source: &Source| -> Vec<_> {
        source.documents().map(|(_, it)| it.ok().map(|it| it.root().to_json())).collect()
    };
    if values(&Source::decode(changed.clone().into_bytes()).ok()?) != values(&excerpt.source) {
        return None;
    }
    edit(workspace, &path, text, &changed)
}

/// Replaces only the lines that differ, so that the cursor and the marks on the others stay.
fn edit(workspace: &Workspace, path: &Path, old: &str, new: &str) -> Option<Value> {
    if workspace.documents().is_ahead(path) {
        return None;
    }
    let same = |(one, other): (&str, &str)| (one == other).then_some(one.len());
    let lines = |text| str::split_inclusive(text, '\n');
    let start: usize = lines(old).zip(lines(new)).map_while(same).sum();
    let from_end = lines(&old[start..]).rev().zip(lines(&new[start..]).rev());
    let kept: usize = from_end.map_while(same).sum();
    let range = Range { start: Position::at(old, start), end: Position::at(old, old.len() - kept) };
    let edit = json!({"range": range, "newText": new[start..new.len() - kept]});
    Some(json!({"changes": {workspace.documents().uri(path)?: [edit]}}))
}
