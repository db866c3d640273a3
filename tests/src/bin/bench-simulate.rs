//! How long `seaworthy simulate` takes on a large cluster, beside `lint` on the same file.
#![allow(clippy::print_stdout)]

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use seaworthy_tests::process::{Measured, measure};
use seaworthy_tests::programs::linter;
use serde_json::{Value, json};

const ZONES: usize = 5;
const PODS_PER_NODE: usize = 20;
const WORKLOADS_PER_NODE: usize = 6;
const REPLICAS: usize = 10;

#[derive(Parser)]
struct Args {
    /// Use 50 nodes only, and not 500 as well
    #[arg(long)]
    quick: bool,
    /// Print the manifests for `simulate all` on 50 nodes, and stop
    #[arg(long)]
    show: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if args.show {
        println!("{}", mixed_manifests(50));
        return Ok(());
    }
    let sizes: &[usize] = if args.quick { &[50] } else { &[50, 500] };
    let folder = tempfile::tempdir()?;
    println!("| Nodes | Pods | Event | Runs | Seconds | Times `lint` | Seconds a run | Peak MiB |");
    println!("|---|---|---|---|---|---|---|---|");
    for &nodes in sizes {
        let file = folder.path().join("workloads.json");
        fs::write(&file, manifests(nodes))?;
        let lint = measure(linter().args(["lint", "--fail-on", "never"]).arg(&file))?;
        ensure!(lint.output.status.success(), "{}", String::from_utf8_lossy(&lint.output.stderr));
        for event in ["apply", "upgrade", "upgrade --surge 2"] {
            let (measured, report) = simulate(event, nodes, &file)?;
            let runs = report["tried"][0]["runs"].as_u64().context("a count of runs")?;
            let placed = report["after"]["nodes"].as_array().into_iter().flatten();
            let pods: usize = placed.filter_map(|node| node["pods"].as_array()).map(Vec::len).sum();
            let seconds = measured.wall.as_secs_f64();
            println!(
                "| {nodes} | {pods} | `{event}` | {runs} | {seconds:.2} | {:.0} | {:.3} | {} |",
                seconds / lint.wall.as_secs_f64(),
                seconds / runs as f64,
                measured.peak_bytes >> 20,
            );
        }
    }
    println!(
        "\n| Nodes | Workloads | Events | Runs | Harmed | With a change | Seconds | Times the first | Peak MiB |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    let mut first = None;
    for &nodes in sizes {
        let file = folder.path().join("mixed.json");
        fs::write(&file, mixed_manifests(nodes))?;
        let (measured, report) = simulate("all", nodes, &file)?;
        let items = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let (workloads, events) = (items(&report["workloads"]), items(&report["events"]));
        let runs: u64 =
            items(&events[0]["tried"]).iter().filter_map(|it| it["runs"].as_u64()).sum();
        let seconds = measured.wall.as_secs_f64();
        println!(
            "| {nodes} | {} | {} | {runs} | {} | {} | {seconds:.1} | {:.0} | {} |",
            workloads.len(),
            events.len(),
            workloads.iter().filter(|it| !it["cause"].is_null()).count(),
            workloads.iter().filter(|it| !items(&it["changes"]).is_empty()).count(),
            seconds / *first.get_or_insert(seconds),
            measured.peak_bytes >> 20,
        );
    }
    Ok(())
}

/// Workloads of one to five pods. Many have one pod, no budget, a budget that blocks, or a zonal
/// disk, so that changes have to be sought too.
fn mixed_manifests(nodes: usize) -> String {
    let mut objects = vec![json!({
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": "disk"},
        "provisioner": "ebs.csi.aws.com",
        "volumeBindingMode": "WaitForFirstConsumer",
    })];
    for number in 0..nodes * WORKLOADS_PER_NODE {
        let (name, is_stateful) = (format!("app-{number}"), number % 14 == 2);
        let mut app =
            workload(if is_stateful { "StatefulSet" } else { "Deployment" }, &name, number);
        app["spec"]["replicas"] = json!(1 + number % 5);
        if is_stateful {
            let size = json!({"requests": {"storage": "1Gi"}});
            let claim = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "disk", "resources": size});
            app["spec"]["volumeClaimTemplates"] =
                json!([{"metadata": {"name": "data"}, "spec": claim}]);
        }
        objects.push(app);
        if number % 4 != 0 {
            objects.push(budget(&name, u8::from(number % 37 != 1)));
        }
    }
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

fn budget(name: &str, max_unavailable: u8) -> Value {
    json!({
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name},
        "spec": {"maxUnavailable": max_unavailable, "selector": {"matchLabels": {"app": name}}},
    })
}

/// A single event must pass, or it would have stopped early.
fn simulate(event: &str, nodes: usize, file: &Path) -> Result<(Measured, Value)> {
    let size = format!(
        "--zones {ZONES} --nodes-per-zone {} --node-cpu 8 --node-memory 32Gi",
        nodes / ZONES
    );
    let mut command = linter();
    command.arg("simulate").args(event.split(' ')).args(size.split(' '));
    let measured = measure(command.args(["--format", "json", "-f"]).arg(file))?;
    let report: Value = serde_json::from_slice(&measured.output.stdout)?;
    ensure!(event == "all" || measured.output.status.success(), "{event} gave {}", report["tried"]);
    Ok((measured, report))
}

/// One DaemonSet, and workloads of ten pods under a budget each.
fn manifests(nodes: usize) -> String {
    let mut objects = vec![workload("DaemonSet", "agent", 0)];
    for number in 0..nodes * (PODS_PER_NODE - 1) / REPLICAS {
        let name = format!("app-{number}");
        objects.push(workload(
            if number % 10 == 9 { "StatefulSet" } else { "Deployment" },
            &name,
            number,
        ));
        objects.push(budget(&name, 1));
    }
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

/// A third each have no constraint, a hard spread over zones, and anti-affinity between nodes.
fn workload(kind: &str, name: &str, number: usize) -> Value {
    let selector = json!({"matchLabels": {"app": name}});
    let requests = json!({"cpu": format!("{}m", 100 + number % 5 * 50), "memory": "512Mi"});
    let mut pod = json!({"containers": [{"name": "app", "image": "app:1", "resources": {"requests": requests}}]});
    if number % 3 == 1 {
        pod["topologySpreadConstraints"] = json!([{
            "topologyKey": "topology.kubernetes.io/zone",
            "maxSkew": 1,
            "whenUnsatisfiable": "DoNotSchedule",
            "nodeTaintsPolicy": "Honor",
            "labelSelector": selector,
        }]);
    } else if number % 3 == 2 {
        let term = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": selector});
        pod["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
            json!([term]);
    }
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod});
    let mut spec = json!({"selector": selector, "template": template});
    if kind != "DaemonSet" {
        spec["replicas"] = json!(REPLICAS);
    }
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}
