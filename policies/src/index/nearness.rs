//! Chooses among objects with one identity: the same file, then the same folder, then further up.

use std::cmp::{Ordering, Reverse};
use std::ops::Range;
use std::sync::Arc;

use crate::Object;

/// Orders paths by their components, so that the files of one folder are next to each other.
pub(crate) fn order(left: &str, right: &str) -> Ordering {
    // Everything in one file or one render has the same path, so this is the common case.
    if left == right {
        return Ordering::Equal;
    }
    let same = shared_bytes(left, right);
    // The end of a component sorts before any character in one.
    let next = |path: &str| path.as_bytes().get(same).map(|byte| (*byte != b'/', *byte));
    next(left).cmp(&next(right))
}

/// How many leading path components two paths share.
pub(crate) fn shared_depth(left: &str, right: &str) -> usize {
    let same = shared_bytes(left, right);
    let ends_component = |path: &str| path.as_bytes().get(same).is_none_or(|byte| *byte == b'/');
    let slashes = left.as_bytes()[..same].iter().filter(|byte| **byte == b'/').count();
    slashes + usize::from(ends_component(left) && ends_component(right))
}

fn shared_bytes(left: &str, right: &str) -> usize {
    left.bytes().zip(right.bytes()).take_while(|(left, right)| left == right).count()
}

/// The first `depth` components of a path, or all that it has.
pub(crate) fn prefix(path: &str, depth: usize) -> &str {
    let Some(last) = depth.checked_sub(1) else { return "" };
    path.match_indices('/').nth(last).map_or(path, |(end, _)| &path[..end])
}

/// The folder of a path, with its final slash.
pub(crate) fn folder(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |end| end + 1)]
}

/// Each folder that holds a path, from the outermost in, as [`folder`] writes it.
pub(crate) fn folders(path: &str) -> impl Iterator<Item = &str> {
    [""].into_iter().chain(path.match_indices('/').map(|(end, _)| &path[..=end]))
}

/// The alternatives are sorted by path, so the closest are on either side of where `path` would go.
fn split<'a>(
    alternatives: &'a [Arc<Object>],
    path: &str,
) -> (&'a [Arc<Object>], &'a [Arc<Object>]) {
    alternatives.split_at(alternatives.partition_point(|other| order(other.path(), path).is_le()))
}

/// The most components that any alternative shares with `path`.
pub(crate) fn nearest_depth(alternatives: &[Arc<Object>], path: &str) -> usize {
    let (before, after) = split(alternatives, path);
    let neighbours = before.last().into_iter().chain(after.first());
    neighbours.map(|other| shared_depth(other.path(), path)).max().unwrap_or(0)
}

/// The alternatives that share the most of `path`. Within one file only the last counts, as on
/// `kubectl apply`.
pub(crate) fn nearest_range(alternatives: &[Arc<Object>], path: &str) -> Range<usize> {
    let (before, after) = split(alternatives, path);
    if before.last().is_some_and(|last| last.path() == path) {
        return before.len() - 1..before.len();
    }
    let depth_of = |other: &Arc<Object>| shared_depth(other.path(), path);
    let depth = before.last().into_iter().chain(after.first()).map(depth_of).max().unwrap_or(0);
    let start = before.partition_point(|other| depth_of(other) < depth);
    start..before.len() + after.partition_point(|other| depth_of(other) == depth)
}

/// Of alternatives that share as much of a path, the one nearest the root is the common base.
pub(crate) fn shallowest(alternatives: &[Arc<Object>], range: Range<usize>) -> usize {
    let path = |at: &usize| alternatives[*at].path();
    range.max_by_key(|at| Reverse((path(at).matches('/').count(), path(at)))).unwrap_or(0)
}

/// How many leading components of `path` decide which alternative is nearest to it. Beyond the
/// point where at most one alternative still shares the path, the rest of it makes no difference.
pub(crate) fn deciding_depth(alternatives: &[Arc<Object>], path: &str) -> usize {
    let (before, after) = split(alternatives, path);
    let neighbours = before.iter().rev().take(2).chain(after.iter().take(2));
    let mut depths: Vec<_> = neighbours.map(|other| shared_depth(other.path(), path)).collect();
    depths.sort_unstable();
    depths.iter().nth_back(1).map_or(0, |second| second + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_compare_as_their_components_do() {
        let paths = ["", "/", "a", "a/", "a/b", "a-b", "a/b/c", "a/bc", "ab", "a//b", "é/a", "è/a"];
        for (left, right) in paths.iter().flat_map(|left| paths.map(|right| (*left, right))) {
            let pairs = left.split('/').zip(right.split('/'));
            assert_eq!(shared_depth(left, right), pairs.take_while(|(a, b)| a == b).count());
            assert_eq!(order(left, right), left.split('/').cmp(right.split('/')));
        }
    }
}
