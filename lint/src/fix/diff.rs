//! Shows fixes without writing them.

use std::time::Duration;

use similar::TextDiff;

/// Past this, the search for the shortest diff stops. The diff is then longer, and still right.
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// A unified diff that `git apply` and `patch -p1` accept.
pub(crate) fn diff(name: &str, before: &str, after: &str) -> String {
    let name = name.trim_start_matches("./").trim_start_matches('/');
    TextDiff::configure()
        .timeout(SEARCH_TIME)
        .diff_lines(before, after)
        .unified_diff()
        .header(&format!("a/{name}"), &format!("b/{name}"))
        .to_string()
}
