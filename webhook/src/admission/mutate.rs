//! Turns the fixes of the rules that the config lists into one JSON Patch.

use seaworthy_document::Document;
use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::{Finding, Kind, Object, Severity};

use super::case::Case;
use super::earlier::earlier_versions;
use super::review::{Operation, Verdict};
use super::wording;

const MOST_FIXES: usize = 64;

/// Applies one fix at a time and checks again, because a fix can move or settle another's field.
pub(super) fn decide(case: &Case<'_>) -> Verdict {
    let listed = &case.settings.config.webhook.mutate;
    if listed.is_empty() || !case.request.sub_resource.is_empty() {
        return Verdict::default();
    }
    let Ok(mut object) = case.read(case.document) else { return Verdict::default() };
    let Some(mut settled) = left_alone(case, &object) else { return Verdict::default() };
    let mut json = case.document.to_json();
    let (mut operations, mut warnings) = (Vec::new(), Vec::new());
    for _ in 0..MOST_FIXES {
        let next = findings(case, &object).into_iter().find(|finding| {
            finding.fix.is_some()
                && listed.iter().any(|selector| selector.covers(finding.rule))
                && case.mode_for(finding) != Mode::Off
                && !settled.contains(&finding.fingerprint())
        });
        let Some(finding) = next else { break };
        settled.push(finding.fingerprint());
        let Some(fix) = finding.fix.as_ref() else { continue };
        if json_patch::patch(&mut json, &fix.patch).is_err() {
            continue;
        }
        let Ok(fixed) = case.read(Document::from_json(&json).root()) else { break };
        case.gate.metrics.found(finding.rule.id(), "patched");
        warnings.push(wording::change(&finding, &fix.patch));
        operations.extend_from_slice(&fix.patch);
        object = fixed;
    }
    let patch = serde_json::to_vec(&operations).ok().filter(|_| !operations.is_empty());
    Verdict { denial: None, warnings: wording::fit(warnings.into_iter(), None), patch }
}

fn findings<'a>(case: &Case<'a>, object: &'a Object) -> Vec<Finding<'a>> {
    let mut context = case.context();
    context.min_severity = Severity::Note;
    context.check(object)
}

/// The fingerprints of findings not to fix; `None` to fix nothing.
///
/// A change to a template restarts its pods, so an update to a workload is fixed only for what it
/// introduces. The API server refuses most changes to a Job or a Pod, and a controller undoes them.
fn left_alone(case: &Case<'_>, object: &Object) -> Option<Vec<String>> {
    if object.controller().is_some() {
        return None;
    }
    match (case.request.operation, object.kind()) {
        (Operation::Create, _) | (_, Kind::PodDisruptionBudget) => Some(Vec::new()),
        (_, Kind::Job | Kind::Pod) => None,
        _ => {
            let earlier = earlier_versions(case)?;
            let old = earlier.iter().flat_map(|version| findings(case, version));
            Some(old.map(|finding| finding.fingerprint()).collect())
        }
    }
}
