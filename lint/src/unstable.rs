//! What the `seaworthy` program and the fuzzer need. Any release may change or remove it.

pub use crate::cluster::Connection;
pub use crate::commands::Cli;
pub use crate::exit::Exit;
pub use crate::fix::{Fixed, ObjectPatch, Outcome, SkipReason, apply as apply_patches};
pub use crate::triage::{LogSummary, read_log};
