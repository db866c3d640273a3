//! Plays a scenario on a real control plane, and leaves the cluster empty again.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::generator::is_namespaced;
use super::settle::{Settled, is_unbound, settle};
use super::workloads::ZONE;
use super::{Observed, Operation, Scenario};
use crate::control_plane::{Api, ControlPlane, has_condition, succeed, wait_until};
use crate::process::Running;

/// `once_applied` is called when the manifests have settled, before the operation.
pub fn play(cluster: &ControlPlane, scenario: &Scenario, once_applied: impl FnOnce()) -> Observed {
    let driver = Driver { cluster, api: cluster.api(), scenario };
    let before = driver.apply();
    once_applied();
    let (outcome, after) = match &scenario.operation {
        Operation::Apply => ending_of(before.clone(), "schedules", "pending"),
        Operation::Drain(node) => driver.drain(node),
        Operation::Rollout(workload) => driver.restart(workload),
        Operation::ZoneLoss(zone) => driver.lose(zone),
        Operation::Upgrade => driver.upgrade(),
    };
    driver.clear();
    Observed {
        outcome: outcome.to_owned(),
        pending: pending(&after.pods),
        missing: after.missing,
        before: placement(&before.pods),
        after: placement(&after.pods),
    }
}

/// An outcome, and the pods as they then were.
type Ending = (&'static str, Settled);

/// Does to the cluster what an operator would do for each event.
struct Driver<'a> {
    cluster: &'a ControlPlane,
    api: &'a Api,
    scenario: &'a Scenario,
}

