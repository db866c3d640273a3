//! Tells when a real control plane has nothing more to do, without waiting out a timeout.

use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::control_plane::{Api, has_condition, wait_until};

/// Waits until every controller's status agrees with the pods and the scheduler is idle, and
/// returns the pods.
pub(super) fn settle(api: &Api, namespace: &str) -> Vec<Value> {
    let mut settled = Vec::new();
    wait_until(&format!("namespace {namespace} to settle"), || {
        let first = State::read(api, namespace);
        if !first.is_at_rest() {
            first.expire_evictions(api, namespace);
            return false;
        }
        if first.pods.iter().any(is_unbound) {
            pass_through_scheduler(api);
        }
        thread::sleep(Duration::from_millis(200));
        let second = State::read(api, namespace);
        let unchanged = first == second;
        settled = second.pods;
        unchanged
    });
    settled
}

pub(super) fn is_unbound(pod: &Value) -> bool {
    pod["spec"]["nodeName"].is_null()
}

/// Sends a pod that fits nowhere through the scheduler, which first deals with those ahead of it.
fn pass_through_scheduler(api: &Api) {
    let pods = "/api/v1/namespaces/default/pods";
    let spec = json!({"nodeSelector": {"no": "node"}, "containers": [{"name": "a", "image": "a"}]});
    let marker = api.create(pods, &json!({"metadata": {"generateName": "marker-"}, "spec": spec}));
    let path = format!("{pods}/{}", marker["metadata"]["name"].as_str().unwrap_or_default());
    wait_until("the scheduler", || has_condition(&api.get(&path), "PodScheduled", "False"));
    api.delete(&path);
}

#[derive(PartialEq)]
struct State {
    pods: Vec<Value>,
    deployments: Vec<Value>,
    replica_sets: Vec<Value>,
    stateful_sets: Vec<Value>,
    daemon_sets: Vec<Value>,
    budgets: Vec<Value>,
}

impl State {
    fn read(api: &Api, namespace: &str) -> Self {
        let list =
            |group: &str, kind: &str| api.items(&format!("/{group}/namespaces/{namespace}/{kind}"));
        Self {
            deployments: list("apis/apps/v1", "deployments"),
            replica_sets: list("apis/apps/v1", "replicasets"),
            stateful_sets: list("apis/apps/v1", "statefulsets"),
            daemon_sets: list("apis/apps/v1", "daemonsets"),
            budgets: list("apis/policy/v1", "poddisruptionbudgets"),
            pods: list("api/v1", "pods"),
        }
    }

    /// A budget counts an evicted pod out until it sees the pod go. If a StatefulSet reuses the
    /// name first, or kubectl is stopped halfway, that lasts two minutes. This ends it sooner.
    fn expire_evictions(&self, api: &Api, namespace: &str) {
        let is_stale = |time: &Value| {
            let time = time.as_str().and_then(|text| text.parse::<Timestamp>().ok());
            time.is_some_and(|time| Timestamp::now().as_second() - time.as_second() > 3)
        };
        for budget in self.budgets.iter().filter(|_| self.pods.iter().all(pod_is_at_rest)) {
            let evicted = budget["status"]["disruptedPods"].as_object();
            if evicted.is_some_and(|pods| pods.values().all(is_stale)) {
                let name = budget["metadata"]["name"].as_str().unwrap_or_default();
                let budgets = format!("/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets");
                // The version makes this fail harmlessly if the controller has written since.
                let version = json!({"resourceVersion": budget["metadata"]["resourceVersion"]});
                let patch = json!({"metadata": version, "status": {"disruptedPods": null}});
                let _ = api.call("PATCH", &format!("{budgets}/{name}/status"), Some(&patch));
            }
        }
    }

    fn is_at_rest(&self) -> bool {
        self.pods.iter().all(pod_is_at_rest)
            && self.deployments.iter().chain(&self.stateful_sets).all(|set| self.is_counted(set))
            && self.replica_sets.iter().all(|set| {
                self.is_counted(set)
                    && number(&set["spec"]["replicas"]) == self.selected(set).count()
            })
            && self.daemon_sets.iter().all(|set| {
                is_observed(set)
                    && number(&set["status"]["desiredNumberScheduled"])
                        <= self.selected(set).count()
                    && number(&set["status"]["numberReady"]) == self.ready(set)
            })
            && self.budgets.iter().all(|budget| self.budget_is_current(budget))
    }

    fn is_counted(&self, set: &Value) -> bool {
        let (status, pods) = (&set["status"], self.selected(set).count());
        is_observed(set)
            && (pods > 0 || set["spec"]["replicas"] == 0)
            && number(&status["replicas"]) == pods
            && number(&status["availableReplicas"]) == self.ready(set)
    }

    fn budget_is_current(&self, budget: &Value) -> bool {
        let mut conditions = budget["status"]["conditions"].as_array().into_iter().flatten();
        conditions.any(|condition| condition["reason"] == "SyncFailed")
            || is_observed(budget)
                && budget["status"]["disruptedPods"].is_null()
                && number(&budget["status"]["currentHealthy"]) == self.ready(budget)
    }

    fn ready(&self, owner: &Value) -> usize {
        self.selected(owner).filter(|pod| has_condition(pod, "Ready", "True")).count()
    }

    /// The generator writes every selector with `matchLabels`.
    fn selected<'a>(&'a self, owner: &'a Value) -> impl Iterator<Item = &'a Value> {
        self.pods.iter().filter(|pod| {
            let mut wanted =
                owner["spec"]["selector"]["matchLabels"].as_object().into_iter().flatten();
            wanted.all(|(key, value)| pod["metadata"]["labels"][key] == *value)
        })
    }
}

fn pod_is_at_rest(pod: &Value) -> bool {
    let decided = if is_unbound(pod) {
        has_condition(pod, "PodScheduled", "False")
    } else {
        pod["status"]["phase"] == "Running"
    };
    decided && pod["metadata"]["deletionTimestamp"].is_null()
}

fn is_observed(object: &Value) -> bool {
    object["status"]["observedGeneration"] == object["metadata"]["generation"]
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap_or_default() as usize
}
