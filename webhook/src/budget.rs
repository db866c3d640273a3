//! How long the checks of one review may run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};

use seaworthy_policies::unstable::Stop;

/// Most reviews take a twentieth of this.
const BRIEF: Duration = Duration::from_millis(2);
/// Reading the clock costs more than most steps of a check, so a brief budget skips readings.
const STEPS_PER_READING: u32 = 8;

/// The stop signals of a review: one for the checks of the object by itself, and one for those
/// that look at other objects.
pub(crate) struct Budget {
    alone: Stop,
    across: Stop,
    is_brief: bool,
}

impl Budget {
    /// For a first attempt on a thread that serves connections. If it runs out, the verdict is
    /// dropped and the review is judged again on another thread.
    pub(crate) fn brief() -> Self {
        let deadline = Instant::now() + BRIEF;
        let stop = || {
            let steps = AtomicU32::new(0);
            Stop::when(move || {
                // One thread runs the review, so the count needs no atomic addition.
                let step = steps.load(Ordering::Relaxed).wrapping_add(1);
                steps.store(step, Ordering::Relaxed);
                step.is_multiple_of(STEPS_PER_READING) && Instant::now() >= deadline
            })
        };
        Self { alone: stop(), across: stop(), is_brief: true }
    }

    /// Each kind of check stops at its deadline, and both stop once `abandoned` is set.
    pub(crate) fn until(alone: Instant, across: Instant, abandoned: &Arc<AtomicBool>) -> Self {
        let stop = |deadline| {
            let abandoned = Arc::clone(abandoned);
            Stop::when(move || abandoned.load(Ordering::Relaxed) || Instant::now() >= deadline)
        };
        Self { alone: stop(alone), across: stop(across), is_brief: false }
    }

    pub(crate) fn unlimited() -> Self {
        Self { alone: Stop::when(|| false), across: Stop::when(|| false), is_brief: false }
    }

    pub(crate) fn alone(&self) -> &Stop {
        &self.alone
    }

    pub(crate) fn across(&self) -> &Stop {
        &self.across
    }

    pub(crate) fn is_brief(&self) -> bool {
        self.is_brief
    }

    pub(crate) fn ran_out(&self) -> bool {
        self.alone.has_cut_short() || self.across.has_cut_short()
    }
}
