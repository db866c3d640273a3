//! Says who really sent an error, and what to do about it.
//!
//! `causes/` is the catalogue of known messages, `log/` finds them in a text, and `live/` finds the
//! objects behind them in a cluster. `json` and `pretty` write the results to any stream.

mod causes;
pub(crate) mod json;
mod live;
mod log;
pub(crate) mod pretty;

pub(crate) use self::live::{Diagnosis, TriageOptions, diagnose};
pub use self::log::{LogSummary, read as read_log};