impl Driver<'_> {
    /// Creates the nodes, then each object in turn once the last has settled.
    fn apply(&self) -> Settled {
        let namespace = &self.scenario.namespace;
        self.api.create("/api/v1/namespaces", &json!({"metadata": {"name": namespace}}));
        for node in self.nodes() {
            self.api.create("/api/v1/nodes", node);
        }
        for node in self.nodes() {
            self.cluster.wait_for_node(name(node));
        }
        let account = self.path("v1", "serviceaccounts/default");
        wait_until("the ServiceAccount", || self.status("GET", &account, None) == 200);
        for object in self.scenario.objects.iter().filter(|object| object["kind"] != "Node") {
            let kind = text(&object["kind"]).to_lowercase();
            let resource = format!("{kind}{}", if kind.ends_with('s') { "es" } else { "s" });
            let path = self.path(text(&object["apiVersion"]), &resource);
            if !is_namespaced(object) {
                self.api.create(&path.replace(&format!("/namespaces/{namespace}"), ""), object);
                continue;
            }
            self.api.create(&path, object);
            if object["kind"] != "PodDisruptionBudget" {
                self.settle();
            }
        }
        self.settle()
    }

    /// Drains until the node is empty or every pod left on it is refused. kubectl waits five seconds
    /// before it retries a refused eviction, so it is stopped and started again to save that time.
    fn drain(&self, node: &str) -> Ending {
        loop {
            let mut command = self.cluster.kubectl();
            command.args([
                "drain",
                node,
                "--ignore-daemonsets",
                "--force",
                "--delete-emptydir-data",
            ]);
            let mut kubectl = Running::spawn(command.stdout(Stdio::piped()).stderr(Stdio::null()))
                .expect("kubectl");
            let mut lines = BufReader::new(kubectl.stdout.take().expect("a pipe")).lines();
            let _ = lines.find(|line| line.as_ref().is_ok_and(|line| line.starts_with("evicting")));
            self.settle();
            drop(kubectl);
            let settled = self.settle();
            let left = settled.pods.iter().filter(|pod| {
                pod["spec"]["nodeName"] == node
                    && pod["metadata"]["ownerReferences"][0]["kind"] != "DaemonSet"
            });
            let answers: Vec<_> = left.map(|pod| self.try_evicting(pod)).collect();
            match answers.iter().max() {
                _ if answers.contains(&201) => {}
                None => return ending_of(settled, "completes", "completes-pending"),
                Some(429) => return ("blocked-429", settled),
                Some(500) => return ("error-500", settled),
                Some(other) => panic!("an eviction was answered with {other}"),
            }
        }
    }

    fn try_evicting(&self, pod: &Value) -> u16 {
        let path = self.path("v1", &format!("pods/{}/eviction?dryRun=All", name(pod)));
        let eviction =
            json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name(pod)}});
        self.status("POST", &path, Some(&eviction))
    }

    /// Drains each node in turn. The result is that of the first drain that is refused, or else that
    /// of the one that leaves most pods Pending.
    fn upgrade(&self) -> Ending {
        let mut worst = ("completes", Settled::default());
        for node in self.nodes().map(name) {
            let (outcome, settled) = self.drain(node);
            if !outcome.starts_with("completes") {
                return (outcome, settled);
            }
            if unplaced(&settled) > unplaced(&worst.1) || worst.1.pods.is_empty() {
                worst = (outcome, settled);
            }
            let path = format!("/api/v1/nodes/{node}");
            self.api.patch(&path, &json!({"spec": {"unschedulable": false}}));
            wait_until("the cordon's taint to go", || !self.is_tainted(node, "unschedulable"));
            self.settle();
        }
        worst
    }

    fn restart(&self, workload: &str) -> Ending {
        let rollout = |arguments: &[&str]| {
            let namespace = ["--namespace", &self.scenario.namespace];
            succeed(self.cluster.kubectl().arg("rollout").args(arguments).args(namespace))
        };
        rollout(&["restart", workload]);
        let settled = self.settle();
        let waiting = rollout(&["status", workload, "--watch=false"]).starts_with("Waiting");
        (if waiting { "stalls" } else { "completes" }, settled)
    }

    fn lose(&self, zone: &str) -> Ending {
        let lost: Vec<_> = self
            .nodes()
            .filter(|node| node["metadata"]["labels"][ZONE] == zone)
            .map(name)
            .collect();
        for node in &lost {
            let down = json!({"metadata": {"annotations": {"standin/down": "true"}}});
            self.api.patch(&format!("/api/v1/nodes/{node}"), &down);
        }
        wait_until("the taints", || lost.iter().all(|node| self.is_tainted(node, "unreachable")));
        // In a real outage the pods are deleted minutes after they went unready, so the controllers
        // must see them unready first here too.
        let is_serving = |pod: &Value| {
            lost.contains(&text(&pod["spec"]["nodeName"])) && has_condition(pod, "Ready", "True")
        };
        wait_until("the lost pods to go unready", || !self.settle().pods.iter().any(is_serving));
        for node in &lost {
            let query = format!("pods?gracePeriodSeconds=0&fieldSelector=spec.nodeName%3D{node}");
            self.api.delete(&self.path("v1", &query));
        }
        ending_of(self.settle(), "recovers", "pending")
    }

    fn clear(&self) {
        self.api.delete(&self.path("policy/v1", "poddisruptionbudgets"));
        let mut paths = ["deployments", "statefulsets", "daemonsets", "replicasets"]
            .map(|resource| self.path("apps/v1", resource))
            .to_vec();
        paths.extend([self.path("v1", "pods"), "/api/v1/nodes".to_owned()]);
        wait_until("the cluster to be empty", || {
            for path in &paths {
                self.api.delete(&format!("{path}?gracePeriodSeconds=0"));
            }
            paths.iter().all(|path| self.api.items(path).is_empty())
        });
    }

    fn is_tainted(&self, node: &str, key: &str) -> bool {
        let node = self.api.get(&format!("/api/v1/nodes/{node}"));
        let mut taints = node["spec"]["taints"].as_array().into_iter().flatten();
        taints.any(|taint| {
            taint["key"] == format!("node.kubernetes.io/{key}") && taint["effect"] == "NoSchedule"
        })
    }

    fn nodes(&self) -> impl Iterator<Item = &Value> {
        self.scenario.objects.iter().filter(|object| object["kind"] == "Node")
    }

    fn settle(&self) -> Settled {
        settle(self.api, &self.scenario.namespace)
    }

    fn status(&self, method: &str, path: &str, body: Option<&Value>) -> u16 {
        self.api.call(method, path, body).expect("the API server answers").status
    }

    fn path(&self, api_version: &str, resource: &str) -> String {
        let root = if api_version == "v1" { "api" } else { "apis" };
        format!("/{root}/{api_version}/namespaces/{}/{resource}", self.scenario.namespace)
    }
}

fn ending_of(settled: Settled, all_placed: &'static str, some_pending: &'static str) -> Ending {
    (if unplaced(&settled) == 0 { all_placed } else { some_pending }, settled)
}

fn unplaced(settled: &Settled) -> usize {
    pending(&settled.pods) + settled.missing
}

fn pending(pods: &[Value]) -> usize {
    pods.iter().filter(|pod| is_unbound(pod)).count()
}

fn placement(pods: &[Value]) -> Vec<String> {
    pods.iter().map(|pod| format!("{}@{}", name(pod), text(&pod["spec"]["nodeName"]))).collect()
}

fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
