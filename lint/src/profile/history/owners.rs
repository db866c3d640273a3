//! Finds the workload that a pod belongs to, across rollouts.

use std::collections::HashMap;

use anyhow::Result;

use super::metrics::{CONTROLLER_OWNER, JOB_OWNER, POD_OWNER, REPLICA_SET_OWNER};
use super::queries::NamespaceQueries;
use crate::profile::window::Window;

/// For each kind that can have an owner: the metric that names it, and the label with its own name.
const OWNED_KINDS: [(&str, &str, &str); 4] = [
    ("Pod", POD_OWNER, "pod"),
    ("ReplicaSet", REPLICA_SET_OWNER, "replicaset"),
    ("Job", JOB_OWNER, "job_name"),
    ("ReplicationController", CONTROLLER_OWNER, "replicationcontroller"),
];

/// Azure's managed Prometheus may answer in lower case, so these kinds are known in any case.
const KINDS: [&str; 9] = [
    "CronJob",
    "DaemonSet",
    "Deployment",
    "Job",
    "Node",
    "ReplicaSet",
    "ReplicationController",
    "Rollout",
    "StatefulSet",
];

#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) struct WorkloadId {
    pub(crate) name: String,
    pub(crate) kind: String,
}

impl WorkloadId {
    fn new(kind: &str, name: &str) -> Self {
        Self { kind: kind.to_owned(), name: name.to_owned() }
    }
}

/// Each object's controller, or `None` when it is known to have none.
#[derive(Default)]
pub(super) struct Owners(HashMap<WorkloadId, Option<WorkloadId>>);

impl Owners {
    pub(super) fn read(queries: &NamespaceQueries<'_>, page: Window) -> Result<Self> {
        let mut owners = Self::default();
        for (kind, metric, label) in OWNED_KINDS {
            let owned = queries.select(metric, r#"owner_is_controller!="false""#);
            let query = |seconds| {
                format!(
                    "max by ({label}, owner_kind, owner_name) (max_over_time({owned}[{seconds}s]))"
                )
            };
            for row in queries.run(&[metric], page, query)? {
                let written = row.label("owner_kind");
                let known = KINDS.into_iter().find(|kind| kind.eq_ignore_ascii_case(written));
                let owner_kind = known.unwrap_or(written);
                // A static pod is owned by its node.
                let owner = (!matches!(owner_kind, "" | "<none>" | "Node"))
                    .then(|| WorkloadId::new(owner_kind, row.label("owner_name")));
                owners.record(WorkloadId::new(kind, row.label(label)), owner);
            }
        }
        Ok(owners)
    }

    pub(super) fn merge(&mut self, later: Self) {
        for (object, owner) in later.0 {
            self.record(object, owner);
        }
    }

    fn record(&mut self, object: WorkloadId, owner: Option<WorkloadId>) {
        let known = self.0.entry(object).or_default();
        *known = known.take().max(owner);
    }

    pub(super) fn workload_of(&self, pod: &str) -> WorkloadId {
        let mut object = WorkloadId::new("Pod", pod);
        // A pod is at most two steps from its workload, as in Pod, ReplicaSet, Deployment.
        for _ in 0..2 {
            let owner = match self.0.get(&object) {
                Some(known) => known.clone(),
                None => self.owner_by_name(&object),
            };
            let Some(owner) = owner else { break };
            object = owner;
        }
        object
    }

    /// The owner that a generated name suggests, for an object that kube-state-metrics never showed.
    fn owner_by_name(&self, object: &WorkloadId) -> Option<WorkloadId> {
        let (stem, suffix) = object.name.rsplit_once('-')?;
        let kind = match object.kind.as_str() {
            "ReplicaSet" if is_template_hash(suffix) => "Deployment",
            "Job" if is_schedule_time(suffix) => "CronJob",
            "Pod" if suffix.len() == 5 && is_generated(suffix) => match stem.rsplit_once('-') {
                _ if self.0.contains_key(&WorkloadId::new("Job", stem)) => "Job",
                Some((_, last)) if is_schedule_time(last) => "Job",
                Some((_, last)) if is_template_hash(last) => "ReplicaSet",
                _ => "DaemonSet",
            },
            "Pod" if suffix.parse::<u16>().is_ok() => "StatefulSet",
            _ => return None,
        };
        Some(WorkloadId::new(kind, stem))
    }
}

/// Kubernetes generates names from an alphabet without vowels or look-alike digits.
fn is_generated(text: &str) -> bool {
    text.chars().all(|letter| "bcdfghjklmnpqrstvwxz2456789".contains(letter))
}

fn is_template_hash(text: &str) -> bool {
    (6..=10).contains(&text.len()) && is_generated(text)
}

/// A CronJob names each Job after its time in minutes, which will begin with 2 or 3 until 2046.
fn is_schedule_time(text: &str) -> bool {
    text.parse::<u32>().is_ok_and(|minutes| (20_000_000..40_000_000).contains(&minutes))
}

#[cfg(test)]
mod tests {
    use super::{Owners, WorkloadId};

    #[test]
    fn names_stand_in_for_missing_owners() {
        for (pod, kind, name) in [
            ("my-cart-5d9f7c8b6d-x2k4p", "Deployment", "my-cart"),
            ("db-0", "StatefulSet", "db"),
            ("report-29531460-7xk2p", "CronJob", "report"),
            ("node-agent-7xk2p", "DaemonSet", "node-agent"),
            ("debug-shell", "Pod", "debug-shell"),
        ] {
            assert_eq!(Owners::default().workload_of(pod), WorkloadId::new(kind, name));
        }
    }

    #[test]
    fn a_known_owner_beats_the_name() {
        let mut owners = Owners::default();
        owners.record(WorkloadId::new("Pod", "db-0"), None);
        owners.record(
            WorkloadId::new("ReplicaSet", "cart-5d9f7c8b6d"),
            Some(WorkloadId::new("Rollout", "cart")),
        );
        assert_eq!(owners.workload_of("db-0"), WorkloadId::new("Pod", "db-0"));
        assert_eq!(owners.workload_of("cart-5d9f7c8b6d-x2k4p"), WorkloadId::new("Rollout", "cart"));
    }
}
