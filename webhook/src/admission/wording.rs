//! The text of warnings and denials, which kubectl shows to its user.

use json_patch::{Patch, PatchOperation};
use seaworthy_policies::{Finding, Problem, dotted};

use super::wire::MOST_VALUES;
use crate::text::one_line;

pub(super) const JUDGED_ALONE: &str =
    "seaworthy: judged this object alone, because the cache of the cluster is cold or stale";
pub(super) const PANICKED: &str =
    "seaworthy: admitted unchecked after an internal error; the webhook's log has the cause";

/// Once a request's warnings pass 4096 characters in all, the API server cuts each to 256. This
/// leaves room for the last two lines and for other sources.
const ALL_WARNINGS: usize = 3300;
const LINE: usize = 800;
const MOST_DENIALS: usize = 10;

pub(super) fn warning(finding: &Finding<'_>) -> String {
    let (rule, id, field) = (finding.rule.id(), finding.object.id(), dotted(&finding.pointer));
    let (message, help) = (&finding.message, &finding.help);
    let fix = if help.is_empty() { "" } else { ". Fix: " };
    one_line(format!("{rule}: {id}: {field}: {message}{fix}{help}"), LINE)
}

pub(super) fn denial(findings: &[Finding<'_>]) -> Option<String> {
    let mut lines: Vec<_> = findings.iter().take(MOST_DENIALS).map(warning).collect();
    if findings.len() > MOST_DENIALS {
        lines.push(omitted(findings.len() - MOST_DENIALS));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

pub(super) fn change(finding: &Finding<'_>, patch: &Patch) -> String {
    let changes: Vec<_> = patch.iter().map(describe).collect();
    one_line(
        format!("{}: {}: {}", finding.rule.id(), finding.object.id(), changes.join("; ")),
        LINE,
    )
}

fn describe(operation: &PatchOperation) -> String {
    let field = dotted(operation.path().as_str());
    match operation {
        PatchOperation::Add(add) => format!("set {field} to {}", add.value),
        PatchOperation::Replace(replace) => format!("set {field} to {}", replace.value),
        PatchOperation::Remove(_) => format!("removed {field}"),
        PatchOperation::Move(moved) => format!("moved {} to {field}", dotted(moved.from.as_str())),
        PatchOperation::Copy(_) | PatchOperation::Test(_) => format!("changed {field}"),
    }
}

pub(super) fn unreadable(problem: Option<&Problem>) -> String {
    let cause = problem.map_or("it has no apiVersion or kind", |problem| &problem.message);
    one_line(format!("seaworthy: admitted unchecked: {cause}"), LINE)
}

pub(super) fn too_many_values() -> String {
    format!("seaworthy: admitted unchecked: the review holds over {MOST_VALUES} values")
}

pub(super) fn malformed(cause: &str) -> String {
    one_line(format!("not a valid AdmissionReview: {cause}"), LINE)
}

/// As many lines as fit, in order, then a count of the rest, then the notice.
pub(super) fn fit(
    lines: impl ExactSizeIterator<Item = String>,
    notice: Option<&str>,
) -> Vec<String> {
    let (total, mut used) = (lines.len(), 0);
    let fitting = lines.take_while(|line| {
        used += line.len();
        used <= ALL_WARNINGS
    });
    let mut kept: Vec<_> = fitting.collect();
    if kept.len() < total {
        kept.push(omitted(total - kept.len()));
    }
    kept.extend(notice.map(str::to_owned));
    kept
}

fn omitted(count: usize) -> String {
    format!("seaworthy: and {count} more; `seaworthy lint` shows them all")
}
