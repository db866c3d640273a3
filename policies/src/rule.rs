//! What a rule is, and how users name rules.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, de};

use crate::finding::Findings;
use crate::model::{Autoscaler, Budget, Of, Service, Workload};
use crate::scope::Scope;
use crate::{Kind, Severity, rules, wording};

#[derive(Debug)]
pub struct Rule {
    pub(crate) id: &'static str,
    pub(crate) family: &'static str,
    pub(crate) severities: &'static [Severity],
    pub(crate) page: &'static str,
    pub(crate) check: Check,
    pub(crate) needs: &'static [Kind],
    /// It runs without those kinds too, for the cases that need none.
    pub(crate) runs_in_part: bool,
    pub(crate) files_only: bool,
    /// The rule set that brought it. Under an earlier `ruleset` in the config it gives only notes.
    pub(crate) ruleset: u32,
}

type Typed<T> = for<'a> fn(&Scope<'a>, Of<'a, T>, &mut Findings<'a>);

/// A rule's function, by the objects that it is called for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Check {
    /// Each workload that runs pods: not one at zero replicas, nor a finished one.
    Pods(Typed<Workload>),
    /// Each workload, for what the API server refuses even at zero replicas.
    Workload(Typed<Workload>),
    Budget(Typed<Budget>),
    Autoscaler(Typed<Autoscaler>),
    Service(Typed<Service>),
    /// Each object, which is `scope.subject`.
    Any(for<'a> fn(&Scope<'a>, &mut Findings<'a>)),
}

impl Rule {
    /// `severities` lists those that the rule can give, worst first.
    pub(crate) const fn new(
        id: &'static str,
        severities: &'static [Severity],
        page: &'static str,
        check: Check,
    ) -> Self {
        Self {
            id,
            family: "",
            severities,
            page,
            check,
            needs: &[],
            runs_in_part: false,
            files_only: false,
            ruleset: 1,
        }
    }

    /// Kinds without which the rule cannot run at all.
    pub(crate) const fn needing(self, needs: &'static [Kind]) -> Self {
        Self { needs, ..self }
    }

    /// Kinds without which the rule must itself leave most cases alone.
    pub(crate) const fn mostly_needing(self, needs: &'static [Kind]) -> Self {
        Self { needs, runs_in_part: true, ..self }
    }

    pub(crate) const fn for_files_only(self) -> Self {
        Self { files_only: true, ..self }
    }

    /// Every rule, family by family.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Rule>> = LazyLock::new(|| {
            let families = rules::FAMILIES.iter();
            families
                .flat_map(|(family, rules)| rules.iter().map(|rule| Rule { family, ..*rule }))
                .collect()
        });
        &ALL
    }

    pub fn named(id: &str) -> Result<&'static Self, UnknownRule> {
        let ids = Self::all().iter().map(Self::id);
        Self::all().iter().find(|rule| rule.id == id).ok_or_else(|| UnknownRule::among(id, ids))
    }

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

    /// Markdown with no title: the summary, what happens, a bad and a good manifest, when to ignore it.
    pub fn page(&self) -> &'static str {
        self.page
    }

    /// Whether it judges what an API server erases or fills in, and so never fires on a stored object.
    pub fn is_for_files_only(&self) -> bool {
        self.files_only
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
    fn among(name: &str, known: impl Iterator<Item = &'static str>) -> Self {
        let name: String = name.chars().take(80).collect();
        Self { nearest: wording::nearest(&name, known), name }
    }
}

/// A rule id or a family name that is known to exist.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct RuleSelector(&'static str);

impl RuleSelector {
    pub fn covers(self, rule: &Rule) -> bool {
        self.0 == rule.id || self.0 == rule.family
    }

    pub fn as_str(self) -> &'static str {
        self.0
    }

    fn names() -> impl Iterator<Item = &'static str> {
        rules::FAMILIES.iter().map(|(family, _)| *family).chain(Rule::all().iter().map(Rule::id))
    }
}

impl FromStr for RuleSelector {
    type Err = UnknownRule;

    fn from_str(name: &str) -> Result<Self, UnknownRule> {
        let name = name.trim();
        Self::names()
            .find(|known| *known == name)
            .map(Self)
            .ok_or_else(|| UnknownRule::among(name, Self::names()))
    }
}

impl fmt::Display for RuleSelector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

impl<'de> Deserialize<'de> for RuleSelector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl schemars::JsonSchema for RuleSelector {
    fn schema_name() -> Cow<'static, str> {
        "RuleOrFamily".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "enum": Self::names().collect::<Vec<_>>()})
    }
}
