//! The `webhook` section.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Rule, RuleSelector};

/// What the admission webhook does about findings.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Webhook {
    /// A mode by rule id or family. A rule's own entry beats its family's.
    modes: BTreeMap<RuleSelector, Mode>,
    /// Namespaces that are never gated.
    pub exempt_namespaces: Vec<String>,
    /// Users whose requests are never denied or fixed, such as
    /// `system:serviceaccount:backup:restorer`.
    exempt_users: Vec<String>,
    /// Groups whose members' requests are never denied or fixed.
    exempt_groups: Vec<String>,
    /// Also deny errors that rest on a second object, although that may be about to change.
    pub deny_across_objects: bool,
    /// Whether the `seaworthy/ignore` annotation is honoured.
    pub allow_ignore_annotation: bool,
    /// The rules or families whose fixes `/mutate` applies.
    pub mutate: Vec<RuleSelector>,
}

/// From the most lenient to the strictest.
#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, Ord, PartialEq, PartialOrd)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Admit without a word.
    Off,
    /// Admit with warnings.
    Warn,
    /// Deny the errors that a request introduces.
    Enforce,
}

impl Webhook {
    /// The mode that is set for this rule or its family.
    pub fn mode_of(&self, rule: &Rule) -> Option<Mode> {
        let entries = self.modes.iter().filter(|(selector, _)| selector.covers(rule));
        entries.max_by_key(|(selector, _)| selector.as_str() == rule.id()).map(|(_, mode)| *mode)
    }

    pub(crate) fn exempts(&self, user: &str, groups: &[String]) -> bool {
        self.exempt_users.iter().any(|exempt| exempt == user)
            || self.exempt_groups.iter().any(|exempt| groups.contains(exempt))
    }
}

impl Default for Webhook {
    fn default() -> Self {
        Self {
            modes: BTreeMap::new(),
            exempt_namespaces: vec!["kube-system".to_owned()],
            exempt_users: Vec::new(),
            exempt_groups: Vec::new(),
            deny_across_objects: false,
            allow_ignore_annotation: true,
            mutate: Vec::new(),
        }
    }
}
