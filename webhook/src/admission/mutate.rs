//! Turns the fixes of the rules that the config lists into one JSON Patch.

use seaworthy_document::Document;
use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::{Finding, Kind, Object, Severity};

use super::earlier::earlier_versions;
use super::review::Review;
use super::wire::{Operation, Verdict};
use super::wording;

const MOST_FIXES: usize = 64;

/// Applies one fix at a time and checks again, because a fix can move the field of another finding,
/// or resolve that finding too.
pub(super) fn decide(review: &Review<'_>) -> Verdict {
    let listed = &review.settings.config.webhook.mutate;
    if listed.is_empty() || !review.request.sub_resource.is_empty() {
        return Verdict::default();
    }
    let Ok(mut object) = review.read(review.document) else { return Verdict::default() };
    let Some(mut handled) = findings_to_keep(review, &object) else { return Verdict::default() };
    let mut json = review.document.to_json();
    let (mut operations, mut warnings, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..MOST_FIXES {
        let next = findings(review, &object).into_iter().find(|finding| {
            finding.fix.is_some()
                && listed.iter().any(|selector| selector.covers(finding.rule))
                && review.mode_for(finding) != Mode::Off
                && !handled.contains(&finding.fingerprint())
        });
        let Some(finding) = next else { break };
        handled.push(finding.fingerprint());
        let Some(fix) = finding.fix.as_ref() else { continue };
        if json_patch::patch(&mut json, &fix.patch).is_err() {
            continue;
        }
        let Ok(fixed) = review.read(Document::from_json(&json).root()) else { break };
        found.push((finding.rule.id(), "patched"));
        warnings.push(wording::change(&finding, &fix.patch));
        operations.extend_from_slice(&fix.patch);
        object = fixed;
    }
    let patch = if operations.is_empty() { None } else { serde_json::to_vec(&operations).ok() };
    Verdict {
        warnings: wording::fit(warnings.into_iter(), None),
        patch,
        found,
        ..Verdict::default()
    }
}

fn findings<'a>(review: &Review<'a>, object: &'a Object) -> Vec<Finding<'a>> {
    let mut context = review.context();
    context.min_severity = Severity::Note;
    context.check(object)
}

/// The fingerprints of the findings that must not be fixed, or `None` if nothing may be fixed.
///
/// Changing a template restarts its pods, so an update is fixed only for the findings that it
/// introduces. Nothing is fixed in an update to a Job or a Pod, where the API server refuses most
/// changes, nor in an object with a controller, which would undo the fix.
fn findings_to_keep(review: &Review<'_>, object: &Object) -> Option<Vec<String>> {
    if object.controller().is_some() {
        return None;
    }
    match (review.request.operation, object.kind()) {
        (Operation::Create, _) | (_, Kind::PodDisruptionBudget) => Some(Vec::new()),
        (_, Kind::Job | Kind::Pod) => None,
        _ => {
            let earlier = earlier_versions(review)?;
            let old = earlier.iter().flat_map(|version| findings(review, version));
            Some(old.map(|finding| finding.fingerprint()).collect())
        }
    }
}
