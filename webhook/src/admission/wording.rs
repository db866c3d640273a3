//! The text of warnings and denials, which kubectl shows to its user.

use std::collections::BTreeSet;

use json_patch::{Patch, PatchOperation};
use seaworthy_policies::{Finding, ObjectId, Problem, dotted};

use super::review::Review;
use super::wire::MOST_VALUES;
use crate::budget::Budget;
use crate::text::one_line;

pub(super) const JUDGED_ALONE: &str =
    "seaworthy: judged this object alone, because the cache of the cluster is cold or stale";
pub(super) const ACROSS_CUT_SHORT: &str =
    "seaworthy: judged this object alone, because checking it against others ran out of time";
pub(super) const ALONE_CUT_SHORT: &str =
    "seaworthy: checked only part of this object, because the review ran out of time";
pub(super) const REVISIONS_AWAITED: &str =
    "seaworthy: not denied, because this may be a rollback and revisions are still being listed";
pub(super) const PANICKED: &str =
    "seaworthy: admitted unchecked after an internal error; the webhook's log has the cause";

/// Once a request's warnings pass 4096 characters in all, the API server cuts each to 256. This
/// leaves room for the last few lines and for other sources.
const ALL_WARNINGS: usize = 3300;
const LINE: usize = 800;
const MOST_DENIALS: usize = 10;

pub(super) fn warning(finding: &Finding<'_>) -> String {
    let (rule, id, field) = (finding.rule.id(), finding.object.id(), dotted(&finding.pointer));
    let (message, help) = (&finding.message, &finding.help);
    let fix = if help.is_empty() { "" } else { ". Fix: " };
    one_line(format!("{rule}: {id}: {field}: {message}{fix}{help}"), LINE)
}

/// One line for each finding. The last line ends with the quickest ways round the denial.
pub(super) fn denial(review: &Review<'_>, findings: &[Finding<'_>]) -> Option<String> {
    let way_round = one_line(way_round(review, findings)?, LINE);
    let mut lines: Vec<_> = findings.iter().take(MOST_DENIALS).map(warning).collect();
    if findings.len() > MOST_DENIALS {
        lines.push(omitted(findings.len() - MOST_DENIALS));
    }
    Some(format!("{}. To admit it as it is, {way_round}", lines.join("\n")))
}

/// It names only ways that work under the present settings.
fn way_round(review: &Review<'_>, findings: &[Finding<'_>]) -> Option<String> {
    let object = findings.first()?.object;
    let rules: BTreeSet<_> = findings.iter().map(|finding| finding.rule.id()).collect();
    let namespace = &review.request.namespace;
    let lenient_mode = if review.last_seen.is_some_and(|it| it.namespace(namespace).is_some()) {
        format!("run `kubectl label namespace {namespace} seaworthy/mode=warn --overwrite`")
    } else {
        let modes: Vec<_> = rules.iter().map(|rule| format!("{rule}: warn")).collect();
        format!("add `{}` to webhook.modes in the webhook's config", modes.join(", "))
    };
    if !review.settings.config.webhook.allow_ignore_annotation
        || findings.iter().any(|finding| finding.object.id() != object.id())
    {
        return Some(lenient_mode);
    }
    // The new value replaces the annotation, so it repeats what that lists already.
    let ignored = object.ignore_annotations();
    let names: BTreeSet<_> = rules.into_iter().chain(ignored.iter().map(|it| it.1)).collect();
    let names = Vec::from_iter(names).join(",");
    Some(format!("annotate {} with `seaworthy/ignore: {names}`, or {lenient_mode}", object.id()))
}

pub(super) fn taken_back(object: &ObjectId, patch: &Patch) -> String {
    let changes: Vec<_> = patch.iter().map(describe).collect();
    one_line(format!("seaworthy: {object}: to undo an earlier fix, {}", changes.join("; ")), LINE)
}

/// What a review left unchecked for lack of time, if anything.
pub(super) fn cut_short(budget: &Budget) -> Option<&'static str> {
    if budget.alone().has_cut_short() {
        return Some(ALONE_CUT_SHORT);
    }
    budget.across().has_cut_short().then_some(ACROSS_CUT_SHORT)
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

/// As many lines as fit, in order, then a count of the rest, then the notices.
pub(super) fn fit(
    lines: impl ExactSizeIterator<Item = String>,
    notices: impl IntoIterator<Item = &'static str>,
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
    kept.extend(notices.into_iter().map(str::to_owned));
    kept
}

fn omitted(count: usize) -> String {
    format!("seaworthy: and {count} more; `seaworthy lint` shows them all")
}
