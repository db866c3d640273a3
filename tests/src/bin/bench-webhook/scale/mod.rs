//! Peak memory in a cluster of the largest size that Kubernetes supports.
//!
//! A real API server takes many minutes and gigabytes to store 350,000 objects. So it stores one of
//! each kind, and a proxy in front of it lists copies of those. All else reaches the real one.

mod objects;
mod proxy;

use std::fs;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use seaworthy_tests::control_plane::{ControlPlane, Options};
use seaworthy_tests::process::wait_for;
use seaworthy_tests::programs::webhook;
use seaworthy_tests::webhook::{Installed, NAMESPACE, Replica};
use serde_json::json;

use self::objects::{Lists, PODS_EACH, REPLICA_SETS_EACH, WORKLOADS_PER_NAMESPACE};
use self::proxy::Proxy;
use crate::load;

/// A debug build needs minutes for one list.
const PATIENCE: Duration = Duration::from_secs(3600);
const REVIEWS_A_SECOND: f64 = 20.0;
const ERRORS: &str = r#"audit_findings{rule="quantity-suspicious",severity="error"}"#;

pub(crate) fn measure(workloads: usize) -> Result<()> {
    let program = webhook();
    let cluster = ControlPlane::start_with(Options { api_server_only: true, ..Options::default() });
    let installed = Installed::new(&cluster, &["--set=mode=enforce", crate::EVERY_RULE]);
    let nodes = workloads / 3;
    let lists = Lists::new(cluster.api(), workloads, nodes);
    let proxy = Proxy::start(&cluster, &cluster.kubeconfig_for(NAMESPACE, NAMESPACE), lists)?;
    let kubeconfig = cluster.dir().join("proxy.conf");
    let text = json!({
        "clusters": [{"name": "proxy", "cluster": {"server": format!("http://{}", proxy.address)}}],
        "contexts": [{"name": "proxy", "context": {"cluster": "proxy"}}],
        "current-context": "proxy",
    });
    fs::write(&kubeconfig, text.to_string())?;
    let replica = installed.spawn_with(program, &kubeconfig);

    println!(
        "The replica that audits, with {workloads} Deployments, as many budgets, {} ReplicaSets, {} \
         pods and {nodes} nodes, {WORKLOADS_PER_NAMESPACE} Deployments to a namespace. Every \
         template has an error, and the relist finds it mended in every Deployment. \
         {REVIEWS_A_SECOND} reviews a second arrive meanwhile.\n\n\
         | After | Resident | Of it, the program's file | Peak so far |\n|---|--:|--:|--:|",
        workloads * REPLICA_SETS_EACH,
        workloads * PODS_EACH,
    );
    let row = |moment: &str| {
        let [now, file, peak] = ["VmRSS", "RssFile", "VmHWM"].map(|it| replica.memory_mib(it));
        println!("| {moment} | {now:.1} MiB | {file:.1} MiB | {peak:.1} MiB |");
    };
    wait_for("the first lists", PATIENCE, || is_current(&replica, workloads).then_some(()))?;
    row("the first list");
    let (peer, mut review) = (installed.peer(&replica), load::recorded("update")?);
    // A review this long is judged on a snapshot of the cache, as any slow one is. A write to the
    // cache meanwhile may then need a copy of the index.
    review.resize(129 << 10, b' ');
    let review_until_audited = |errors: usize| -> Result<()> {
        let is_done = || replica.metric(ERRORS) == errors as f64 && is_current(&replica, workloads);
        thread::scope(|scope| {
            let audited =
                scope.spawn(|| wait_for("the audit", PATIENCE, || is_done().then_some(())));
            while !audited.is_finished() {
                load::pace(&peer, &review, Duration::from_secs(2), REVIEWS_A_SECOND)?;
            }
            audited.join().expect("no panic")
        })
    };
    review_until_audited(workloads)?;
    row("its audit");
    proxy.expire_watches();
    review_until_audited(0)?;
    row("a relist and its audit");
    println!();
    Ok(())
}

fn is_current(replica: &Replica, workloads: usize) -> bool {
    replica.metric(r#"cache_objects{kind="Deployment"}"#) == workloads as f64
        && replica.metric("cache_age_seconds") == 0.0
}
