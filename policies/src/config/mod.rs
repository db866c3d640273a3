//! `seaworthy.yaml`: one format for the linter and the webhook.

mod controllers;
pub(crate) mod environment;
mod exclusion;
mod level;
mod options;
#[doc(hidden)]
pub mod render;
#[doc(hidden)]
pub mod simulate;
#[doc(hidden)]
pub mod webhook;
mod workloads;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use controllers::{Controller, Negative, Parameter, Quirks};
use environment::{EnvironmentSettings, UncheckedPolicy};
#[doc(hidden)]
pub use exclusion::Exclusion;
use level::{FailOn, Level};
pub(crate) use options::Options;
#[doc(hidden)]
pub use workloads::WorkloadKind;

use crate::model::{CustomWorkload, version_one};
use crate::{KubeVersion, Object, Rule, RuleSelector, Severity};

/// Seaworthy's settings. Every key is optional.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Config {
    /// The format's version: 1.
    #[serde(deserialize_with = "version_one")]
    #[schemars(with = "u8", range(min = 1, max = 1))]
    version: (),
    /// The Kubernetes version that files are judged against.
    pub kube_version: Option<KubeVersion>,
    /// The newest rule set that may fail a check. Rules from later sets give only notes.
    pub(crate) ruleset: Option<u32>,
    /// A severity, or `off`, by rule id or family. A rule's own entry beats its family's.
    rules: BTreeMap<RuleSelector, Level>,
    /// The linter exits with 1 on a finding from this severity up. The default is `warning`.
    pub(crate) fail_on: FailOn,
    /// The file of findings that the linter accepts for now.
    pub(crate) baseline: Option<String>,
    /// Thresholds.
    pub(crate) options: Options,
    /// What not to check.
    #[doc(hidden)]
    pub exclude: Vec<Exclusion>,
    /// Further kinds that run pods.
    #[doc(hidden)]
    pub workloads: Vec<WorkloadKind>,
    /// Further controllers, or corrections to the known ones.
    pub(crate) controllers: Vec<Controller>,
    /// Registries that nodes pull through a mirror, such as `docker.io`.
    pub(crate) mirrors: Vec<String>,
    /// Whether something that could not be checked fails a run. If this is not set, only a chart or
    /// overlay that cannot be rendered does.
    pub(crate) unchecked: Option<UncheckedPolicy>,
    /// Files or folders that the linter reads for lookups in every run, such as admission policies.
    pub(crate) with: Vec<String>,
    /// Names and settings for what each cluster receives.
    pub(crate) environments: BTreeMap<String, EnvironmentSettings>,
    #[doc(hidden)]
    pub render: render::Render,
    #[doc(hidden)]
    pub simulate: simulate::Simulate,
    #[doc(hidden)]
    pub webhook: webhook::Webhook,
}

impl Config {
    /// The JSON Schema of the file.
    #[doc(hidden)]
    pub fn json_schema() -> serde_json::Value {
        schemars::schema_for!(Self).to_value()
    }

    /// What a finding that a rule gives at `default` counts as; `None` if the rule is off.
    pub(crate) fn severity(&self, rule: &Rule, default: Severity) -> Option<Severity> {
        let severity = self.level(rule, default)?;
        Some(if self.names(rule) || self.opts_into(rule.ruleset) {
            severity
        } else {
            Severity::Note
        })
    }

    /// [`Self::severity`] once the rule's set is opted into.
    pub(crate) fn level(&self, rule: &Rule, default: Severity) -> Option<Severity> {
        let entry = |name| self.rules.get(&RuleSelector(name));
        entry(rule.id).or(entry(rule.family)).map_or(Some(default), |level| level.severity())
    }

    /// Naming a rule opts into it, whichever set it belongs to. Naming its family does not.
    pub(crate) fn names(&self, rule: &Rule) -> bool {
        self.rules.contains_key(&RuleSelector(rule.id))
    }

    /// These settings, with an environment's rules laid over them. `all_rules` tells which rules a
    /// family has, since the environment's entry for a family also beats the entries for its rules.
    pub(crate) fn with_rules_of(
        &self,
        environment: &EnvironmentSettings,
        all_rules: &[Rule],
    ) -> Self {
        let mut config = self.clone();
        for rule in all_rules {
            if environment.rules.contains_key(&RuleSelector(rule.family)) {
                config.rules.remove(&RuleSelector(rule.id));
            }
        }
        config.rules.extend(environment.rules.clone());
        config
    }

    pub(crate) fn is_off(&self, rule: &Rule) -> bool {
        self.severity(rule, Severity::Note).is_none()
    }

    /// Whether the findings of this rule set may be more than notes.
    pub(crate) fn opts_into(&self, ruleset: u32) -> bool {
        ruleset <= self.ruleset.unwrap_or(1)
    }

    /// Exclusions that name paths are left to the linter, which alone knows files.
    pub(crate) fn excludes(&self, rule: &Rule, object: &Object) -> bool {
        self.exclude
            .iter()
            .any(|exclusion| exclusion.paths.is_empty() && exclusion.covers(rule, object))
    }

    pub(crate) fn custom_workload(&self, group: &str, kind: &str) -> Option<CustomWorkload<'_>> {
        let entry = self.workloads.iter().find(|it| it.group == group && it.kind == kind)?;
        Some(CustomWorkload { template: &entry.template, replicas: entry.replicas.as_deref() })
    }
}
