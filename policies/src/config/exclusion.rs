//! What the config says not to check.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Object, Rule, RuleSelector};

/// Drops the findings that meet every condition given. A list is met by any of its items.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Exclusion {
    /// Patterns as in `.gitignore`, from the config file's folder. The webhook ignores an exclusion
    /// that has any.
    pub paths: Vec<String>,
    namespaces: Vec<String>,
    kinds: Vec<String>,
    names: Vec<String>,
    /// Labels that the object must all carry.
    labels: BTreeMap<String, String>,
    /// Rule ids or families. Without any, every rule.
    pub(crate) rules: Vec<RuleSelector>,
    /// Why, for the next reader.
    reason: String,
}

impl Exclusion {
    /// Whether every condition but `paths` is met. An exclusion with no condition at all covers nothing.
    pub fn covers(&self, rule: &Rule, object: &Object) -> bool {
        let allows = |listed: &[String], value: &str| {
            listed.is_empty() || listed.iter().any(|item| item == value)
        };
        !(self.paths.is_empty() && self.is_by_path_alone())
            && allows(&self.namespaces, object.id().namespace())
            && allows(&self.kinds, object.id().kind())
            && allows(&self.names, object.id().name())
            && self.labels.iter().all(|(key, value)| object.label(key) == Some(value))
            && (self.rules.is_empty() || self.rules.iter().any(|selector| selector.covers(rule)))
    }

    /// Whether it has no other condition, so that its paths need not even be read.
    pub fn is_by_path_alone(&self) -> bool {
        [&self.namespaces, &self.kinds, &self.names].iter().all(|listed| listed.is_empty())
            && self.labels.is_empty()
            && self.rules.is_empty()
    }
}
