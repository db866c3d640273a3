//! The object as it was before the request. Findings that it had then are not blamed on the
//! request.

use seaworthy_document::{Document, Value as Scalar};
use seaworthy_policies::Object;
use serde_json::Value;

use super::review::Review;
use super::wire::Operation;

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
    let (old, new) = (old.root(), review.document);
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
    let resumed = Document::from_json(&resumed);
    Some(vec![review.read(old).ok()?, review.read(resumed.root()).ok()?])
}
