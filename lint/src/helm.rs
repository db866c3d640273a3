//! The facts about charts and their values that several parts of the linter need.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

pub(crate) const CHART_FILE: &str = "Chart.yaml";
/// Helm refuses a chart that unpacks to more.
pub(crate) const MAX_CHART_BYTES: u64 = 100 << 20;

/// A value as a template names it. The first group is its path, with a dot before each key.
pub(crate) static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\.Values((?:\.[A-Za-z0-9_]+)+)").expect("the pattern is valid"));

/// Maps are merged, and all else is replaced. Unlike in a JSON merge patch, a null is kept, since it
/// removes a subchart's default.
pub(crate) fn merge(base: &mut Value, later: &Value) {
    let (Value::Object(base), Value::Object(later)) = (&mut *base, later) else {
        *base = later.clone();
        return;
    };
    for (key, value) in later {
        merge(base.entry(key).or_insert(Value::Null), value);
    }
}
