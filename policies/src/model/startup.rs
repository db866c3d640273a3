//! What a container needs to start, as a profile or the `seaworthy/startup` annotation gives it.

use serde::{Deserialize, Serialize};

use super::Quantity;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Startup {
    pub cpu: Option<Quantity>,
    pub memory: Option<Quantity>,
    pub burst_seconds: Option<u32>,
    pub ready_seconds: Option<u32>,
    /// The peaks that are only lower bounds.
    pub at_least: Vec<Resource>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Resource {
    Cpu,
    Memory,
}
