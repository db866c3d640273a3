//! Reviews a second and tail latency, beside the baseline.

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

    /// The two servers take turns, so that a busy moment slows both alike.
    pub(crate) fn run(&mut self, cached: usize, judge: &Peer) -> Result<()> {
        for operation in ["create", "update"] {
            let review = &load::recorded(operation)?;
            let warnings =
                judge.validate(&serde_json::from_slice(review)?)?["warnings"].to_string();
            ensure!(
                warnings.contains("spread-too-strict") && !warnings.contains("seaworthy:"),
                "the review was not judged against the cache: {warnings}"
            );
            let peers = [&self.unread, judge];
            let mut rates = [Vec::new(), Vec::new()];
            for turn in 0..2 * ROUNDS {
                rates[turn % 2].push(load::saturate(peers[turn % 2], review, self.round)?);
            }
            let [unread, judged] = rates.map(|rates| quantile(rates, 0.5));
            let mut tails = [Vec::new(), Vec::new()];
            for turn in 0..2 * ROUNDS {
                let latencies = load::pace(peers[turn % 2], review, self.round, judged / 2.0)?;
                tails[turn % 2].push(quantile(latencies, 0.99));
            }
            let [unread_tail, tail] = tails.map(|tails| milliseconds(quantile(tails, 0.5)));
            self.rows.push(format!(
                "| {operation}, {} bytes | {cached} | {unread:.0} | {judged:.0} | {:.2} | \
                 {unread_tail} | {tail} |",
                review.len(),
                judged / unread,
            ));
        }
        Ok(())
    }

    pub(crate) fn print(&self) {
        println!(
            "Recorded Deployment reviews over {CONNECTIONS} kept-alive TLS connections. Medians \
             of {ROUNDS} rounds of {:?}; p99 at half of the judged rate.\n",
            self.round
        );
        println!(
            "| Review | Workloads cached | Unread, a second | Judged, a second | Ratio | p99 \
             unread | p99 judged |"
        );
        println!("|---|--:|--:|--:|--:|--:|--:|\n{}\n", self.rows.join("\n"));
    }
}
