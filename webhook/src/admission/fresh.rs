//! Tells the errors that a request introduces from those that its object has had before.

use std::collections::{BTreeMap, BTreeSet};

use seaworthy_policies::unstable::revived;
use seaworthy_policies::{Context, Finding, Object, Severity};

use super::earlier::{earlier_versions, rolled_back};
use super::review::Review;
use crate::history::{Basis, ErrorId, Errors};

/// The errors that neither an earlier version of the object nor one of its revisions had.
pub(super) struct FreshErrors {
    all: Errors,
    fresh: BTreeSet<ErrorId>,
}

impl FreshErrors {
    /// `findings` are those that `context` gave for `object`. If the earlier versions cannot be read
    /// or checked to the end, nothing is known to be fresh.
    pub(super) fn among<'a>(
        findings: &'a [Finding<'a>],
        review: &Review<'_>,
        object: &Object,
        context: Context<'_>,
        basis: Basis,
    ) -> Self {
        let all = Errors::among(findings, object, basis);
        let mut errors = Self { fresh: all.ids(), all };
        if errors.fresh.is_empty() {
            return errors;
        }
        let history = &review.reviewer.history;
        let affected: BTreeMap<_, _> = findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
            .map(|finding| (finding.object.id(), finding.object))
            .collect();
        for earlier in affected.into_values().flat_map(|affected| history.errors_of(affected)) {
            earlier.remove_from(&mut errors.fresh, &errors.all);
        }
        // Helm rolls a budget back before its workload, and the two may not fit in between.
        let is_old_spec = || basis == Basis::AcrossObjects && history.had_spec(object);
        if is_old_spec()
            || errors.remove_those_of_versions(review, object, context, basis).is_none()
        {
            errors.fresh.clear();
        }
        errors
    }

    pub(super) fn contains(&self, finding: &Finding<'_>) -> bool {
        self.fresh.contains(&self.all.id_of(finding))
    }

    fn remove_those_of_versions(
        &mut self,
        review: &Review<'_>,
        object: &Object,
        mut context: Context<'_>,
        basis: Basis,
    ) -> Option<()> {
        if self.fresh.is_empty() {
            return Some(());
        }
        context.min_severity = Severity::Error;
        // A create can arrive before the watch reports the deletion that it follows. The history
        // then lacks the deleted object, but the cache still has it.
        let cached = review.last_seen.and_then(|contents| contents.index.get(object.id()));
        let mut versions = earlier_versions(review)?;
        versions.extend(cached.map(|cached| Object::clone(cached)));
        versions.extend(rolled_back(review, object));
        for version in versions.into_iter().map(revived) {
            let (earlier, stop) = match basis {
                Basis::Alone => (Errors::of(&version, context, ""), review.budget.alone()),
                Basis::AcrossObjects => (
                    Errors::among(&context.review(&version), &version, basis),
                    review.budget.across(),
                ),
            };
            if stop.has_cut_short() {
                return None;
            }
            earlier.remove_from(&mut self.fresh, &self.all);
            if self.fresh.is_empty() {
                break;
            }
        }
        Some(())
    }
}
