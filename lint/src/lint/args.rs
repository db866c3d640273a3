//! The flags of `lint`.

use std::path::PathBuf;

use clap::{ArgGroup, ValueEnum};
use seaworthy_policies::{Rule, RuleSelector, Severity};

use crate::input;
use crate::report::Format;

#[derive(Debug, clap::Args)]
#[command(group = ArgGroup::new("fixing").multiple(true))]
pub(crate) struct Args {
    /// Files, folders, charts and overlays, or - for standard input [default: .]
    #[arg(value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    /// Read for lookups only; a finding shows if it touches a file being linted
    #[arg(long, value_name = "PATH")]
    pub(super) with: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) input: input::Args,

    /// How to write the report
    #[arg(long, value_enum, default_value = "pretty", help_heading = "Output")]
    pub(super) format: Format,
    /// Write the report to a file
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    pub(super) output: Option<PathBuf>,
    /// Show findings from this severity up, and count the rest [default: warning]
    #[arg(long, value_enum, value_name = "SEVERITY", help_heading = "Output")]
    min_severity: Option<Level>,
    /// Exit with 1 on a finding from this severity up
    #[arg(
        long,
        value_enum,
        value_name = "SEVERITY",
        default_value = "warning",
        help_heading = "Output"
    )]
    pub(super) fail_on: FailOn,

    /// Run only these rules or families, and show them at any severity
    #[arg(long, value_name = "IDS", value_delimiter = ',', help_heading = "Choosing findings")]
    select: Vec<RuleSelector>,
    /// Leave out these rules or families
    #[arg(long, value_name = "IDS", value_delimiter = ',', help_heading = "Choosing findings")]
    ignore: Vec<RuleSelector>,
    /// Report only findings that are not in this file, or that have become more severe
    #[arg(long, value_name = "FILE", help_heading = "Choosing findings")]
    pub(super) baseline: Option<PathBuf>,
    /// Accept today's findings by writing them to this file
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "fixing",
        help_heading = "Choosing findings"
    )]
    pub(super) write_baseline: Option<PathBuf>,

    /// Apply the safe fixes to the files
    #[arg(long, group = "fixing", help_heading = "Fixing")]
    pub(super) fix: bool,
    /// Print the fixes as a diff and change no file
    #[arg(long, group = "fixing", help_heading = "Fixing")]
    pub(super) diff: bool,
    /// Include the fixes that change how an object behaves
    #[arg(long, requires = "fixing", help_heading = "Fixing")]
    pub(super) unsafe_fixes: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Level {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(super) enum FailOn {
    Note,
    Warning,
    Error,
    Never,
}

impl FailOn {
    pub(super) fn severity(self) -> Option<Severity> {
        match self {
            Self::Note => Some(Severity::Note),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
            Self::Never => None,
        }
    }
}

impl Args {
    /// Unless told otherwise, whatever was selected or can fail the run is shown.
    pub(super) fn shown_from(&self) -> Severity {
        match self.min_severity {
            Some(Level::Note) => Severity::Note,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Error) => Severity::Error,
            None if !self.select.is_empty() || matches!(self.fail_on, FailOn::Note) => {
                Severity::Note
            }
            None => Severity::Warning,
        }
    }

    /// A rule that is selected by its id stays in when its family is ignored.
    pub(super) fn wants(&self, rule: &Rule) -> bool {
        let names =
            |list: &[RuleSelector], name| list.iter().any(|selector| selector.as_str() == name);
        let by = |name| match (names(&self.ignore, name), names(&self.select, name)) {
            (true, _) => Some(false),
            (_, true) => Some(true),
            _ => None,
        };
        by(rule.id()).or_else(|| by(rule.family())).unwrap_or(self.select.is_empty())
    }
}
