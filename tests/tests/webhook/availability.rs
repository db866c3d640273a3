//! Two replicas under steady load, through everything that routinely happens to them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, ensure};
use seaworthy_tests::control_plane::{Api, ControlPlane, Options, one_at_a_time, wait_until};
use seaworthy_tests::programs::webhook;
use seaworthy_tests::webhook::{Installed, Replica, review_of};
use serde_json::{Value, json};

use crate::manifests::*;

const SECRET: &str = "/api/v1/namespaces/seaworthy/secrets/seaworthy-certificate";
const BUDGETS: &str = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
const CONFIG_LOADED: &str = r#"load_success{source="config"}"#;

/// Repeats a request until `finish` is called. The first failure fails the test.
struct Load {
    stop: Arc<AtomicBool>,
    sent: Arc<AtomicUsize>,
    thread: JoinHandle<Result<()>>,
}

impl Load {
    fn start(request: impl Fn() -> Result<()> + Send + 'static) -> Self {
        let (stop, sent) = (Arc::<AtomicBool>::default(), Arc::<AtomicUsize>::default());
        let (stopped, count) = (Arc::clone(&stop), Arc::clone(&sent));
        let thread = thread::spawn(move || {
            while !stopped.load(Ordering::Relaxed) {
                request()?;
                count.fetch_add(1, Ordering::Relaxed);
                thread::sleep(Duration::from_millis(20));
            }
            Ok(())
        });
        Self { stop, sent, thread }
    }

    /// Waits for twenty more requests, so that some are sure to follow the last change, and then stops.
    fn finish(self) {
        let enough = self.sent.load(Ordering::Relaxed) + 20;
        wait_until("more requests", || {
            self.thread.is_finished() || self.sent.load(Ordering::Relaxed) >= enough
        });
        self.stop.store(true, Ordering::Relaxed);
        self.thread.join().unwrap().unwrap();
    }
}

/// Only the webhook's own denial counts, so a call that failed open is a failure too.
fn is_denied(api: &Api) -> Result<()> {
    let path = format!("{BUDGETS}?dryRun=All");
    let reply = api.call("POST", &path, Some(&blocking_budget("default")))?;
    ensure!(reply.text.contains("denied the request: pdb-blocks-eviction"), "{reply:?}");
    Ok(())
}

fn load_through(api: &Api) -> [Load; 3] {
    wait_until("the API server to reach the webhook", || is_denied(api).is_ok());
    [(); 3].map(|()| api.clone()).map(|api| Load::start(move || is_denied(&api)))
}

#[test]
#[ignore = "needs a control plane and helm"]
fn no_request_fails_through_rotation_reload_restart_or_sigterm() {
    let _lock = one_at_a_time();
    let programs = [webhook(), webhook()];
    let mut cluster =
        ControlPlane::start_with(Options { api_server_only: true, ..Options::default() });
    // The timeout is long so that a slow answer on a busy machine does not count as a failure.
    let installed = Installed::new(&cluster, &["--set=mode=enforce,admission.timeoutSeconds=30"]);
    let installed = Arc::new(installed);
    let replicas = programs.map(|program| installed.spawn(program));
    for replica in &replicas {
        installed.route_to(replica);
    }

    let load = load_through(cluster.api());
    reload_config(&installed, &replicas);
    rotate_certificate(&cluster, &installed, &replicas);
    for client in load {
        client.finish();
    }

    restart_api_server(&mut cluster, &installed, &replicas);

    let load = load_through(cluster.api());
    terminate_the_leader(&installed, replicas, load);
}

fn reload_config(installed: &Installed, replicas: &[Replica]) {
    let bare = review_of(&deployment("bare", 1).in_namespace("default"));
    let denies = |replica| installed.peer(replica).validate(&bare).unwrap()["allowed"] == false;
    assert!(!replicas.iter().any(denies));
    installed.write_file("seaworthy.yaml", "rules: {requests-missing: error}");
    wait_until("the new config", || replicas.iter().all(denies));

    installed.write_file("seaworthy.yaml", "rules: {request-missing: off}");
    for replica in replicas {
        replica.wait_for_metric(CONFIG_LOADED, 0.0);
        wait_until("the cause", || replica.log().contains("did you mean requests-missing?"));
        assert!(denies(replica));
    }
    installed.write_file("seaworthy.yaml", "version: 1");
    for replica in replicas {
        replica.wait_for_metric(CONFIG_LOADED, 1.0);
    }
}

