//! `seaworthy.yaml`: one format for the linter and the webhook.

mod controllers;
mod exclusion;
mod level;
mod options;
pub mod render;
pub mod simulate;
pub mod webhook;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

pub(crate) use controllers::{Controller, Knob};
pub use exclusion::Exclusion;
use level::Level;
pub(crate) use options::Options;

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
    ruleset: Option<u32>,
    /// A severity, or `off`, by rule id or family. A rule's own entry beats its family's.
    rules: BTreeMap<RuleSelector, Level>,
    /// Thresholds.
    pub(crate) options: Options,
    /// What not to check.
    pub exclude: Vec<Exclusion>,
    /// Further kinds that run pods.
    pub workloads: Vec<WorkloadKind>,
    /// Further controllers, or corrections to the known ones.
    pub(crate) controllers: Vec<Controller>,
    /// Registries that nodes pull through a mirror, such as `docker.io`.
    pub(crate) mirrors: Vec<String>,
    pub render: render::Render,
    pub simulate: simulate::Simulate,
    pub webhook: webhook::Webhook,
}

/// A custom kind with a pod template.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WorkloadKind {
    /// The API group, such as `apps.kruise.io`.
    pub group: String,
    pub kind: String,
    /// The JSON Pointer of the pod template.
    #[serde(default = "usual_template", deserialize_with = "json_pointer")]
    pub(crate) template: String,
    /// The JSON Pointer of the replica count. Without it the count is unknown.
    #[serde(default, deserialize_with = "some_json_pointer")]
    pub(crate) replicas: Option<String>,
}

impl Config {
    /// The JSON Schema of the file.
    pub fn json_schema() -> serde_json::Value {
        schemars::schema_for!(Self).to_value()
    }

    /// What a finding that a rule gives at `default` counts as; `None` if the rule is off.
    pub(crate) fn severity(&self, rule: &Rule, default: Severity) -> Option<Severity> {
        let entries = || self.rules.iter().filter(|(selector, _)| selector.covers(rule));
        let own = entries().find(|(selector, _)| selector.as_str() == rule.id);
        let is_new = rule.ruleset > self.ruleset.unwrap_or(1);
        match (own, entries().next()) {
            (Some((_, level)), _) => level.severity(),
            (None, Some((_, level))) => {
                level.severity().map(|set| if is_new { Severity::Note } else { set })
            }
            (None, None) => Some(if is_new { Severity::Note } else { default }),
        }
    }

    /// Exclusions that name paths are left to the linter, which alone knows files.
    pub(crate) fn excludes(&self, rule: &Rule, object: &Object) -> bool {
        self.exclude
            .iter()
            .any(|exclusion| exclusion.paths.is_empty() && exclusion.covers(rule, object))
    }

    pub(crate) fn workload_kind(&self, group: &str, kind: &str) -> Option<&WorkloadKind> {
        self.workloads.iter().find(|mapping| mapping.group == group && mapping.kind == kind)
    }
}

/// Refuses a file from a later release, which could otherwise be misread.
pub(crate) fn version_one<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    match crate::model::scalar_text(deserializer, "version 1")?.as_str() {
        "1" | "1.0" => Ok(()),
        other => {
            Err(de::Error::custom(format_args!("this release reads version 1, not {other:?}")))
        }
    }
}

fn usual_template() -> String {
    "/spec/template".to_owned()
}

fn json_pointer<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let pointer = String::deserialize(deserializer)?;
    if pointer.starts_with('/') && !pointer.ends_with('/') {
        return Ok(pointer);
    }
    Err(de::Error::custom(format_args!("{pointer:?} is not a JSON Pointer such as /spec/template")))
}

fn some_json_pointer<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    json_pointer(deserializer).map(Some)
}
