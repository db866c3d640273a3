//! The object as it was before the request. Findings that it had then are not blamed on the
//! request.

use std::collections::HashMap;

use seaworthy_document::{Document, Node, Value as Scalar};
use seaworthy_policies::{Finding, Object, Severity};
use serde_json::Value;

use super::review::Review;
use super::wire::Operation;
use crate::history::TEMPLATE;

/// Fields that, at these values, leave a workload with no pods and so with no findings.
const STOPPED: [(&str, Scalar<'_>); 4] = [
    ("replicas", Scalar::Int(0)),
    ("parallelism", Scalar::Int(0)),
    ("suspend", Scalar::Bool(true)),
    ("paused", Scalar::Bool(true)),
];

/// The versions of the object whose findings count as old. There are none for a create, and the
/// result is `None` if the old object cannot be read.
///
/// An update has two. One is the old object. The other is the old object with the request's labels
/// and owners and, if it was scaled to zero, suspended or paused, the request's value for that
/// field. Such changes can reveal a finding without causing it. For example, scaling up from zero
/// shows a bad memory request that was in the template all along, and must not be denied for it.
pub(super) fn earlier_versions(review: &Review<'_>) -> Option<Vec<Object>> {
    if review.request.operation == Operation::Create {
        return Some(Vec::new());
    }
    let old = review.request.old_object()?;
    let resumed = Document::from_json(&resumed(old.root(), review.document));
    Some(vec![review.read(old.root()).ok()?, review.read(resumed.root()).ok()?])
}

/// The old object with the request's pod template, if that is the template of a retained revision.
/// This is what `kubectl rollout undo` sends, so nothing that it shows is the request's fault.
pub(super) fn rolled_back(review: &Review<'_>, object: &Object) -> Option<Object> {
    if !review.reviewer.history.has_template(object, review.document) {
        return None;
    }
    let mut json = resumed(review.request.old_object()?.root(), review.document);
    *json.pointer_mut(TEMPLATE)? = review.document.at(TEMPLATE)?.to_json();
    review.read(Document::from_json(&json).root()).ok()
}

/// Whether the request changes a template whose revisions have not been listed yet.
pub(super) fn may_be_unseen_rollback(review: &Review<'_>, object: &Object) -> bool {
    if !review.reviewer.history.awaits_revisions(object) {
        return false;
    }
    let template = |document: Node<'_>| document.at(TEMPLATE).map(Node::to_json);
    review.request.old_object().is_some_and(|old| template(old.root()) != template(review.document))
}

fn resumed(old: Node<'_>, new: Node<'_>) -> Value {
    let mut resumed = old.to_json();
    let mut take_from_new = |parent: &str, key: &str| {
        let value =
            new.get(parent).and_then(|it| it.get(key)).map_or(Value::Null, |it| it.to_json());
        if let Some(Value::Object(fields)) = resumed.get_mut(parent) {
            fields.insert(key.to_owned(), value);
        }
    };
    take_from_new("metadata", "labels");
    take_from_new("metadata", "ownerReferences");
    for (key, stopped) in STOPPED {
        if old.get("spec").and_then(|spec| spec.get(key)).is_some_and(|it| it.value() == stopped) {
            take_from_new("spec", key);
        }
    }
    resumed
}

/// The highest severity of each finding, by its fingerprint.
#[derive(Default)]
pub(super) struct FindingSet(HashMap<String, Severity>);

impl FindingSet {
    pub(super) fn add(&mut self, findings: &[Finding<'_>]) {
        for finding in findings {
            let severity = self.0.entry(finding.fingerprint()).or_insert(finding.severity);
            *severity = finding.severity.max(*severity);
        }
    }

    /// Whether it has this finding, at least as severe.
    pub(super) fn has(&self, finding: &Finding<'_>) -> bool {
        self.0.get(&finding.fingerprint()).is_some_and(|severity| *severity >= finding.severity)
    }
}
