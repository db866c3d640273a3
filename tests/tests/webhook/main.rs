//! The webhook and its chart, end to end.

#![allow(clippy::unwrap_used)]

mod audit;
mod availability;
mod chart;
mod gating;
mod manifests;
mod parity;
mod standalone;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Held while a test runs a control plane: several at once would starve a small machine.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}
