//! Chooses among objects with one identity: the same file, then the same folder, then further up.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use crate::Object;

pub(crate) fn order(left: &str, right: &str) -> Ordering {
    left.split('/').cmp(right.split('/'))
}

/// How many leading path components two places share.
pub(crate) fn shared_depth(left: &str, right: &str) -> usize {
    left.split('/').zip(right.split('/')).take_while(|(left, right)| left == right).count()
}

/// The alternative nearest to `place`. Within one file the last wins, as it does on `kubectl apply`.
pub(crate) fn nearest<'a>(alternatives: &'a [Arc<Object>], place: &str) -> Option<&'a Object> {
    if let [only] = alternatives {
        return Some(only);
    }
    // They are sorted by place, so the closest are on either side of where `place` would go.
    let (before, after) = alternatives
        .split_at(alternatives.partition_point(|other| order(other.place(), place).is_le()));
    if let Some(same_file) = before.last().filter(|last| last.place() == place) {
        return Some(same_file);
    }
    let depth_of = |other: &Arc<Object>| shared_depth(other.place(), place);
    let depth = before.last().into_iter().chain(after.first()).map(depth_of).max()?;
    let start = before.partition_point(|other| depth_of(other) < depth);
    let end = before.len() + after.partition_point(|other| depth_of(other) == depth);
    let shallowest =
        |other: &&'a Arc<Object>| Reverse((other.place().matches('/').count(), other.place()));
    alternatives[start..end].iter().max_by_key(shallowest).map(Arc::as_ref)
}
