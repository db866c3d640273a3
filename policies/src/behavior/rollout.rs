//! How far a rolling update may stray from the replica count.

use crate::model::{IntOrPercent, Update};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) struct Bounds {
    pub(crate) surge: u32,
    pub(crate) unavailable: u32,
}

const DEFAULT: IntOrPercent = IntOrPercent::Percent(25);

/// A Deployment's `maxUnavailable` once defaulted; `None` for a placeholder.
pub(crate) fn max_unavailable(update: &Update) -> Option<IntOrPercent> {
    update.max_unavailable.or(DEFAULT)
}

/// A Deployment's bounds; `None` for a placeholder.
pub(crate) fn bounds(update: &Update, replicas: u32) -> Option<Bounds> {
    let surge = update.max_surge.or(DEFAULT)?.rounded_up(replicas);
    let unavailable = max_unavailable(update)?.rounded_down(replicas);
    // With both at zero nothing could move, so the controller allows one unavailable pod.
    let unavailable = if surge == 0 { unavailable.max(1) } else { unavailable };
    Some(Bounds { surge, unavailable: unavailable.min(replicas) })
}
