//! Measures each container's startup peaks and steady use from Prometheus.
//!
//! `prometheus/` sends queries, `history/` knows which to send, `summary` reduces the answers to
//! figures, and `output/` turns those into text.

mod burst;
mod history;
mod measure;
mod output;
mod phases;
mod prometheus;
mod summary;
mod window;

pub(crate) use self::measure::{Measurements, ProfileOptions, ReadProgress, measure};
pub(crate) use self::output::{page, profiles_file, table};
pub(crate) use self::phases::Phases;
pub(crate) use self::prometheus::{Matcher, ServerOptions};
pub(crate) use self::window::Window;
