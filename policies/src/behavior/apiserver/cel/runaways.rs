//! Keeps an expression that never ends from holding up a whole repository.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::Activation;

/// After this many objects have run past the cost limit, the others get [`SHORT_COST`].
const MOST_RUNAWAYS: u32 = 3;
const SHORT_COST: u64 = 20_000;

/// How many objects have taken one policy, or one rule of a CRD, past the cost limit.
#[derive(Default)]
pub(crate) struct Runaways(AtomicU32);

impl Runaways {
    pub(crate) fn add(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    pub(crate) fn limit(&self, activation: &mut Activation<'_>) {
        if self.0.load(Relaxed) >= MOST_RUNAWAYS {
            activation.limit_cost(SHORT_COST);
        }
    }
}
