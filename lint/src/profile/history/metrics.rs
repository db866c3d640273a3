//! The metrics that are read, and what is lost without each.

use std::collections::BTreeSet;

pub(super) const CPU: &str = "container_cpu_usage_seconds_total";
pub(super) const MEMORY: &str = "container_memory_working_set_bytes";
pub(super) const CREATED: &str = "container_start_time_seconds";
pub(super) const PERIODS: &str = "container_cpu_cfs_periods_total";
pub(super) const THROTTLED: &str = "container_cpu_cfs_throttled_periods_total";
pub(super) const STARTED: &str = "kube_pod_container_state_started";
pub(super) const READY: &str = "kube_pod_status_ready_time";
pub(super) const RESTARTS: &str = "kube_pod_container_status_restarts_total";
pub(super) const LAST_EXIT: &str = "kube_pod_container_status_last_terminated_reason";
pub(super) const REQUESTS: &str = "kube_pod_container_resource_requests";
pub(super) const LIMITS: &str = "kube_pod_container_resource_limits";
pub(super) const POD_OWNER: &str = "kube_pod_owner";
pub(super) const REPLICA_SET_OWNER: &str = "kube_replicaset_owner";
pub(super) const JOB_OWNER: &str = "kube_job_owner";
pub(super) const CONTROLLER_OWNER: &str = "kube_replicationcontroller_owner";

/// Each metric with the effect of its absence, where that is worth saying.
const METRICS: [(&str, Option<&str>); 15] = [
    (CPU, Some("CPU is not measured")),
    (MEMORY, Some("memory is not measured")),
    (CREATED, None),
    (
        PERIODS,
        Some("throttling is not measured (the metric exists only for containers with a CPU limit)"),
    ),
    (THROTTLED, Some("throttling is judged only by use that reaches the limit")),
    (STARTED, None),
    (READY, Some("time to Ready is not measured (it needs version 2.8 or later)")),
    (RESTARTS, Some("restarts and OOM kills are not counted")),
    (
        LAST_EXIT,
        Some("no OOM kill can be seen (the metric exists only once a container has exited)"),
    ),
    (REQUESTS, Some("idle cores are not counted")),
    (LIMITS, Some("no limit is known")),
    (POD_OWNER, Some("workloads are inferred from the names of their pods")),
    (
        REPLICA_SET_OWNER,
        Some("each ReplicaSet is taken to belong to the Deployment that its name suggests"),
    ),
    (JOB_OWNER, None),
    (CONTROLLER_OWNER, None),
];

/// kube-state-metrics lists init containers, and so native sidecars, in metrics of their own. Each
/// pair has the same labels and meaning.
const FOR_INIT_CONTAINERS: [(&str, &str); 5] = [
    (STARTED, "kube_pod_init_container_state_started"),
    (RESTARTS, "kube_pod_init_container_status_restarts_total"),
    (LAST_EXIT, "kube_pod_init_container_status_last_terminated_reason"),
    (REQUESTS, "kube_pod_init_container_resource_requests"),
    (LIMITS, "kube_pod_init_container_resource_limits"),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    METRICS.iter().flat_map(|(name, _)| variants(name))
}

/// The metric, and its counterpart for init containers if it has one.
fn variants(metric: &'static str) -> impl Iterator<Item = &'static str> {
    let counterpart = FOR_INIT_CONTAINERS.iter().find(|(name, _)| *name == metric);
    [metric].into_iter().chain(counterpart.map(|(_, name)| *name))
}

/// Those variants of the metric that the server has.
pub(super) fn present_variants(
    present: &BTreeSet<String>,
    metric: &'static str,
) -> impl Iterator<Item = &'static str> {
    variants(metric).filter(|name| present.contains(*name))
}

/// One sentence for each metric that is not among `present`.
pub(super) fn absences(present: &BTreeSet<String>) -> Vec<String> {
    let without_start_times = if present.contains(STARTED) {
        format!("ages come from {STARTED}")
    } else {
        format!(
            "no start can be found and steady use includes the starts ({STARTED} from \
             kube-state-metrics would do)"
        )
    };
    let is_missing = |name| match name {
        // Each variant exists only once a container of its kind has exited.
        LAST_EXIT => present_variants(present, name).next().is_none(),
        _ => !present.contains(name),
    };
    let missing = METRICS.iter().filter(|(name, _)| is_missing(*name));
    let sentences = missing.filter_map(|&(name, effect)| {
        let effect = if name == CREATED { &without_start_times } else { effect? };
        let provider =
            if name.starts_with("kube_") { "kube-state-metrics" } else { "the kubelet's cAdvisor" };
        Some(format!("{name} is missing; {provider} provides it. Without it, {effect}."))
    });
    sentences.collect()
}
