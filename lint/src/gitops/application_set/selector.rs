//! Label selectors, which pick clusters and filter a generator's results.

use std::collections::BTreeMap;

use serde_json::Value;

use super::invalid;
use crate::gitops::json::{entries, items, text};
use crate::report::NotChecked;

pub(super) fn is_empty(selector: &Value) -> bool {
    entries(selector, "/matchLabels").next().is_none()
        && items(selector, "/matchExpressions").is_empty()
}

pub(super) fn matches(
    selector: &Value,
    labels: &BTreeMap<String, String>,
) -> Result<bool, NotChecked> {
    let mut is_match = entries(selector, "/matchLabels")
        .all(|(key, value)| labels.get(key).is_some_and(|label| value == label));
    for expression in items(selector, "/matchExpressions") {
        let label = labels.get(text(expression, "/key"));
        let values = items(expression, "/values");
        let is_listed = label.is_some_and(|label| values.iter().any(|value| value == label));
        is_match &= match text(expression, "/operator") {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => label.is_some(),
            "DoesNotExist" => label.is_none(),
            other => return Err(invalid(format!("a selector has the unknown operator `{other}`"))),
        };
    }
    Ok(is_match)
}
