//! Small questions about a text, which several parts of the linter ask.

/// The number of spaces that a line starts with.
pub(crate) fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The first `most` characters, and an ellipsis if there are more.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Whether two names differ in no more than their case and one letter.
pub(crate) fn is_near(one: &str, other: &str) -> bool {
    one.len().abs_diff(other.len()) <= 1
        && strsim::osa_distance(&one.to_lowercase(), &other.to_lowercase()) <= 1
}
