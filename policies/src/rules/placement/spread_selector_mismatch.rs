use serde_json::{Map, Value, json};

use super::constraint::Constraint;
use crate::model::pod_labels::meets;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "spread-selector-mismatch",
    &[Warning],
    include_str!("spread_selector_mismatch.md"),
    Check::Pods(check),
);

fn check<'a>(_: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for constraint in Constraint::all(workload).filter(|constraint| !constraint.counts_own_pods()) {
        let selector = constraint.selector().unwrap_or_default();
        let unmet = selector.0.iter().find(|requirement| meets(requirement, workload).is_none());
        let actual = unmet.and_then(|unmet| workload.pod.labels.get(&unmet.key));
        if selector.has_placeholder() || actual.is_some_and(is_placeholder) {
            continue;
        }
        let cause = match (unmet, actual) {
            (None, _) => {
                "with no labelSelector, or an empty one, the constraint counts no pod".to_owned()
            }
            (Some(unmet), None) => format!(
                "the constraint counts pods with {unmet}, and these pods have no {}",
                unmet.key
            ),
            (Some(unmet), Some(actual)) => format!(
                "the constraint counts pods with {unmet}, and these pods have {}={actual}",
                unmet.key
            ),
        };
        let own = own_labels(&workload, constraint.spread);
        let pointer = constraint.field("/labelSelector");
        let (help, edit) = if own.is_empty() {
            ("label the pods, and select those labels".to_owned(), None)
        } else {
            let labels: Map<_, _> =
                own.iter().map(|(key, value)| (key.to_owned(), Value::from(value))).collect();
            (
                format!("select the workload's own pods: {}", Selector::of(&own)),
                Some(Edit::add(&pointer, json!({"matchLabels": labels}))),
            )
        };
        out.raise(
            Warning,
            pointer,
            format!("{cause}, so they are not spread over {}s", constraint.domain()),
        )
        .part(constraint.name())
        .see(workload.object, workload.pod_metadata_pointer("/labels"), "the pods' labels")
        .help(help)
        .unsafe_fix(edit);
    }
}

/// The labels by which to select the workload's own pods. Those in `matchLabelKeys` are left out,
/// because the API server refuses a key that is in both.
fn own_labels(workload: &Workload, spread: &Spread) -> Labels {
    let selected = workload.selector.as_ref().map(Selector::required_labels).unwrap_or_default();
    let is_usable = |(key, _): &(&str, &str)| selected.is_empty() || selected.get(key).is_some();
    workload
        .pod
        .labels
        .iter()
        .filter(is_usable)
        .filter(|(key, _)| !spread.match_label_keys.iter().any(|listed| listed == key))
        .collect()
}
