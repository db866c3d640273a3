//! Shows fixes without writing them.

use std::time::Duration;

use seaworthy_policies::inert;
use similar::TextDiff;

/// Past this, the search for the shortest diff stops. The diff is then longer, and still right.
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// A unified diff that `git apply` and `patch -p1` accept.
pub(crate) fn diff(name: &str, before: &str, after: &str) -> String {
    let name = name.trim_start_matches("./").trim_start_matches('/');
    // To Git only a line feed ends a line.
    let [before, after] = [before, after].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    TextDiff::configure()
        .timeout(SEARCH_TIME)
        .newline_terminated(true)
        .diff_slices(&before, &after)
        .unified_diff()
        .header(&quoted(&format!("a/{name}")), &quoted(&format!("b/{name}")))
        .to_string()
}

/// A file's name as Git writes it, so that it can neither end the header nor reach a terminal.
fn quoted(name: &str) -> String {
    if inert(name) == name && !name.contains(['"', '\\']) {
        // A tab tells `patch` where a name with spaces ends.
        return if name.contains(' ') { format!("{name}\t") } else { name.to_owned() };
    }
    let escape = |byte: u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(name.bytes().map(escape)))
}
