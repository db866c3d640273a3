//! What to lint, and which findings to report.

use std::path::PathBuf;

use seaworthy_policies::unstable::{UncheckedPolicy, fail_on};
use seaworthy_policies::{Config, KubeVersion, Rule, RuleSelector, Severity};

use crate::cluster::Connection;

/// What a [`Linter`](crate::Linter) checks. Each field has the meaning of the flag of its name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Files, folders, charts and overlays, or `-` for standard input.
    pub paths: Vec<PathBuf>,
    /// Read for lookups only.
    pub with: Vec<PathBuf>,
    /// The default is the nearest `seaworthy.yaml` of each file, chart and overlay.
    pub config: Option<PathBuf>,
    pub kube_version: Option<KubeVersion>,
    /// The namespace of objects that name none.
    pub namespace: Option<String>,
    pub nodes: Option<PathBuf>,
    pub profiles: Option<PathBuf>,
    /// Values files for each chart.
    pub values: Vec<PathBuf>,
    /// `key=value` pairs for each chart.
    pub set: Vec<String>,
    /// Only these rules run, unless it is empty.
    pub select: Vec<RuleSelector>,
    /// These rules do not run.
    pub ignore: Vec<RuleSelector>,
    /// The newest rule set that may fail a check. It beats the config's, and `u32::MAX` is `latest`.
    pub ruleset: Option<u32>,
    /// Findings below this are only counted.
    pub min_severity: Option<Severity>,
    pub baseline: Option<PathBuf>,
    /// Only this environment is checked.
    pub environment: Option<String>,
    /// Further APIs that charts may test for.
    pub api_versions: Vec<String>,
    /// Whether remote charts and repositories may be pulled.
    pub fetch: bool,
    /// Whether the repository is a stranger's: what its config permits is ignored, and nothing
    /// outside it is read.
    pub untrusted: bool,
    /// The folder that keeps renders and fetched sources from one run to the next.
    pub(crate) cache: Option<PathBuf>,
    pub(crate) unchecked: Option<UncheckedPolicy>,
    /// If set, it beats each config's `failOn`. `Some(None)` is `never`.
    pub(crate) fail_on: Option<Option<Severity>>,
    /// The Git revision that findings must be worse than.
    pub(crate) since: Option<String>,
    /// Whether to reach no network and run no helmfile, whatever a config permits.
    pub(crate) is_offline: bool,
    /// Whether a finding of a later rule set is shown by the severity that it will have.
    pub(crate) previews: bool,
    /// Whether today's findings are gathered for a new `baseline`, which is then not read.
    pub(crate) writes_baseline: bool,
    pub(crate) cluster: Option<Connection>,
    /// Whether to read every namespace of the cluster, whatever `namespace` says.
    pub(crate) whole_cluster: bool,
}

impl Options {
    /// Lints `paths` as the command line does with no flags but `--no-cache`.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            paths: paths.into_iter().map(Into::into).collect(),
            with: Vec::new(),
            config: None,
            kube_version: None,
            namespace: None,
            nodes: None,
            profiles: None,
            values: Vec::new(),
            set: Vec::new(),
            select: Vec::new(),
            ignore: Vec::new(),
            ruleset: None,
            min_severity: None,
            baseline: None,
            environment: None,
            api_versions: Vec::new(),
            fetch: false,
            untrusted: false,
            cache: None,
            unchecked: None,
            fail_on: None,
            since: None,
            is_offline: false,
            previews: false,
            writes_baseline: false,
            cluster: None,
            whole_cluster: false,
        }
    }

    /// The lowest severity that fails the run under this config, if any does.
    pub(crate) fn fails_from(&self, config: &Config) -> Option<Severity> {
        self.fail_on.unwrap_or_else(|| fail_on(config))
    }

    /// Unless told otherwise, whatever was selected or can fail the run is shown.
    pub(crate) fn shown_from(&self, config: &Config) -> Severity {
        match self.min_severity {
            Some(severity) => severity,
            None if !self.select.is_empty() || self.fails_from(config) == Some(Severity::Note) => {
                Severity::Note
            }
            None => Severity::Warning,
        }
    }

    /// A rule's id beats its family, and `ignore` beats `select`.
    pub(crate) fn runs(&self, rule: &Rule) -> bool {
        for name in [rule.id(), rule.family()] {
            let is_named = |selector: &RuleSelector| selector.as_str() == name;
            if self.ignore.iter().any(is_named) {
                return false;
            }
            if self.select.iter().any(is_named) {
                return true;
            }
        }
        self.select.is_empty()
    }
}
