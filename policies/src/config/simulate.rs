//! The `simulate` section.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use crate::Quantity;

/// Settings for `seaworthy simulate`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Simulate {
    pub(crate) scale_down: ScaleDown,
}

/// How the cluster autoscaler is set up.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct ScaleDown {
    pub(crate) flavor: Flavor,
    /// A node is underused when its requests are at most this share of what it can allocate.
    #[serde(deserialize_with = "share")]
    #[schemars(range(min = 0, max = 1))]
    pub(crate) utilization_threshold: f64,
    /// The node label that names its group. GKE's, EKS's and AKS's are known.
    pub(crate) node_group_label: Option<String>,
    /// The fewest nodes, by group. `default` stands for each group that is not listed.
    pub(crate) min_nodes: BTreeMap<String, u32>,
    /// The fewest cores in the whole cluster.
    pub(crate) min_cpu: Option<Quantity>,
    /// The least memory in the whole cluster.
    pub(crate) min_memory: Option<Quantity>,
}

impl Default for ScaleDown {
    fn default() -> Self {
        Self {
            flavor: Flavor::Upstream,
            utilization_threshold: 0.5,
            node_group_label: None,
            min_nodes: BTreeMap::new(),
            min_cpu: None,
            min_memory: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Flavor {
    Upstream,
    /// Local storage holds no node.
    Gke,
}

fn share<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let share = f64::deserialize(deserializer)?;
    if (0.0..=1.0).contains(&share) {
        return Ok(share);
    }
    Err(de::Error::custom(format_args!("{share} is not between 0 and 1")))
}
