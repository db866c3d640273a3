//! Keeps a generator or a template from running away.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::unsupported;
use crate::report::NotChecked;

/// The most Applications of one set, and the most results of one generator.
const MAX_APPLICATIONS: usize = 5_000;
/// The most bytes in a template, in its output, and in a value that a function takes or gives.
pub(super) const MAX_VALUE_BYTES: usize = 1 << 20;
/// How deeply a value that a function takes or gives may nest.
pub(super) const MAX_VALUE_DEPTH: usize = 64;
/// The most turns of all the `range` loops in one template.
pub(super) const MAX_RANGE_TURNS: u64 = 10_000;
/// The most bytes of parameters, arguments and output that one set may handle in all.
const MAX_TOTAL_BYTES: usize = 128 << 20;
const MAX_TIME: Duration = Duration::from_secs(4);

pub(super) fn check_count(count: usize) -> Result<(), NotChecked> {
    if count > MAX_APPLICATIONS {
        return Err(unsupported(format!("it passes the limit of {MAX_APPLICATIONS} Applications")));
    }
    Ok(())
}

pub(super) fn check_size(bytes: usize) -> Result<(), NotChecked> {
    if bytes > MAX_VALUE_BYTES {
        let limit = MAX_VALUE_BYTES >> 20;
        return Err(unsupported(format!("a template or value passes the limit of {limit} MiB")));
    }
    Ok(())
}

/// What one set has used so far.
#[derive(Default)]
pub(super) struct Budget(Mutex<Used>);

#[derive(Default)]
struct Used {
    bytes: usize,
    time: Duration,
}

impl Budget {
    pub(super) fn spend(&self, bytes: usize) -> Result<(), NotChecked> {
        let mut used = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        used.bytes += bytes;
        if used.bytes > MAX_TOTAL_BYTES {
            let limit = MAX_TOTAL_BYTES >> 20;
            return Err(unsupported(format!("expanding it passes the limit of {limit} MiB")));
        }
        Ok(())
    }

    /// Only templates and functions are timed, since fetching a repository has its own limit.
    pub(super) fn spend_time(&self, time: Duration) -> Result<(), NotChecked> {
        let mut used = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        used.time += time;
        if used.time > MAX_TIME {
            let limit = MAX_TIME.as_secs();
            return Err(unsupported(format!("its templates pass the limit of {limit} seconds")));
        }
        Ok(())
    }
}
