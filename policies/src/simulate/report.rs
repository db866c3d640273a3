//! What a simulation found. These types serialize as the fields of `simulate --format json`.

use std::fmt;

use serde::{Serialize, Serializer};

use super::availability::Effect;
use super::field_ref::FieldRef;
use crate::ObjectId;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub outcome: Outcome,
    /// Pods left with nowhere to run. This and the fields below are those of one run: the most
    /// common result, or for [`Outcome::Depends`] the most common failure.
    pub pending: usize,
    /// Pods that are wanted and were never created.
    pub missing: usize,
    /// Each result among all the runs, the most common first.
    pub tried: Vec<Tried>,
    pub steps: Vec<Step>,
    /// For a scale-down, the verdict on each node.
    pub nodes: Vec<NodeVerdict>,
    /// `None` when the event passes, or when no change that was tried makes it pass.
    pub remedy: Option<Remedy>,
    pub before: ClusterState,
    pub after: ClusterState,
    pub assumptions: Vec<String>,
    #[serde(skip)]
    pub(super) workloads: Vec<WorkloadReport>,
    #[serde(skip)]
    pub(super) advice: Option<String>,
}

/// What the event means for each workload, in the order of the input.
pub fn workload_reports(report: &Report) -> &[WorkloadReport] {
    &report.workloads
}

/// What to change in the command before the answer means much. It is the first assumption too.
pub fn advice(report: &Report) -> Option<&str> {
    report.advice.as_deref()
}

#[derive(Clone, Debug)]
pub struct WorkloadReport {
    pub object: ObjectId,
    pub replicas: u32,
    pub events: Vec<EventResult>,
}

/// One workload in one event, over all the runs.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EventResult {
    pub event: &'static str,
    pub target: Option<String>,
    /// As if this workload's pods alone were judged.
    pub outcome: Outcome,
    pub lowest_ready: u32,
    /// It wants pods that serve, and in some run has no ready one.
    pub outage: bool,
}

impl EventResult {
    pub(super) fn new(event: &'static str, target: Option<String>, effect: Effect) -> Self {
        let Effect { outcome, lowest_ready, is_outage } = effect;
        Self { event, target, outcome, lowest_ready, outage: is_outage }
    }
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
#[non_exhaustive]
pub enum Outcome {
    Schedules,
    Completes,
    Recovers,
    Pending,
    CompletesPending,
    Stalls,
    Blocked,
    Blocked429,
    Error500,
    Depends,
}

impl Outcome {
    pub fn passes(self) -> bool {
        matches!(self, Self::Schedules | Self::Completes | Self::Recovers)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Schedules => "schedules",
            Self::Completes => "completes",
            Self::Recovers => "recovers",
            Self::Pending => "pending",
            Self::CompletesPending => "completes-pending",
            Self::Stalls => "stalls",
            Self::Blocked => "blocked",
            Self::Blocked429 => "blocked-429",
            Self::Error500 => "error-500",
            Self::Depends => "depends",
        })
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One result, and how many runs had it.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tried {
    pub outcome: Outcome,
    pub pending: usize,
    pub missing: usize,
    pub runs: usize,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// One word, such as `evict` or `schedule`.
    pub action: &'static str,
    /// For a step that is stuck, it ends in the words that Kubernetes would use.
    pub message: String,
    pub stuck: bool,
    /// The arithmetic, each with the object and field that it comes from.
    pub details: Vec<String>,
    #[serde(skip)]
    pub(super) detail_fields: Vec<Option<FieldRef>>,
}

/// For each of a step's `details`, in order, the field that it is about.
pub fn detail_fields(step: &Step) -> &[Option<FieldRef>] {
    &step.detail_fields
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NodeVerdict {
    pub name: String,
    pub utilization: f64,
    pub removable: bool,
    /// The id that GKE logs. `None` when the node is removable, or too busy to be considered.
    pub reason: Option<&'static str>,
    /// The pod that holds the node, as `namespace/name`.
    pub pod: Option<String>,
    pub message: String,
}

/// Changes that together make every run pass.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Remedy {
    pub changes: Vec<String>,
    /// The outcome of simulating again with the changes made.
    pub outcome: Outcome,
    #[serde(skip)]
    pub(super) change_fields: Vec<Option<FieldRef>>,
}

/// For each of a remedy's `changes`, in order, the field to edit. A change to the nodes or to the
/// command line has none.
pub fn change_fields(remedy: &Remedy) -> &[Option<FieldRef>] {
    &remedy.change_fields
}

/// Where the pods are at one moment.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClusterState {
    /// Sorted by zone.
    pub nodes: Vec<NodeView>,
    /// The pods that have no node.
    pub pending: Vec<PodView>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NodeView {
    pub name: String,
    pub zone: Option<String>,
    pub status: NodeStatus,
    /// Requests over allocatable.
    pub cpu: f64,
    pub memory: f64,
    pub pods: Vec<PodView>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NodeStatus {
    Ready,
    Cordoned,
    Down,
}

#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PodView {
    pub namespace: String,
    pub name: String,
    /// The name of its Deployment or other owner. A pod with no owner has its own name here.
    pub workload: String,
    pub status: PodStatus,
    /// Whether the event created the pod.
    pub new: bool,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PodStatus {
    Ready,
    Unready,
    Pending,
}
