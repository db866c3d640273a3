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
    #[serde(skip)]
    pub(crate) quirks: Quirks,
}

/// How a controller of the built-in table departs from the usual. A config cannot set these.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Quirks {
    pub(crate) negative: Negative,
    /// It puts a number of its own in place of a zero.
    pub(crate) zero_is_unknown: bool,
    /// A flag that names a file, which may set whatever the other flags do not.
    pub(crate) config_file: Option<&'static str>,
    /// A flag that names a folder with a file for each flag, and the ConfigMap that fills it.
    pub(crate) config_dir: Option<(&'static str, &'static str)>,
    /// Subcommands with which the image runs something else, which has none of these flags.
    pub(crate) other_commands: &'static [&'static str],
    /// The flag for its rate is also its worker count.
    pub(crate) rate_sets_workers: bool,
    /// Its workers spend most of their time in calls to a CSI driver.
    pub(crate) workers_wait_on_driver: bool,
}

/// What a controller makes of a negative QPS or burst.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Negative {
    /// It passes the number to client-go, which then has no limit.
    #[default]
    Unlimited,
    /// It uses its default.
    Ignored,
    /// It does not start.
    Refused,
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
