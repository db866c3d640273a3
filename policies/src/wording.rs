//! Small pieces of English that messages share.

use std::fmt::Display;

/// `1 replica`, `3 replicas`.
pub(crate) fn count(number: impl TryInto<u64> + Display + Copy, noun: &str) -> String {
    format!("{number} {noun}{}", if matches!(number.try_into(), Ok(1)) { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`, `a, b, c and 4 more`.
pub(crate) fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let first: Vec<_> = items.by_ref().take(3).collect();
    list_of((first.len() + items.count()) as u64, first)
}

/// [`list`] of `total` items, of which only the first few need be given.
pub(crate) fn list_of<T: Display>(total: u64, first: impl IntoIterator<Item = T>) -> String {
    let mut parts: Vec<String> = first.into_iter().take(3).map(|item| item.to_string()).collect();
    let rest = total.saturating_sub(parts.len() as u64);
    if rest > 0 {
        parts.push(format!("{rest} more"));
    }
    match parts.split_last() {
        Some((last, earlier)) if !earlier.is_empty() => {
            format!("{} and {last}", earlier.join(", "))
        }
        _ => parts.concat(),
    }
}

/// The candidate that `written` is most likely a typo for.
pub(crate) fn nearest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let scored = candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(written, candidate), candidate));
    scored
        .filter(|(score, _)| *score > 0.7)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, best)| best)
}

/// Whether two different names look like one name mistyped: another case, or one wrong letter.
/// Names that differ in a digit (`web-1`, `web-2`) or in a one-letter suffix are siblings, not
/// typos.
pub(crate) fn is_typo(left: &str, right: &str) -> bool {
    const SEPARATORS: [char; 3] = ['-', '_', '.'];
    fn plain(name: &str) -> impl Iterator<Item = char> {
        name.chars()
            .filter(|letter| !SEPARATORS.contains(letter))
            .map(|letter| letter.to_ascii_lowercase())
    }
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.split(SEPARATORS)
            .filter(|word| word.len() > 1)
            .flat_map(str::chars)
            .filter(|letter| !letter.is_ascii_digit())
    }
    let is_one_edit = || {
        left.len().min(right.len()) >= 4
            && letters(left).ne(letters(right))
            && strsim::osa_distance(left, right) == 1
    };
    left != right
        && left.len().abs_diff(right.len()) <= 2
        && left.len() <= 253
        && (plain(left).eq(plain(right)) || is_one_edit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lists_are_cut() {
        assert_eq!(
            [1, 2, 3, 5].map(|last| list(1..=last)),
            ["1", "1 and 2", "1, 2 and 3", "1, 2, 3 and 2 more"]
        );
    }

    #[test]
    fn siblings_are_not_typos() {
        assert!(
            is_typo("checkout", "chekout")
                && is_typo("Cart", "cart")
                && is_typo("my_app", "my-app")
        );
        assert!(
            !is_typo("web-1", "web-2") && !is_typo("shard-a", "shard-b") && !is_typo("api", "app")
        );
    }
}
