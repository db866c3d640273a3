//! Fills one namespace, which is the hardest case for the index, straight through the API server.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use seaworthy_tests::control_plane::{Api, wait_until};
use seaworthy_tests::webhook::Replica;
use serde_json::{Value, json};

const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
const BUDGETS: &str = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
const PODS: &str = "/api/v1/namespaces/default/pods";
const WRITERS: usize = 3;
pub(crate) const PODS_EACH: usize = 3;
/// One workload in this many has a pod that has restarted.
pub(crate) const RESTARTED_ONE_IN: usize = 10;

pub(crate) struct Population {
    api: Api,
    pub(crate) workloads: usize,
}

impl Population {
    pub(crate) fn new(api: &Api) -> Self {
        for zone in ["a", "b", "c"] {
            let name = format!("node-{zone}");
            let labels =
                json!({"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": zone});
            let size = json!({"cpu": "64", "memory": "256Gi", "pods": "110"});
            let node =
                json!({"metadata": {"name": name, "labels": labels}, "status": {"capacity": size}});
            api.create("/api/v1/nodes", &node);
        }
        Self { api: api.clone(), workloads: 0 }
    }

    pub(crate) fn grow_to(&mut self, workloads: usize) {
        eprintln!("filling the cluster with {workloads} workloads");
        self.set_mode(json!("off"));
        let next = AtomicUsize::new(self.workloads);
        let write = || {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for number in numbers.take_while(|number| *number < workloads) {
                self.add(number);
            }
        };
        thread::scope(|scope| {
            for _ in 0..WRITERS {
                scope.spawn(write);
            }
        });
        self.workloads = workloads;
        self.set_mode(Value::Null);
    }

    pub(crate) fn wait_until_audited(&self, replica: &Replica) {
        let with_its_own = (self.workloads + 1) as f64;
        replica.wait_for_metric(r#"cache_objects{kind="Deployment"}"#, with_its_own);
        replica.wait_until_current();
        wait_until("the first audit", || replica.metric("audit_findings") > 0.0);
    }

    /// A rollout of one workload: a new image, and one of its pods replaced by one that restarts.
    pub(crate) fn churn(&self, turn: usize) {
        let name = name(turn % self.workloads);
        let template = template(&name, turn + 1);
        self.api.patch(&format!("{DEPLOYMENTS}/{name}"), &json!({"spec": {"template": template}}));
        self.api.delete(&format!("{PODS}/{name}-0"));
        self.add_pod(&name, 0, turn.is_multiple_of(RESTARTED_ONE_IN));
    }

    fn set_mode(&self, mode: Value) {
        let labels = json!({"metadata": {"labels": {"seaworthy/mode": mode}}});
        self.api.patch("/api/v1/namespaces/default", &labels);
    }

    fn add(&self, number: usize) {
        let name = name(number);
        let metadata = json!({"name": name, "labels": labels(&name)});
        let selector = json!({"matchLabels": {"app": name}});
        let spec =
            json!({"replicas": PODS_EACH, "selector": selector, "template": template(&name, 0)});
        self.api.create(DEPLOYMENTS, &json!({"metadata": metadata, "spec": spec}));
        let spec = json!({"maxUnavailable": 1, "selector": selector});
        self.api.create(BUDGETS, &json!({"metadata": metadata, "spec": spec}));
        for pod in 0..PODS_EACH {
            self.add_pod(&name, pod, pod == 0 && number.is_multiple_of(RESTARTED_ONE_IN));
        }
    }

    fn add_pod(&self, workload: &str, number: usize, restarted: bool) {
        let mut pod = template(workload, 0);
        pod["metadata"]["name"] = json!(format!("{workload}-{number}"));
        pod["metadata"]["labels"]["pod-template-hash"] = json!("7686c698c7");
        pod["metadata"]["ownerReferences"] = json!([{
            "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{workload}-7686c698c7"),
            "uid": "1dd6933d-2188-453f-979b-b700e66c7c48", "controller": true,
        }]);
        self.api.create(PODS, &pod);
        if restarted {
            let status =
                json!({"status": {"containerStatuses": [{"name": "app", "restartCount": 1}]}});
            self.api.patch(&format!("{PODS}/{workload}-{number}/status"), &status);
        }
    }
}

/// The first is the one that the recorded reviews are about.
fn name(number: usize) -> String {
    if number == 0 { "web".to_owned() } else { format!("service-{number}") }
}

pub(crate) fn labels(name: &str) -> Value {
    json!({"app": name, "app.kubernetes.io/part-of": "shop", "app.kubernetes.io/managed-by": "Helm"})
}

pub(crate) fn template(name: &str, version: usize) -> Value {
    let probe = |path, failures| json!({"httpGet": {"path": path, "port": "http"}, "failureThreshold": failures});
    json!({"metadata": {"labels": labels(name)}, "spec": {"containers": [{
        "name": "app",
        "image": format!("registry.example.com/shop/{name}:1.{version}"),
        "args": ["--listen=:8080", "--log-format=json"],
        "env": [
            {"name": "SERVICE_NAME", "value": name},
            {"name": "DATABASE_URL", "value": format!("postgres://db.example.com:5432/{name}")},
            {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
        ],
        "ports": [{"name": "http", "containerPort": 8080}],
        "resources": {"requests": {"cpu": "250m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}},
        "readinessProbe": probe("/ready", 3),
        "livenessProbe": probe("/live", 6),
    }]}})
}
