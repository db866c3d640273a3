//! Turns the fixes of the rules that the config lists into one JSON Patch.

use json_patch::{Patch, PatchOperation};
use seaworthy_document::Document;
use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::unstable::{is_opted_into, revived};
use seaworthy_policies::{Context, Finding, Kind, Object, Severity};
use serde_json::Value;

use super::earlier::{FindingSet, earlier_versions, rolled_back};
use super::leftovers::Leftovers;
use super::review::Review;
use super::wire::{Operation, Verdict};
use super::wording;
use crate::history::TEMPLATE;

const MOST_FIXES: usize = 64;

pub(super) fn decide(review: &Review<'_>) -> Verdict {
    if review.settings.config.webhook.mutate.is_empty() || !review.request.sub_resource.is_empty() {
        return Verdict::default();
    }
    let Ok(object) = review.read(review.document) else { return Verdict::default() };
    // A controller would undo a fix.
    if object.controller().is_some() {
        return Verdict::default();
    }
    let mut draft = Draft { json: review.document.to_json(), ..Draft::default() };
    let old = review.request.old_object().map_or(Value::Null, |old| old.root().to_json());
    let old_text = review.request.old_text().unwrap_or_default();
    let leftovers = Leftovers::find(&old, old_text, &draft.json);
    for conflict in &leftovers.conflicts {
        if draft.apply(conflict) {
            draft.warnings.push(wording::taken_back(object.id(), conflict));
        }
    }

    let fixer = Fixer { review, object: &object, old: &old, leftovers: &leftovers };
    let mut fixed = review.across_objects().and_then(|context| fixer.fix(&draft, context));
    if review.cluster.is_none() || review.budget.across().has_cut_short() {
        fixed = fixer.fix(&draft, review.alone());
    }
    // A check that was cut short may have missed findings that the object already had.
    if review.budget.alone().has_cut_short() {
        fixed = None;
    }
    let Draft { operations, warnings, found, .. } = fixed.unwrap_or(draft);
    let patch = if operations.is_empty() { None } else { serde_json::to_vec(&operations).ok() };
    let warnings = wording::fit(warnings.into_iter(), wording::cut_short(review.budget));
    Verdict { warnings, patch, found, ..Verdict::default() }
}

/// The request's object with the changes so far.
#[derive(Clone, Default)]
struct Draft {
    json: Value,
    operations: Vec<PatchOperation>,
    warnings: Vec<String>,
    found: Vec<(&'static str, &'static str)>,
}

impl Draft {
    fn apply(&mut self, patch: &Patch) -> bool {
        let applies = json_patch::patch(&mut self.json, patch).is_ok();
        if applies {
            self.operations.extend_from_slice(patch);
        }
        applies
    }
}

struct Fixer<'a> {
    review: &'a Review<'a>,
    /// The object as the request has it.
    object: &'a Object,
    /// Null for a create.
    old: &'a Value,
    leftovers: &'a Leftovers,
}

impl Fixer<'_> {
    /// The draft with its fixes, or `None` if nothing may be fixed.
    fn fix(&self, draft: &Draft, mut context: Context<'_>) -> Option<Draft> {
        context.min_severity = Severity::Note;
        let immutable = match (self.review.request.operation, self.object.kind()) {
            (Operation::Update, Kind::Job) => Some(TEMPLATE),
            (Operation::Update, Kind::Pod) => Some("/spec"),
            _ => None,
        };
        if immutable.is_none() && self.review.is_exempt() {
            return None;
        }
        let kept = self.findings_to_keep(context)?;
        let mut draft = draft.clone();
        for outdated in &self.leftovers.outdated {
            let mut trial = draft.clone();
            trial.apply(&outdated.removal);
            self.apply_fixes(&mut trial, &kept, context)?;
            if (outdated.is_back)(&trial.json) {
                draft = trial;
            }
        }
        self.apply_fixes(&mut draft, &kept, context)?;
        // The API server refuses a change to such a field. Fixes are wanted only where they repeat
        // those made at creation, so that the same manifest can be applied again.
        if let Some(field) = immutable {
            let mut updated = self.old.clone();
            *updated.pointer_mut(field)? = draft.json.pointer(field)?.clone();
            if self.read(&updated)? != self.read(self.old)? {
                return None;
            }
        }
        Some(draft)
    }

    /// Applies one fix at a time and checks again, because a fix can move the field of another
    /// finding, or resolve that finding too.
    fn apply_fixes(
        &self,
        draft: &mut Draft,
        kept: &FindingSet,
        context: Context<'_>,
    ) -> Option<()> {
        let mut tried = FindingSet::default();
        for _ in 0..MOST_FIXES {
            let object = self.read(&draft.json)?;
            let next = context.check(&object).into_iter().find_map(|finding| {
                let patch = self.patch_for(&finding)?.clone();
                (!kept.has(&finding) && !tried.has(&finding)).then_some((finding, patch))
            });
            let Some((finding, patch)) = next else { break };
            if draft.apply(&patch) {
                draft.found.push((finding.rule.id(), "patched"));
                draft.warnings.push(wording::change(&finding, &patch));
            }
            tried.add(&[finding]);
        }
        Some(())
    }

    fn patch_for<'f>(&self, finding: &'f Finding<'_>) -> Option<&'f Patch> {
        let (patch, config) = (&finding.fix.as_ref()?.patch, &self.review.settings.config);
        let is_wanted = config.webhook.mutate.iter().any(|selector| selector.covers(finding.rule))
            && is_opted_into(config, finding)
            && self.review.mode_for(finding) != Mode::Off;
        (is_wanted && patch.iter().all(suits_admission)).then_some(patch)
    }

    /// Changing a template restarts its pods, so an update is fixed only for the findings that it
    /// introduces. A rollback introduces none: it must bring back the revision exactly.
    fn findings_to_keep(&self, context: Context<'_>) -> Option<FindingSet> {
        let mut kept = FindingSet::default();
        if self.object.kind() != Kind::PodDisruptionBudget {
            let versions = earlier_versions(self.review)?;
            for version in versions.into_iter().chain(rolled_back(self.review, self.object)) {
                kept.add(&context.check(&revived(version)));
            }
        }
        Some(kept)
    }

    fn read(&self, json: &Value) -> Option<Object> {
        self.review.read(Document::from_json(json).root()).ok().map(revived)
    }
}

/// Two kinds of edit suit only a file. A request cannot change the API version that it was sent in.
/// And once a repeated variable is gone from a stored `env`, the next client-side apply gives it the
/// manifest's first value in place of its last.
fn suits_admission(operation: &PatchOperation) -> bool {
    let path = operation.path();
    let names_item = path.last().is_some_and(|token| token.to_index().is_ok());
    path.as_str() != "/apiVersion"
        && !(matches!(operation, PatchOperation::Remove(_)) && names_item)
}
