//! Resident memory through the first list, a relist and a soak.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use seaworthy_tests::control_plane::{ControlPlane, wait_until};
use seaworthy_tests::webhook::{Peer, Replica};

use crate::load;
use crate::population::{PODS_EACH, Population};

const SAMPLES: u32 = 5;
const REVIEWS_A_SECOND: f64 = 500.0;
const BETWEEN_ROLLOUTS: Duration = Duration::from_millis(100);

pub(crate) fn follow(
    cluster: &mut ControlPlane,
    replica: &Replica,
    peer: &Peer,
    population: &Population,
    soak: Duration,
) -> Result<()> {
    let workloads = population.workloads;
    println!(
        "The auditing replica, with {workloads} Deployments, as many budgets and {} pods in one \
         namespace. The soak is {REVIEWS_A_SECOND} reviews a second and a rollout every \
         {BETWEEN_ROLLOUTS:?}.\n\n| After | Resident | Peak so far |\n|---|--:|--:|",
        workloads * PODS_EACH
    );
    let row = |moment: &str| {
        let [now, peak] = ["VmRSS", "VmHWM"].map(|field| replica.memory_mib(field));
        println!("| {moment} | {now:.1} MiB | {peak:.1} MiB |");
    };
    row("the first list, an audit and the load above");

    cluster.stop_api_server();
    wait_until("the watches to break", || {
        replica.metric(r#"cache_state{kind="Pod",state="stale"}"#) == 1.0
    });
    cluster.start_api_server();
    population.wait_until_audited(replica);
    row("an API server restart and a relist");

    let review = load::recorded("update")?;
    let (began, mut turn) = (Instant::now(), 0);
    for _ in 0..SAMPLES {
        thread::scope(|scope| {
            let reviews =
                scope.spawn(|| load::pace(peer, &review, soak / SAMPLES, REVIEWS_A_SECOND));
            while !reviews.is_finished() {
                population.churn(turn);
                turn += 1;
                thread::sleep(BETWEEN_ROLLOUTS);
            }
            reviews.join().expect("no panic")
        })?;
        row(&format!("{} s of the soak, {turn} rollouts", began.elapsed().as_secs()));
    }
    Ok(())
}
