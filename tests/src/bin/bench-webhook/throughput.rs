//! Reviews a second and tail latency, beside the baseline and the release.

use std::time::Duration;

use anyhow::{Result, ensure};
use seaworthy_tests::webhook::Peer;

use crate::load::{self, CONNECTIONS};
use crate::{milliseconds, quantile};

const ROUNDS: usize = 5;

pub(crate) struct Contest {
    unread: Peer,
    round: Duration,
    rows: Vec<String>,
}

impl Contest {
    pub(crate) fn new(unread: Peer, round: Duration) -> Self {
        Self { unread, round, rows: Vec::new() }
    }

    /// The servers take turns, so that a busy moment slows all alike.
    pub(crate) fn run(&mut self, cached: usize, released: &Peer, today: &Peer) -> Result<()> {
        for operation in ["create", "update"] {
            let review = &load::recorded(operation)?;
            for judge in [released, today] {
                let warnings =
                    judge.validate(&serde_json::from_slice(review)?)?["warnings"].to_string();
                ensure!(
                    warnings.contains("spread-too-strict") && !warnings.contains("seaworthy:"),
                    "the review was not judged against the cache: {warnings}"
                );
            }
            let peers = [&self.unread, released, today];
            let [unread, released, today] =
                medians(peers, |peer| load::saturate(peer, review, self.round))?;
            let tail = |peer: &Peer| {
                Ok(quantile(load::pace(peer, review, self.round, today / 2.0)?, 0.99))
            };
            let tails = medians(peers, tail)?.map(milliseconds).join(" | ");
            self.rows.push(format!(
                "| {operation}, {} bytes | {cached} | {unread:.0} | {today:.0} | {:.2} | {:.2} | \
                 {tails} |",
                review.len(),
                today / unread,
                today / released,
            ));
        }
        Ok(())
    }

    pub(crate) fn print(&self) {
        println!(
            "Recorded Deployment reviews over {CONNECTIONS} kept-alive TLS connections. Medians \
             of {ROUNDS} rounds of {:?}; p99 at half of today's rate.\n",
            self.round
        );
        println!(
            "| Review | Workloads cached | Unread, a second | Today, a second | To unread | To the \
             release | p99 unread | p99 release | p99 today |"
        );
        println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|\n{}\n", self.rows.join("\n"));
    }
}

fn medians<T: Copy + PartialOrd>(
    peers: [&Peer; 3],
    measure: impl Fn(&Peer) -> Result<T>,
) -> Result<[T; 3]> {
    let mut samples: [Vec<T>; 3] = Default::default();
    for _ in 0..ROUNDS {
        for (peer, sample) in peers.iter().zip(&mut samples) {
            sample.push(measure(peer)?);
        }
    }
    Ok(samples.map(|sample| quantile(sample, 0.5)))
}
