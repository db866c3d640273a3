//! Settings for what one cluster receives. The webhook accepts them and uses none.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::level::Level;
use crate::{KubeVersion, RuleSelector};

/// A name and settings for all that one cluster receives.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct EnvironmentSettings {
    /// The files and folders that deploy it, relative to this file.
    pub paths: Vec<String>,
    /// The Kubernetes version of its cluster.
    pub kube_version: Option<KubeVersion>,
    /// A file with its nodes, relative to this file.
    pub nodes: Option<String>,
    /// Values for the variables that Flux takes from ConfigMaps and Secrets.
    pub variables: BTreeMap<String, String>,
    /// A severity, or `off`, by rule id or family. These beat the top-level `rules`.
    pub(super) rules: BTreeMap<RuleSelector, Level>,
}

/// Whether something that could not be checked fails a run.
#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum UncheckedPolicy {
    /// Anything unchecked gives exit code 2.
    Fail,
    /// Nothing unchecked does.
    Warn,
}
