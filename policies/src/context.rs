//! Everything that a verdict depends on, besides the object itself.

use crate::host::Host;
use crate::memo::Memo;
use crate::rule::RuleFilter;
use crate::stop::Stop;
use crate::{Config, Index, Kind, KubeVersion, Profiles, Severity};

/// How much of a kind the index holds.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum View {
    /// Every such object, as in a live cluster: a missing one is really missing.
    Complete,
    /// Some, as in a repository: others may be applied from elsewhere.
    Partial,
    /// None could be seen. Rules that need the kind do not run.
    Absent,
}

/// A [`View`] for each kind.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Views([View; Kind::COUNT]);

impl Views {
    pub const fn all(view: View) -> Self {
        Self([view; Kind::COUNT])
    }

    pub fn set(&mut self, kind: Kind, view: View) {
        self.0[kind as usize] = view;
    }

    pub fn of(&self, kind: Kind) -> View {
        self.0[kind as usize]
    }
}

/// Everything that a verdict depends on, besides the object itself.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Context<'a> {
    pub index: &'a Index,
    pub config: &'a Config,
    pub profiles: Option<&'a Profiles>,
    pub views: Views,
    pub version: KubeVersion,
    /// Findings below this are dropped, and rules that can give nothing higher are not run.
    pub min_severity: Severity,
    /// The rules that the host has selected.
    pub(crate) rules: RuleFilter,
    /// Whether the indexed objects are known to reach one cluster, wherever each is kept.
    pub(crate) is_one_cluster: bool,
    /// The host's signal to end a check early.
    pub(crate) stop: Option<&'a Stop>,
    /// Where the checks of different objects share their lookups.
    pub(crate) memo: Option<&'a Memo>,
    pub(crate) host: Option<&'a dyn Host>,
}

impl<'a> Context<'a> {
    /// A context for files: partial views, the config's version, no profiles, every severity.
    pub fn new(index: &'a Index, config: &'a Config) -> Self {
        let version = config.kube_version.unwrap_or_default();
        Self {
            index,
            config,
            profiles: None,
            views: Views::all(View::Partial),
            version,
            min_severity: Severity::Note,
            rules: RuleFilter::default(),
            is_one_cluster: false,
            stop: None,
            memo: None,
            host: None,
        }
    }

    /// Whether to leave the next piece of work undone. Ask only when there is such a piece, since
    /// a `true` marks the check as incomplete.
    pub(crate) fn should_stop(&self) -> bool {
        self.stop.is_some_and(Stop::should_stop)
    }

    /// Whether any work has been left undone, so that a lookup may have given too little.
    pub(crate) fn is_cut_short(&self) -> bool {
        self.stop.is_some_and(Stop::has_cut_short)
    }
}
