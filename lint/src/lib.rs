//! Seaworthy's linter as a library.

mod atomic_file;
mod cluster;
mod commands;
mod exit;
mod fix;
mod html;
mod input;
mod lint;
mod output;
mod profile;
mod report;
mod settings;
mod simulate;
mod triage;

#[doc(hidden)]
pub mod unstable;
