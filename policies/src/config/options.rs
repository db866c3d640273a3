//! The thresholds that rules use.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Quantity;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Options {
    /// `pdb-unhealthy-pods-stuck`: this many restarts are evidence that an app is flaky.
    pub(crate) flaky_restarts: u32,
    /// `quantity-suspicious`: this many cores or more look like a missing `m`.
    pub(crate) suspicious_cores: u32,
    /// `limit-below-startup-peak`: a memory limit within this percentage of the peak is too tight.
    pub(crate) memory_margin_percent: u32,
    /// `limit-below-startup-peak`: what its fix adds to the peak, in percent.
    pub(crate) headroom_percent: u32,
    /// `startup-cpu-starved`: a JVM with a lower CPU limit is starved.
    pub(crate) jvm_min_cpu: Quantity,
    /// `requests-sized-for-startup`: a request this many times steady use is oversized.
    pub(crate) oversized_request_factor: u32,
    /// `client-qps-low`: fewer requests a second are too few.
    pub(crate) min_client_qps: u32,
    /// `client-qps-excessive`: this many requests a second or more are too many.
    pub(crate) max_client_qps: u32,
    /// `client-qps-workers-mismatch`: the most workers for each request a second.
    pub(crate) max_workers_per_qps: u32,
    /// `image-pull-rate-limited`: Docker Hub's anonymous pulls for one address in six hours.
    pub(crate) docker_hub_pulls: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            flaky_restarts: 3,
            suspicious_cores: 100,
            memory_margin_percent: 10,
            headroom_percent: crate::profiles::HEADROOM_PERCENT,
            jvm_min_cpu: Quantity::from_millis(500),
            oversized_request_factor: 4,
            min_client_qps: 20,
            max_client_qps: 1000,
            max_workers_per_qps: 5,
            docker_hub_pulls: 100,
        }
    }
}
