//! What is known of a rule without running it, and how users name rules.
//!
//! The list of rules is in `rules/registry.rs`, and so are the methods that need it. That lets the
//! config and the findings refer to a rule without depending on the code of every rule.

use std::fmt;

use crate::{Kind, Severity, wording};

/// What must hold for a rule to run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Requirements {
    /// The kinds that must be in view.
    pub(crate) kinds: &'static [Kind],
    /// The rule also runs without those kinds, and keeps to the cases that need none.
    pub(crate) runs_without_kinds: bool,
    /// The object must come from a file, and not from an API server.
    pub(crate) files_only: bool,
}

#[derive(Debug)]
pub struct Rule {
    pub(crate) id: &'static str,
    pub(crate) family: &'static str,
    pub(crate) severities: &'static [Severity],
    pub(crate) page: &'static str,
    pub(crate) requirements: Requirements,
    /// The rule set that it belongs to. Under an earlier `ruleset` in the config it gives only
    /// notes.
    pub(crate) ruleset: u32,
    /// Its index in [`Rule::all`].
    pub(crate) position: u8,
}

impl Rule {
    pub fn id(&self) -> &'static str {
        self.id
    }

    pub fn family(&self) -> &'static str {
        self.family
    }

    /// Those that it gives by default, worst first.
    pub fn severities(&self) -> &'static [Severity] {
        self.severities
    }

    /// One line: the first of its page.
    pub fn summary(&self) -> &'static str {
        self.page.lines().next().unwrap_or_default()
    }

    /// Markdown with no title: the summary, what happens, a bad and a good manifest, when to ignore
    /// it.
    pub fn page(&self) -> &'static str {
        self.page
    }

    /// Whether it judges what an API server erases or fills in, and so never fires on a stored
    /// object.
    pub fn is_for_files_only(&self) -> bool {
        self.requirements.files_only
    }

    /// Whether `name` is its id or its family.
    pub(crate) fn is_named_by(&self, name: &str) -> bool {
        name == self.id || name == self.family
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Rule {}

/// A name that is neither a rule nor a family.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("unknown rule {name:?}; {}", nearest.map_or("`seaworthy rules` lists them".into(), |id| format!("did you mean {id}?")))]
pub struct UnknownRule {
    name: String,
    nearest: Option<&'static str>,
}

impl UnknownRule {
    pub(crate) fn among(name: &str, known: impl Iterator<Item = &'static str>) -> Self {
        let name: String = name.chars().take(80).collect();
        Self { nearest: wording::nearest(&name, known), name }
    }
}

/// A rule id or a family name that is known to exist.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct RuleSelector(pub(crate) &'static str);

impl RuleSelector {
    pub fn covers(self, rule: &Rule) -> bool {
        rule.is_named_by(self.0)
    }

    pub fn as_str(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for RuleSelector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

/// The rules that a host wants to run. The default is all of them.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct RuleFilter {
    /// One bit for each [`Rule::position`].
    skipped: [u64; 4],
}

impl RuleFilter {
    pub fn contains(&self, rule: &Rule) -> bool {
        self.skipped[usize::from(rule.position / 64)] & (1 << (rule.position % 64)) == 0
    }

    pub(crate) fn skip(&mut self, rule: &Rule) {
        self.skipped[usize::from(rule.position / 64)] |= 1 << (rule.position % 64);
    }
}
