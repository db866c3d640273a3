//! What the end-to-end tests and the benchmarks share.

pub mod browser;
pub mod control_plane;
pub mod language_client;
pub mod process;
pub mod programs;
pub mod prometheus;
pub mod scenario;
pub mod webhook;

pub use programs::{shared_dir, workspace_dir};
