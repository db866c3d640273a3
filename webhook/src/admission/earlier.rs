//! What an object was before the request, by which an old fault is told from a new one.

use seaworthy_document::{Document, Value as Scalar};
use seaworthy_policies::Object;
use serde_json::Value;

use super::case::Case;
use super::review::Operation;

/// Fields that, at these values, leave a workload with no pods and so with no findings.
const PARKED: [(&str, Scalar<'_>); 4] = [
    ("replicas", Scalar::Int(0)),
    ("parallelism", Scalar::Int(0)),
    ("suspend", Scalar::Bool(true)),
    ("paused", Scalar::Bool(true)),
];

/// The versions of the object whose findings the request does not introduce; `None` if unknown.
///
/// Besides the old object there is the old object woken and relabelled as the request does it.
/// Neither act adds a fault, though either can bring one to light.
pub(super) fn earlier_versions(case: &Case<'_>) -> Option<Vec<Object>> {
    if case.request.operation == Operation::Create {
        return Some(Vec::new());
    }
    let old = case.request.old_object()?;
    let (old, new) = (old.root(), case.document);
    let mut woken = old.to_json();
    let mut take_from_new = |parent: &str, key: &str| {
        let value =
            new.get(parent).and_then(|it| it.get(key)).map_or(Value::Null, |it| it.to_json());
        if let Some(Value::Object(fields)) = woken.get_mut(parent) {
            fields.insert(key.to_owned(), value);
        }
    };
    take_from_new("metadata", "labels");
    take_from_new("metadata", "ownerReferences");
    for (key, parked) in PARKED {
        if old.get("spec").and_then(|spec| spec.get(key)).is_some_and(|it| it.value() == parked) {
            take_from_new("spec", key);
        }
    }
    let woken = Document::from_json(&woken);
    Some(vec![case.read(old).ok()?, case.read(woken.root()).ok()?])
}
