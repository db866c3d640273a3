//! The flags of `lint`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, ValueEnum};
use seaworthy_policies::unstable::{UncheckedPolicy, newest_ruleset};
use seaworthy_policies::{RuleSelector, Severity};

use crate::commands::input::InputArgs;
use crate::files::STDIN;
use crate::options::Options;
use crate::report::Format;

#[derive(Debug, clap::Args)]
#[command(group = ArgGroup::new("fixing").multiple(true))]
pub(crate) struct Args {
    /// Files, folders, charts and overlays, or - for standard input [default: .]
    #[arg(value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    /// Read for lookups only; a finding shows if it touches a file being linted
    #[arg(long, value_name = "PATH")]
    with: Vec<PathBuf>,
    /// Lint everything if the commit deletes or renames a manifest; else only the paths, if any
    #[arg(long)]
    pub(super) pre_commit: bool,
    /// Lint standard input as the content of this file, in its overlay or chart and under its config
    #[arg(long, value_name = "PATH", conflicts_with_all = ["fix", "pre_commit"])]
    pub(super) stdin_filename: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,

    /// How to write the report
    #[arg(long, value_enum, default_value = "pretty", help_heading = "Output")]
    pub(super) format: Format,
    /// Write the report to a file
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    pub(super) output: Option<PathBuf>,
    /// Show findings from this severity up, and count the rest [default: warning]
    #[arg(long, value_enum, value_name = "SEVERITY", help_heading = "Output")]
    min_severity: Option<Level>,
    /// Exit with 1 on a finding from this severity up [default: the config's, or warning]
    #[arg(long, value_enum, value_name = "SEVERITY", help_heading = "Output")]
    fail_on: Option<FailOn>,
    /// Whether what could not be checked gives exit code 2 [default: only a chart or overlay that
    /// cannot be rendered does]
    #[arg(long, value_enum, value_name = "POLICY", help_heading = "Output")]
    unchecked: Option<Unchecked>,

    /// Run only these rules or families, and show them at any severity
    #[arg(long, value_name = "IDS", value_delimiter = ',', help_heading = "Choosing findings")]
    select: Vec<RuleSelector>,
    /// Leave out these rules or families
    #[arg(long, value_name = "IDS", value_delimiter = ',', help_heading = "Choosing findings")]
    ignore: Vec<RuleSelector>,
    /// The newest rule set that may fail the run; later ones give notes [default: the config's, or 1]
    #[arg(long, value_name = "N|latest", value_parser = ruleset, help_heading = "Choosing findings")]
    ruleset: Option<u32>,
    /// Report only what is worse than at this Git revision
    #[arg(
        long,
        value_name = "REF",
        conflicts_with_all = ["cluster", "write_baseline"],
        help_heading = "Choosing findings"
    )]
    since: Option<String>,
    /// Report only findings that are not in this file, or have become more severe [default: the config's]
    #[arg(long, value_name = "FILE", help_heading = "Choosing findings")]
    baseline: Option<PathBuf>,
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

fn ruleset(written: &str) -> Result<u32, String> {
    let newest = newest_ruleset();
    match written.parse() {
        Ok(number) if (1..=newest).contains(&number) => Ok(number),
        _ if written == "latest" => Ok(newest),
        _ => Err(format!("expected latest, or a number from 1 to {newest}")),
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Level {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum FailOn {
    Note,
    Warning,
    Error,
    Never,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Unchecked {
    Fail,
    Warn,
}

impl Unchecked {
    fn policy(self) -> UncheckedPolicy {
        match self {
            Self::Fail => UncheckedPolicy::Fail,
            Self::Warn => UncheckedPolicy::Warn,
        }
    }
}

impl FailOn {
    fn severity(self) -> Option<Severity> {
        match self {
            Self::Note => Some(Severity::Note),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
            Self::Never => None,
        }
    }
}

impl Level {
    fn severity(self) -> Severity {
        match self {
            Self::Note => Severity::Note,
            Self::Warning => Severity::Warning,
            Self::Error => Severity::Error,
        }
    }
}

impl Args {
    pub(super) fn options(&self) -> Options {
        let mut options = Options {
            with: self.with.clone(),
            select: self.select.clone(),
            ignore: self.ignore.clone(),
            ruleset: self.ruleset,
            min_severity: self.min_severity.map(Level::severity),
            baseline: self.write_baseline.clone().or(self.baseline.clone()),
            fail_on: self.fail_on.map(FailOn::severity),
            since: self.since.clone(),
            unchecked: self.unchecked.map(Unchecked::policy),
            previews: matches!(self.format, Format::Pretty | Format::Markdown),
            writes_baseline: self.write_baseline.is_some(),
            ..self.input.options(&self.paths)
        };
        if let Some(path) = &self.stdin_filename {
            options.paths.retain(|given| given != Path::new(STDIN));
            options.paths.push(path.clone());
        }
        if options.paths.is_empty() && options.cluster.is_none() {
            options.paths.push(".".into());
        }
        options
    }
}
