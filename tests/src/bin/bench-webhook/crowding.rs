//! Whether a crowded namespace lets errors into another, or slows their denial.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use seaworthy_tests::control_plane::{Api, ControlPlane, Options, wait_until};
use seaworthy_tests::programs::webhook;
use seaworthy_tests::webhook::{Connection, Installed, Peer, crowd, review_of};
use serde_json::Value;

use crate::{milliseconds, quantile};

const BETWEEN_BUDGETS: Duration = Duration::from_millis(10);
const UPDATERS: usize = 4;
const BETWEEN_UPDATES: Duration = Duration::from_millis(100);

pub(crate) fn compare(workloads: usize, requests: usize) -> Result<()> {
    let program = webhook();
    let cluster = ControlPlane::start_with(Options { api_server_only: true, ..Options::default() });
    let api = cluster.api();
    let installed = Installed::new(&cluster, &["--set=mode=enforce", crate::EVERY_RULE]);
    let replica = installed.spawn(program);
    installed.route_to(&replica);
    wait_until("the webhook", || crowd::denies_zero_budget(api, "default"));
    let peer = installed.peer(&replica);

    println!(
        "{requests} zero budgets by each way, one at a time, to the replica that audits. Another \
         namespace is then crowded with {workloads} Deployments, each under all of {workloads} \
         budgets, and {UPDATERS} clients update them with {BETWEEN_UPDATES:?} between updates.\n\n\
         | Cluster | Sent | Denied | Median | p99 |\n|---|---|--:|--:|--:|"
    );
    send_zero_budgets("Quiet", api, &peer, requests)?;

    eprintln!("crowding a namespace with {workloads} workloads");
    crowd::fill(api, workloads);
    let with_its_own = (workloads + 1) as f64;
    replica.wait_for_metric(r#"cache_objects{kind="PodDisruptionBudget"}"#, with_its_own);
    wait_until("reviews there", || crowd::denies_zero_budget(api, crowd::CROWDED));
    let (stop, turns) = (AtomicBool::new(false), AtomicUsize::new(1));
    let update = || {
        let mut latencies = Vec::new();
        while !stop.load(Ordering::Relaxed) {
            let (turn, began) = (turns.fetch_add(1, Ordering::Relaxed), Instant::now());
            let reply = crowd::roll_out(api, turn % workloads, turn, "64Mi");
            ensure!(reply.status == 200, "an update was refused: {}", reply.text);
            latencies.push(began.elapsed());
            thread::sleep(BETWEEN_UPDATES);
        }
        Ok(latencies)
    };
    let updates = thread::scope(|scope| {
        let updaters = [(); UPDATERS].map(|()| scope.spawn(update));
        let sent = send_zero_budgets("Crowded", api, &peer, requests);
        stop.store(true, Ordering::Relaxed);
        let each = updaters.into_iter().map(|updater| updater.join().expect("no panic"));
        sent.and(each.collect::<Result<Vec<_>>>())
    })?;
    let updates = updates.concat();
    println!(
        "\nMeanwhile {} updates were admitted, at a p99 of {}, and {} reviews were cut short.\n",
        updates.len(),
        milliseconds(quantile(updates.clone(), 0.99)),
        replica.metric("reviews_cut_short_total"),
    );
    Ok(())
}

fn send_zero_budgets(cluster: &str, api: &Api, peer: &Peer, requests: usize) -> Result<()> {
    let request =
        Connection::request(review_of(&crowd::zero_budget("default")).to_string().as_bytes());
    let mut connection = peer.connect()?;
    let mut direct = || {
        let body = connection.exchange(&request).map(|it| it.body).unwrap_or_default();
        serde_json::from_slice::<Value>(&body).is_ok_and(|it| it["response"]["allowed"] == false)
    };
    let ways: [(&str, &mut dyn FnMut() -> bool); 2] = [
        ("straight to the webhook", &mut direct),
        ("through the API server", &mut || crowd::denies_zero_budget(api, "default")),
    ];
    for (way, is_denied) in ways {
        let (mut denied, mut latencies) = (0, Vec::new());
        for _ in 0..requests {
            let began = Instant::now();
            denied += usize::from(is_denied());
            latencies.push(began.elapsed());
            thread::sleep(BETWEEN_BUDGETS);
        }
        let [median, tail] = [0.5, 0.99].map(|it| milliseconds(quantile(latencies.clone(), it)));
        let share = 100.0 * denied as f64 / requests as f64;
        println!("| {cluster} | {way} | {share:.1}% | {median} | {tail} |");
    }
    Ok(())
}
