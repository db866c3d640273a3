//! How a controller's API client is tuned.

use schemars::JsonSchema;
use serde::Deserialize;

/// A controller's flags and defaults.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Controller {
    /// The ends of image names, without tags. `*` stands for any part of one path segment.
    pub(crate) images: Vec<String>,
    #[serde(default)]
    pub(crate) qps: Parameter,
    #[serde(default)]
    pub(crate) burst: Parameter,
    #[serde(default)]
    pub(crate) workers: Vec<Parameter>,
    /// What the controller multiplies the QPS and burst that it is given by.
    #[serde(default)]
    pub(crate) multiplier: Option<u32>,
    /// The controller does not use these settings, so no rule judges them.
    #[serde(default)]
    pub(crate) unthrottled: bool,
    /// A flag that makes the controller ignore the others, such as `config`.
    #[serde(default)]
    pub(crate) overridden_by: Option<String>,
}

/// One of a controller's numbers, and where it can be set.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Parameter {
    /// Flag names, without dashes.
    pub(crate) flags: Vec<String>,
    /// Environment variables, which flags override.
    pub(crate) env: Vec<String>,
    pub(crate) default: Option<u32>,
}
