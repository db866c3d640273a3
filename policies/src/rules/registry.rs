//! The list of rules, and the ways to find one by name.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, de};

use super::definition::{Check, Definition, DocumentCheck};
use super::{
    admission, api_client, disruption, images, placement, resources, scale_down, shutdown, startup,
    storage, wiring,
};
use crate::rule::RuleFilter;
use crate::{Rule, RuleSelector, UnknownRule};

const FAMILIES: &[(&str, &[Definition])] = &[
    ("disruption", disruption::RULES),
    ("placement", placement::RULES),
    ("resources", resources::RULES),
    ("startup", startup::RULES),
    ("api-client", api_client::RULES),
    ("scale-down", scale_down::RULES),
    ("images", images::RULES),
    ("wiring", wiring::RULES),
    ("admission", admission::RULES),
    ("shutdown", shutdown::RULES),
    ("storage", storage::RULES),
];

/// Rules with their functions.
pub(crate) struct Registry {
    rules: Vec<Rule>,
    checks: Vec<Check>,
    /// Listed apart, by position, because every document that is read goes through them.
    document_checks: Vec<(usize, DocumentCheck)>,
}

impl Registry {
    pub(crate) fn new(families: &[(&'static str, &[Definition])]) -> Self {
        let (mut rules, mut checks, mut document_checks) = (Vec::new(), Vec::new(), Vec::new());
        for (family, definitions) in families {
            for definition in *definitions {
                let position = u8::try_from(rules.len()).expect("a RuleFilter holds 256 rules");
                if let Check::Document(check) = definition.check {
                    document_checks.push((rules.len(), check));
                }
                rules.push(definition.to_rule(family, position));
                checks.push(definition.check);
            }
        }
        Self { rules, checks, document_checks }
    }

    /// The rules of the product. Tests of the engine make registries of their own.
    pub(crate) fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Registry> = LazyLock::new(|| Registry::new(FAMILIES));
        &BUILT_IN
    }

    /// The rules over a whole document, in order.
    pub(crate) fn document_rules(&self) -> impl Iterator<Item = (&Rule, DocumentCheck)> {
        self.document_checks.iter().map(|(position, check)| (&self.rules[*position], *check))
    }

    /// The rules that pass the filter, in order.
    pub(crate) fn selected(&self, filter: RuleFilter) -> impl Iterator<Item = (&Rule, Check)> {
        let all = self.rules.iter().zip(self.checks.iter().copied());
        all.filter(move |(rule, _)| filter.contains(rule))
    }
}

impl Rule {
    /// Every rule, family by family.
    pub fn all() -> &'static [Self] {
        &Registry::built_in().rules
    }

    pub fn named(id: &str) -> Result<&'static Self, UnknownRule> {
        let ids = Self::all().iter().map(Self::id);
        Self::all().iter().find(|rule| rule.id == id).ok_or_else(|| UnknownRule::among(id, ids))
    }
}

impl RuleFilter {
    /// The rules for which `is_wanted` holds.
    pub fn matching(is_wanted: impl Fn(&Rule) -> bool) -> Self {
        let mut filter = Self::default();
        for rule in Rule::all() {
            if !is_wanted(rule) {
                filter.skip(rule);
            }
        }
        filter
    }
}

/// Every family name, then every rule id.
fn selector_names() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().map(|(family, _)| *family).chain(Rule::all().iter().map(Rule::id))
}

impl FromStr for RuleSelector {
    type Err = UnknownRule;

    fn from_str(name: &str) -> Result<Self, UnknownRule> {
        let name = name.trim();
        selector_names()
            .find(|known| *known == name)
            .map(Self)
            .ok_or_else(|| UnknownRule::among(name, selector_names()))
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
        schemars::json_schema!({"type": "string", "enum": selector_names().collect::<Vec<_>>()})
    }
}
