//! Tells when a real control plane has nothing more to do, without waiting out a timeout.

use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};

use crate::control_plane::{Api, TIMEOUT, has_condition, wait_until};
use crate::process::wait_for;

#[derive(Clone, Default)]
pub(super) struct Settled {
    pub(super) pods: Vec<Value>,
    /// How many more pods the controllers want.
    pub(super) missing: usize,
}

/// Waits until every controller's status agrees with the pods and the scheduler is idle.
pub(super) fn settle(api: &Api, namespace: &str) -> Settled {
    let mut resynced = Instant::now();
    let settled = wait_for(&format!("namespace {namespace} to settle"), TIMEOUT, || {
        let first = State::read(api, namespace);
        if !first.is_at_rest() || !first.has_all_admissible_pods(api, namespace) {
            if resynced.elapsed() > Duration::from_secs(3) {
                first.resync(api, namespace);
                resynced = Instant::now();
            }
            return None;
        }
        if first.pods.iter().any(is_unbound) {
            pass_through_scheduler(api);
        }
        // The scheduler looks once a second to see whether a claim has been bound.
        let may_be_binding = !first.claims.is_empty() && first.pods.iter().any(is_unbound);
        thread::sleep(Duration::from_millis(if may_be_binding { 1200 } else { 200 }));
        let missing = first.pod_makers().map(|set| first.missing(set)).sum();
        (first == State::read(api, namespace)).then_some(Settled { pods: first.pods, missing })
    });
    settled.unwrap_or_else(|error| panic!("{error}: {}", json!(State::read(api, namespace))))
}

pub(super) fn is_unbound(pod: &Value) -> bool {
    pod["spec"]["nodeName"].is_null()
}

/// Creates a pod that fits nowhere and waits for the scheduler to refuse it. The scheduler takes pods
/// in order, so by then it has tried every pod that was already waiting.
fn pass_through_scheduler(api: &Api) {
    let pods = "/api/v1/namespaces/default/pods";
    let spec = json!({"nodeSelector": {"no": "node"}, "containers": [{"name": "a", "image": "a"}]});
    let marker = api.create(pods, &json!({"metadata": {"generateName": "marker-"}, "spec": spec}));
    let path = format!("{pods}/{}", marker["metadata"]["name"].as_str().unwrap_or_default());
    wait_until("the scheduler", || has_condition(&api.get(&path), "PodScheduled", "False"));
    api.delete(&path);
}

#[derive(PartialEq, Serialize)]
struct State {
    pods: Vec<Value>,
    deployments: Vec<Value>,
    replica_sets: Vec<Value>,
    stateful_sets: Vec<Value>,
    daemon_sets: Vec<Value>,
    budgets: Vec<Value>,
    quotas: Vec<Value>,
    claims: Vec<Value>,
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
            quotas: list("api/v1", "resourcequotas"),
            claims: list("api/v1", "persistentvolumeclaims"),
            pods: list("api/v1", "pods"),
        }
    }

    /// Changes each object so that its controller syncs it again. A controller that read a stale cache
    /// can leave a wrong status behind. A budget also keeps an evicted pod in `disruptedPods` for two
    /// minutes if a StatefulSet reuses the pod's name at once, so that list is cleared.
    fn resync(&self, api: &Api, namespace: &str) {
        if !self.pods.iter().all(pod_is_at_rest) {
            return;
        }
        // The quota controller counts again only when `hard` changes.
        for quota in self.quotas.iter().filter(|quota| !self.quota_is_current(quota)) {
            let name = quota["metadata"]["name"].as_str().unwrap_or_default();
            let hard = json!({"count/secrets": quota["metadata"]["resourceVersion"]});
            let path = format!("/api/v1/namespaces/{namespace}/resourcequotas/{name}");
            api.patch(&path, &json!({"spec": {"hard": hard}}));
        }
        for (group, resource, objects) in [
            ("apps", "deployments", &self.deployments),
            ("apps", "replicasets", &self.replica_sets),
            ("apps", "statefulsets", &self.stateful_sets),
            ("apps", "daemonsets", &self.daemon_sets),
            ("policy", "poddisruptionbudgets", &self.budgets),
        ] {
            for object in objects {
                let name = object["metadata"]["name"].as_str().unwrap_or_default();
                let path = format!("/apis/{group}/v1/namespaces/{namespace}/{resource}/{name}");
                let version = &object["metadata"]["resourceVersion"];
                // With the version, this fails harmlessly if the controller has written since.
                let mut patch = json!({"metadata": {"resourceVersion": version}});
                let _ = if object["status"]["disruptedPods"].is_null() {
                    patch["metadata"]["labels"] = json!({"resynced": version});
                    api.call("PATCH", &path, Some(&patch))
                } else {
                    patch["status"] = json!({"disruptedPods": null});
                    api.call("PATCH", &format!("{path}/status"), Some(&patch))
                };
            }
        }
    }

    fn is_at_rest(&self) -> bool {
        self.pods.iter().all(pod_is_at_rest)
            && self.deployments.iter().chain(&self.stateful_sets).all(|set| self.is_counted(set))
            && self.replica_sets.iter().all(|set| {
                self.is_counted(set)
                    && number(&set["spec"]["replicas"]) >= self.selected(set).count()
            })
            && self.daemon_sets.iter().all(|set| {
                is_observed(set) && number(&set["status"]["numberReady"]) == self.ready(set)
            })
            && self.budgets.iter().all(|budget| self.budget_is_current(budget))
            && self.quotas.iter().all(|quota| self.quota_is_current(quota))
    }

    fn quota_is_current(&self, quota: &Value) -> bool {
        quota["status"]["used"]["pods"].as_str() == Some(&self.pods.len().to_string())
    }

    fn pod_makers(&self) -> impl Iterator<Item = &Value> {
        self.replica_sets.iter().chain(&self.stateful_sets).chain(&self.daemon_sets)
    }

    fn missing(&self, set: &Value) -> usize {
        let wanted =
            set["spec"].get("replicas").unwrap_or(&set["status"]["desiredNumberScheduled"]);
        number(wanted).saturating_sub(self.selected(set).count())
    }

    /// A controller whose pod was refused waits longer and longer before it tries again. A dry run
    /// tells whether the next try would succeed.
    fn has_all_admissible_pods(&self, api: &Api, namespace: &str) -> bool {
        let path = format!("/api/v1/namespaces/{namespace}/pods?dryRun=All");
        self.pod_makers().filter(|set| self.missing(set) > 0).all(|set| {
            let is_ordered = set["spec"]["podManagementPolicy"] == "OrderedReady";
            if is_ordered && self.ready(set) < self.selected(set).count() {
                return true;
            }
            let mut pod = set["spec"]["template"].clone();
            pod["metadata"]["generateName"] = json!("trial-");
            // The volume of a claim template is added by the controller.
            pod["spec"]["containers"][0]["volumeMounts"] = Value::Null;
            api.call("POST", &path, Some(&pod)).is_ok_and(|reply| reply.status == 403)
        })
    }

    fn is_counted(&self, set: &Value) -> bool {
        let (status, pods) = (&set["status"], self.selected(set).count());
        // A StatefulSet whose pod is refused writes no status.
        let is_short = set["spec"]["serviceName"].is_string() && self.missing(set) > 0;
        is_short
            || is_observed(set)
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
        has_condition(pod, "PodScheduled", "False") && pod["status"]["nominatedNodeName"].is_null()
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
