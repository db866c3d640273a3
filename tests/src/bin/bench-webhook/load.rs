//! Sends one review over and over, on kept-alive TLS connections.

use std::fs;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use seaworthy_tests::programs::workspace_dir;
use seaworthy_tests::webhook::{Connection, Peer};

pub(crate) const CONNECTIONS: u32 = 8;

/// A Deployment's review as an API server sent it, for `create` or `update`.
pub(crate) fn recorded(operation: &str) -> Result<Vec<u8>> {
    Ok(fs::read(workspace_dir().join(format!("webhook/fixtures/deployment-{operation}.json")))?)
}

/// Reviews a second, when each connection sends its next as soon as it has an answer.
pub(crate) fn saturate(peer: &Peer, review: &[u8], length: Duration) -> Result<f64> {
    Ok(drive(peer, review, length, None)?.len() as f64 / length.as_secs_f64())
}

/// Latencies at a fixed rate. Each counts from when its request was due, so a stall is charged to
/// every request that it held up.
pub(crate) fn pace(
    peer: &Peer,
    review: &[u8],
    length: Duration,
    rate: f64,
) -> Result<Vec<Duration>> {
    drive(peer, review, length, Some(Duration::from_secs_f64(rate.recip())))
}

fn drive(
    peer: &Peer,
    review: &[u8],
    length: Duration,
    gap: Option<Duration>,
) -> Result<Vec<Duration>> {
    let request = Connection::request(review);
    let connections: Vec<_> = (0..CONNECTIONS).map(|_| peer.connect()).collect::<Result<_>>()?;
    let start = Instant::now();
    let converse = |number: u32, mut connection: Connection| -> Result<Vec<Duration>> {
        let mut latencies = Vec::new();
        for turn in (number..).step_by(CONNECTIONS as usize) {
            let due = gap.map_or_else(Instant::now, |gap| start + gap * turn);
            if due > start + length {
                break;
            }
            thread::sleep(due.saturating_duration_since(Instant::now()));
            let response = connection.exchange(&request)?;
            ensure!(response.status == 200, "a review was answered {}", response.status);
            latencies.push(due.elapsed());
        }
        Ok(latencies)
    };
    thread::scope(|scope| {
        let spawn = |(number, connection)| scope.spawn(move || converse(number, connection));
        let threads: Vec<_> = (0..).zip(connections).map(spawn).collect();
        let each = threads.into_iter().map(|thread| thread.join().expect("no panic"));
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    })
}
