//! One thread that stands in for every kubelet. No container runs.
//!
//! - A Node is kept Ready. With `standin/down: "true"` it goes Unknown and its pods go unready.
//! - A bound pod is Running and Ready at once. With `standin/crashloop: "true"` it is unready, and
//!   with `standin/manual: "true"` its status is left to the test.
//! - A terminating pod is removed at once, unless its node is down.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Api, has_condition};

const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
const HEARTBEAT: Duration = Duration::from_secs(5);

pub(super) struct StandIn {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl StandIn {
    pub(super) fn start(api: Api) -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = Arc::clone(&stop);
        let thread = thread::spawn(move || {
            let mut heartbeats = HashMap::new();
            while !stopped.load(Ordering::Relaxed) {
                // The API server may be restarting. The next round sees everything afresh.
                if follow_for_a_second(&api, &mut heartbeats).is_err() {
                    thread::sleep(Duration::from_millis(250));
                }
            }
        });
        Self { stop, thread: Some(thread) }
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn follow_for_a_second(api: &Api, heartbeats: &mut HashMap<String, Instant>) -> Result<()> {
    let list = api.call("GET", "/api/v1/nodes", None)?.json();
    let mut down = HashMap::new();
    for node in list["items"].as_array().into_iter().flatten() {
        report_node(api, node)?;
        let uid = text(&node["metadata"]["uid"]);
        let due = heartbeats.get(uid).is_none_or(|last| last.elapsed() > HEARTBEAT);
        if due && !flagged(node, "down") {
            renew_lease(api, node)?;
            heartbeats.insert(uid.to_owned(), Instant::now());
        }
        down.insert(text(&node["metadata"]["name"]), flagged(node, "down"));
    }
    for event in api.watch("/api/v1/pods?watch=1&resourceVersion=0&timeoutSeconds=1")? {
        let pod = &event["object"];
        if event["type"] != "DELETED"
            && let Some(&down) = down.get(text(&pod["spec"]["nodeName"]))
        {
            run_pod(api, pod, down)?;
        }
    }
    Ok(())
}

fn report_node(api: &Api, node: &Value) -> Result<()> {
    let (state, reason) = if flagged(node, "down") {
        ("Unknown", "NodeStatusUnknown")
    } else {
        ("True", "KubeletReady")
    };
    if has_condition(node, "Ready", state) {
        return Ok(());
    }
    let default = json!({"cpu": "4", "memory": "16Gi", "pods": "110"});
    let capacity = overlaid(default, &node["status"]["capacity"]);
    let allocatable = overlaid(capacity.clone(), &node["status"]["allocatable"]);
    let ready = json!({
        "type": "Ready", "status": state, "reason": reason, "message": "set by the stand-in kubelet",
        "lastHeartbeatTime": now(), "lastTransitionTime": now(),
    });
    let status = json!({"capacity": capacity, "allocatable": allocatable, "conditions": [ready]});
    let path = format!("/api/v1/nodes/{}/status", text(&node["metadata"]["name"]));
    api.merge(&path, &json!({"status": status})).map(drop)
}

fn renew_lease(api: &Api, node: &Value) -> Result<()> {
    let name = text(&node["metadata"]["name"]);
    let renewed = format!("{:.6}", Timestamp::now());
    let spec = json!({"holderIdentity": name, "leaseDurationSeconds": 40, "renewTime": renewed});
    if api.merge(&format!("{LEASES}/{name}"), &json!({"spec": spec}))?.status == 404 {
        let owner = json!({"apiVersion": "v1", "kind": "Node", "name": name, "uid": node["metadata"]["uid"]});
        let lease = json!({"metadata": {"name": name, "ownerReferences": [owner]}, "spec": spec});
        api.call("POST", LEASES, Some(&lease))?;
    }
    Ok(())
}

fn run_pod(api: &Api, pod: &Value, node_is_down: bool) -> Result<()> {
    let meta = &pod["metadata"];
    let path =
        format!("/api/v1/namespaces/{}/pods/{}", text(&meta["namespace"]), text(&meta["name"]));
    // The uid keeps a stale event from touching a newer pod of the same name.
    let this_pod = json!({"uid": meta["uid"]});
    let report = |status: Value| {
        api.merge(&format!("{path}/status"), &json!({"metadata": this_pod, "status": status}))
    };
    if node_is_down {
        if has_condition(pod, "Ready", "True") {
            report(json!({"conditions": [{"type": "Ready", "status": "False"}]}))?;
        }
        return Ok(());
    }
    if !meta["deletionTimestamp"].is_null() {
        let options = json!({"gracePeriodSeconds": 0, "preconditions": this_pod});
        return api.call("DELETE", &path, Some(&options)).map(drop);
    }
    let healthy = !flagged(pod, "crashloop");
    let finished = matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed");
    if finished || flagged(pod, "manual") || has_condition(pod, "Ready", truth(healthy)) {
        return Ok(());
    }
    report(running(pod, healthy)).map(drop)
}

fn running(pod: &Value, healthy: bool) -> Value {
    let state = if healthy {
        json!({"running": {"startedAt": now()}})
    } else {
        json!({"waiting": {"reason": "CrashLoopBackOff"}})
    };
    let containers = pod["spec"]["containers"].as_array().into_iter().flatten().map(|container| {
        json!({
            "name": container["name"], "image": container["image"], "state": state,
            "ready": healthy, "started": healthy, "restartCount": if healthy { 0 } else { 5 },
        })
    });
    let conditions = [("Initialized", true), ("ContainersReady", healthy), ("Ready", healthy)].map(
        |(kind, holds)| json!({"type": kind, "status": truth(holds), "lastTransitionTime": now()}),
    );
    json!({
        "phase": "Running",
        "startTime": pod["status"]["startTime"].as_str().map_or_else(now, str::to_owned),
        "conditions": conditions,
        "containerStatuses": containers.collect::<Vec<_>>(),
    })
}

fn overlaid(mut base: Value, top: &Value) -> Value {
    for (key, value) in top.as_object().into_iter().flatten() {
        base[key] = value.clone();
    }
    base
}

fn flagged(object: &Value, name: &str) -> bool {
    object["metadata"]["annotations"][format!("standin/{name}")] == "true"
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn truth(holds: bool) -> &'static str {
    if holds { "True" } else { "False" }
}

fn now() -> String {
    format!("{:.0}", Timestamp::now())
}
