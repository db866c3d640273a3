//! `simulate upgrade --cluster` predicts what draining the same cluster then does.

use std::fs;
use std::path::Path;

use seaworthy_tests::control_plane::ControlPlane;
use serde_json::Value;

use crate::*;

const REPLICAS: usize = 3;

#[test]
#[ignore = "needs a control plane"]
fn an_upgrade_goes_as_it_was_simulated() {
    let _lock = one_at_a_time();
    let cluster = ControlPlane::start();
    let nodes = cluster.add_nodes(3, 1, "4", "16Gi");
    let kubeconfig = reader(&cluster);
    let web = spread_over(sized_deployment("web", REPLICAS as u32), "kubernetes.io/hostname");
    let [closed, open] = [0, 1].map(|allowed| budget("web", &format!("maxUnavailable: {allowed}")));
    apply(&cluster, &[web.clone(), closed]);
    wait_for_budget(&cluster, "web", 3, 3);

    assert_eq!(simulate(&kubeconfig, &[]), ("blocked-429".into(), Some(1)));
    assert!(refused_drain(&cluster, &nodes[0], "web").contains("would violate"));
    kubectl(&cluster, &["uncordon", &nodes[0]]);

    // With a budget that allows an eviction, each drain ends. The drained node still counts as a
    // topology domain, so the pod that replaces its own stays Pending.
    fs::write(cluster.dir().join("open.json"), open.to_string()).unwrap();
    assert_eq!(simulate(&kubeconfig, &["-f", "open.json"]), ("completes-pending".into(), Some(1)));
    apply(&cluster, &[open]);
    wait_for_budget(&cluster, "web", 3, 3);
    assert_eq!(simulate(&kubeconfig, &[]), ("completes-pending".into(), Some(1)));
    upgrade(&cluster, &nodes, 1);

    let mut tolerant = web;
    tolerant["spec"]["template"]["spec"]["topologySpreadConstraints"][0]["nodeTaintsPolicy"] =
        "Honor".into();
    apply(&cluster, &[tolerant]);
    kubectl(&cluster, &["rollout", "status", "deployment/web", "--timeout=180s"]);
    wait_for_pods(&cluster, "web", REPLICAS, 0);
    wait_for_budget(&cluster, "web", 3, 3);
    assert_eq!(simulate(&kubeconfig, &[]), ("completes".into(), Some(0)));
    upgrade(&cluster, &nodes, 0);
}

/// Simulates an upgrade, and gives the outcome and the exit code.
fn simulate(kubeconfig: &Path, files: &[&str]) -> (Value, Option<i32>) {
    let run = seaworthy(kubeconfig, &[&["simulate", "upgrade", "--format=json"], files].concat());
    (run.json()["outcome"].take(), run.code)
}

/// Drains and uncordons each node, and sees that every drain ends with this many pods Pending.
fn upgrade(cluster: &ControlPlane, nodes: &[String], pending: usize) {
    for node in nodes {
        kubectl(cluster, &["drain", node, "--timeout=180s"]);
        wait_for_pods(cluster, "web", REPLICAS - pending, pending);
        kubectl(cluster, &["uncordon", node]);
        wait_for_pods(cluster, "web", REPLICAS, 0);
        wait_for_budget(cluster, "web", 3, 3);
    }
}
