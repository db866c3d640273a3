//! Chooses among objects with one identity: the same file, then the same folder, then further up.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use crate::Object;

/// Orders paths by their components, so that the files of one folder are next to each other.
pub(crate) fn order(left: &str, right: &str) -> Ordering {
    // Everything in one file or one render has the same path, so this is the common case.
    if left == right {
        return Ordering::Equal;
    }
    left.split('/').cmp(right.split('/'))
}

/// How many leading path components two paths share.
pub(crate) fn shared_depth(left: &str, right: &str) -> usize {
    left.split('/').zip(right.split('/')).take_while(|(left, right)| left == right).count()
}

/// The alternative nearest to `path`. Within one file the last wins, as it does on `kubectl apply`.
pub(crate) fn nearest<'a>(alternatives: &'a [Arc<Object>], path: &str) -> Option<&'a Object> {
    if let [only] = alternatives {
        return Some(only);
    }
    // They are sorted by path, so the closest are on either side of where `path` would go.
    let (before, after) = alternatives
        .split_at(alternatives.partition_point(|other| order(other.path(), path).is_le()));
    if let Some(same_file) = before.last().filter(|last| last.path() == path) {
        return Some(same_file);
    }
    let depth_of = |other: &Arc<Object>| shared_depth(other.path(), path);
    let depth = before.last().into_iter().chain(after.first()).map(depth_of).max()?;
    let start = before.partition_point(|other| depth_of(other) < depth);
    let end = before.len() + after.partition_point(|other| depth_of(other) == depth);
    // Of those that share as much of the path, the one nearest the root is the common base.
    let shallowest =
        |other: &&'a Arc<Object>| Reverse((other.path().matches('/').count(), other.path()));
    alternatives[start..end].iter().max_by_key(shallowest).map(Arc::as_ref)
}
