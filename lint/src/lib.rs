//! Seaworthy's linter as a library: plain [`Options`] in, a [`Report`] out.
//!
//! ```
//! use seaworthy::{Files, Linter, Options};
//!
//! let budget = |max_unavailable: u32| {
//!     format!(
//!         "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {{name: cart}}\n\
//!          spec:\n  maxUnavailable: {max_unavailable}\n  selector: {{matchLabels: {{app: cart}}}}\n"
//!     )
//! };
//! let mut files = Files::in_memory("shop");
//! files.set("pdb.yaml", budget(0));
//! let mut linter = Linter::new(files, Options::new(["."]));
//!
//! let report = linter.check()?;
//! let finding = report.findings().next().ok_or("no finding")?;
//! assert_eq!(finding.rule().id(), "pdb-blocks-eviction");
//! assert_eq!(finding.location().to_string(), "pdb.yaml:5:19");
//!
//! linter.edit("pdb.yaml", budget(1));
//! assert_eq!(linter.check()?.findings().len(), 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod atomic_file;
mod check;
mod cluster;
mod commands;
mod discover;
mod exit;
mod fetch;
mod files;
mod fix;
mod gitops;
mod helm;
mod html;
mod init;
mod inputs;
mod linter;
mod load;
mod locate;
mod options;
mod output;
mod process;
mod profile;
mod progress;
mod render;
mod repair;
mod report;
mod revision;
mod server;
mod settings;
mod simulate;
mod since;
mod text;
mod triage;

#[doc(hidden)]
pub mod unstable;

pub use files::Files;
pub use linter::Linter;
pub use options::Options;
pub use report::{Diagnostic, Format, Location, Remark, Report};
