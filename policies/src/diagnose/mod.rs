//! What is stuck in a live cluster now, traced to an object and a field. The context holds its live
//! objects.

mod budgets;
mod flows;
mod placement;
pub(crate) mod volumes;
pub(crate) mod webhooks;

use std::iter::successors;

pub use budgets::{BudgetStatus, stuck_budgets};
pub use flows::{Flow, flows_of};
pub use placement::{Placement, placement};

use crate::model::Workload;
use crate::scope::Scope;
use crate::{Context, Object, ObjectId, Severity};

/// Real chains are short: a CronJob's pod has two owners above it. The limit only stops a cycle.
const MAX_OWNERS: usize = 8;

/// The object and field that cause a problem in the cluster.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Culprit {
    /// The id under which `seaworthy triage` explains the message that this produces.
    pub cause: &'static str,
    pub severity: Severity,
    pub object: ObjectId,
    /// A JSON Pointer into `object`, perhaps to a field that is not written.
    pub pointer: String,
    pub message: String,
    pub evidence: Vec<String>,
    pub help: Vec<String>,
}

impl Culprit {
    /// A warning whose message, evidence and help are still to be filled in.
    pub fn new(cause: &'static str, object: &ObjectId, pointer: impl Into<String>) -> Self {
        Self {
            cause,
            severity: Severity::Warning,
            object: object.clone(),
            pointer: pointer.into(),
            message: String::new(),
            evidence: Vec::new(),
            help: Vec::new(),
        }
    }
}

/// The workload that a user would edit to change this pod: its Deployment or the like, or else the
/// pod.
pub fn owner_of<'a>(context: Context<'a>, pod: &'a Object) -> &'a Object {
    let scope = Scope::new(context, pod, None);
    let owners = successors(Some(pod), |object| Some(scope.controller_of(object)?.object));
    owners.take(MAX_OWNERS).last().unwrap_or(pod)
}

/// The JSON Pointer of `rest` under a workload's pod spec.
pub(crate) fn pod_field(workload: &Object, rest: &'static str) -> String {
    let workload = workload.downcast::<Workload>();
    workload.map(|it| it.pod_spec_pointer(rest).to_string()).unwrap_or_default()
}

/// The JSON Pointer of `rest` under a workload's container, or of its pod spec if the container was
/// injected.
pub fn container_field(workload: &Object, container: &str, rest: &str) -> String {
    let Some(workload) = workload.downcast::<Workload>() else { return String::new() };
    match workload.pod.containers.iter().find(|candidate| candidate.name == container) {
        Some(container) => format!("{}{rest}", workload.container_pointer(container, "")),
        None => workload.pod_spec_pointer("").to_string(),
    }
}
