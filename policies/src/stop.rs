//! Lets a host end a check early. This crate has no clock, so the host says when.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};

/// A signal that a check asks before each rule and at each step of a lookup.
///
/// A check that is cut short gives the findings of the rules that had finished, and drops those of
/// the rule that was running. So each finding that it gives is right, but others may be missing.
pub struct Stop {
    is_due: Box<dyn Fn() -> bool + Send + Sync + RefUnwindSafe>,
    has_cut_short: AtomicBool,
}

impl Stop {
    /// `is_due` is called very often, so it should cost no more than reading a clock or an atomic.
    /// Once it has given `true` it is not called again.
    pub fn when(is_due: impl Fn() -> bool + Send + Sync + RefUnwindSafe + 'static) -> Self {
        Self { is_due: Box::new(is_due), has_cut_short: AtomicBool::new(false) }
    }

    /// Whether a check has left work undone because of this signal. If not, every check that ran
    /// under it is complete, even if the signal has become due since.
    pub fn has_cut_short(&self) -> bool {
        self.has_cut_short.load(Ordering::Relaxed)
    }

    /// Whether to leave the next piece of work undone.
    pub(crate) fn should_stop(&self) -> bool {
        if !self.has_cut_short() && (self.is_due)() {
            self.has_cut_short.store(true, Ordering::Relaxed);
        }
        self.has_cut_short()
    }
}

impl fmt::Debug for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Stop").field("has_cut_short", &self.has_cut_short()).finish()
    }
}
