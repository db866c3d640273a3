//! Finds the workload that a pod belongs to, across rollouts.

use std::collections::HashMap;

use anyhow::Result;

use super::metrics::{CONTROLLER_OWNER, JOB_OWNER, POD_OWNER, REPLICA_SET_OWNER};
use super::source::Source;
use crate::profile::window::Window;

/// For each kind that can have an owner: the metric that names it, and the label with its own name.
const OWNED_KINDS: [(&str, &str, &str); 4] = [
    ("Pod", POD_OWNER, "pod"),
    ("ReplicaSet", REPLICA_SET_OWNER, "replicaset"),
    ("Job", JOB_OWNER, "job_name"),
    ("ReplicationController", CONTROLLER_OWNER, "replicationcontroller"),
];

#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) struct Workload {
    pub(crate) name: String,
    pub(crate) kind: String,
}

impl Workload {
    fn new(kind: &str, name: &str) -> Self {
        Self { kind: kind.to_owned(), name: name.to_owned() }
    }
}

/// Each object's controller, or `None` when it is known to have none.
#[derive(Default)]
pub(super) struct Owners(HashMap<Workload, Option<Workload>>);

impl Owners {
    pub(super) fn read(source: &Source<'_>, page: Window) -> Result<Self> {
        let mut owners = Self::default();
        for (kind, metric, label) in OWNED_KINDS {
            let owned = source.select(metric, r#"owner_is_controller!="false""#);
            let query = |seconds| {
                format!(
                    "max by ({label}, owner_kind, owner_name) (max_over_time({owned}[{seconds}s]))"
                )
            };
            for row in source.ask(&[metric], page, query)? {
                // A static pod is owned by its node.
                let owner = (!matches!(row.label("owner_kind"), "" | "<none>" | "Node"))
                    .then(|| Workload::new(row.label("owner_kind"), row.label("owner_name")));
                owners.record(Workload::new(kind, row.label(label)), owner);
            }
        }
        Ok(owners)
    }

    pub(super) fn absorb(&mut self, later: Self) {
        later.0.into_iter().for_each(|(object, owner)| self.record(object, owner));
    }

    fn record(&mut self, object: Workload, owner: Option<Workload>) {
        let known = self.0.entry(object).or_default();
        *known = known.take().max(owner);
    }

    pub(super) fn workload_of(&self, pod: &str) -> Workload {
        // A pod is at most two steps from its workload.
        (0..2).fold(Workload::new("Pod", pod), |object, _| {
            self.0
                .get(&object)
                .cloned()
                .unwrap_or_else(|| self.owner_by_name(&object))
                .unwrap_or(object)
        })
    }

    /// The owner that a generated name suggests, for an object that kube-state-metrics never showed.
    fn owner_by_name(&self, object: &Workload) -> Option<Workload> {
        let (stem, suffix) = object.name.rsplit_once('-')?;
        let kind = match object.kind.as_str() {
            "ReplicaSet" if is_template_hash(suffix) => "Deployment",
            "Job" if is_schedule_time(suffix) => "CronJob",
            "Pod" if suffix.len() == 5 && is_generated(suffix) => match stem.rsplit_once('-') {
                _ if self.0.contains_key(&Workload::new("Job", stem)) => "Job",
                Some((_, last)) if is_schedule_time(last) => "Job",
                Some((_, last)) if is_template_hash(last) => "ReplicaSet",
                _ => "DaemonSet",
            },
            "Pod" if suffix.parse::<u16>().is_ok() => "StatefulSet",
            _ => return None,
        };
        Some(Workload::new(kind, stem))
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
    use super::{Owners, Workload};

    #[test]
    fn names_stand_in_for_missing_owners() {
        for (pod, kind, name) in [
            ("my-cart-5d9f7c8b6d-x2k4p", "Deployment", "my-cart"),
            ("db-0", "StatefulSet", "db"),
            ("report-29531460-7xk2p", "CronJob", "report"),
            ("node-agent-7xk2p", "DaemonSet", "node-agent"),
            ("debug-shell", "Pod", "debug-shell"),
        ] {
            assert_eq!(Owners::default().workload_of(pod), Workload::new(kind, name));
        }
    }

    #[test]
    fn a_known_owner_beats_the_name() {
        let mut owners = Owners::default();
        owners.record(Workload::new("Pod", "db-0"), None);
        owners.record(
            Workload::new("ReplicaSet", "cart-5d9f7c8b6d"),
            Some(Workload::new("Rollout", "cart")),
        );
        assert_eq!(owners.workload_of("db-0"), Workload::new("Pod", "db-0"));
        assert_eq!(owners.workload_of("cart-5d9f7c8b6d-x2k4p"), Workload::new("Rollout", "cart"));
    }
}