/// The API server keeps its connections, so each poll also shakes hands anew with both replicas,
/// trusting only what the API server trusts at that moment.
fn rotate_certificate(cluster: &ControlPlane, installed: &Installed, replicas: &[Replica; 2]) {
    let served =
        || replicas.each_ref().map(|it| installed.peer(it).connect().unwrap().certificate());
    let [old, others] = served();
    assert!(old == others, "replicas that start together must agree on one certificate");
    cluster.api().delete(SECRET);
    wait_until("both to serve a new certificate", || !served().contains(&old));
    let [new, others] = served();
    assert!(new == others);
    let bundle = String::from_utf8(installed.ca_bundle()).unwrap();
    assert_eq!(bundle.matches("BEGIN CERTIFICATE").count(), 2);
}

/// The Deployments change as soon as the API server is back, most likely before the replicas have
/// reconnected. They can then learn of the change only by listing again.
fn restart_api_server(cluster: &mut ControlPlane, installed: &Installed, replicas: &[Replica; 2]) {
    let peers = replicas.each_ref().map(|replica| installed.peer(replica));
    let all_say = |name: &str, holds: &dyn Fn(&str) -> bool| {
        let review = review_of(&budget(name, "minAvailable: 3").in_namespace("default"));
        peers.iter().all(|peer| holds(&peer.validate(&review).unwrap()["warnings"].to_string()))
    };
    let is_blocked = |warnings: &str| warnings.contains("pdb-blocks-eviction");
    cluster.api().create(
        DEPLOYMENTS,
        &deployment("before", 3).in_namespace("default").requests("10m", "64Mi"),
    );
    wait_until("the first Deployment", || all_say("before", &is_blocked));

    let load = peers.clone().map(|peer| {
        let review = review_of(&blocking_budget("default"));
        Load::start(move || {
            ensure!(peer.validate(&review)?["allowed"] == false, "the budget was admitted");
            Ok(())
        })
    });
    cluster.stop_api_server();
    wait_until("both to judge alone", || all_say("before", &|text| text.contains("alone")));
    assert!(replicas.iter().all(|replica| replica.get("/readyz").is_some()));
    assert!(replicas.iter().all(|replica| replica.metric("cache_age_seconds") > 0.0));
    cluster.start_api_server();
    cluster.api().delete(&format!("{DEPLOYMENTS}/before"));
    cluster.api().create(
        DEPLOYMENTS,
        &deployment("after", 3).in_namespace("default").requests("10m", "64Mi"),
    );

    for replica in replicas {
        replica.wait_until_current();
    }
    wait_until("the cache to be right", || {
        all_say("after", &is_blocked)
            && all_say("before", &|text| !is_blocked(text) && !text.contains("alone"))
    });
    for client in load {
        client.finish();
    }
}

fn terminate_the_leader(installed: &Installed, mut replicas: [Replica; 2], load: [Load; 3]) {
    let leads = |replica: &Replica| replica.metric("audit_leader") == 1.0;
    wait_until("one leader", || replicas.iter().filter(|replica| leads(replica)).count() == 1);
    replicas.sort_by_cached_key(leads);
    let [follower, mut leader] = replicas;

    let peer = installed.peer(&leader);
    leader.process.terminate().unwrap();
    // Requests that are still routed to it keep it serving, however slow this machine is.
    wait_until("it to be unready but serving", || {
        let answer: Value = peer.validate(&review_of(&blocking_budget("default"))).unwrap();
        assert_eq!(answer["allowed"], json!(false));
        leader.get("/readyz").is_none()
    });
    installed.remove_route_to(&leader);
    wait_until("it to exit", || leader.process.try_wait().unwrap().is_some());
    assert!(leader.process.wait().unwrap().success());
    follower.wait_for_metric("audit_leader", 1.0);
    for client in load {
        client.finish();
    }
}
