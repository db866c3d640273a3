//! Plays an event with one seed after another, and tallies the results.

use std::cmp::Reverse;

use super::cast::{Cast, Control, Plot};
use super::events::{Run, play};
use super::{Outcome, Progress, Tried};

const FEWEST_RUNS: usize = 3;
const MOST_RUNS: usize = 200;
/// In the unit of [`effort`].
const EFFORT_FOR_RUNS: usize = 4_000_000;

pub(super) struct Trials<'c, 'a> {
    /// The first run with each result, and how many had it. The most common comes first.
    results: Vec<(Run<'c, 'a>, usize)>,
}

/// Roughly how many times one run looks at a node or a pod.
pub(super) fn effort(cast: &Cast<'_>) -> usize {
    let passes = if matches!(cast.plot, Plot::Upgrade { .. }) { 3 } else { 1 };
    // A controller that acts on one pod at a time looks at all the others each time.
    let stepwise = cast.owners.iter().enumerate().filter(|(id, owner)| {
        matches!(owner.control, Control::StatefulSet(_))
            || matches!(cast.plot, Plot::Rollout(target) if target == *id)
    });
    let looks: usize = stepwise.map(|(_, owner)| (owner.replicas as usize).saturating_pow(2)).sum();
    passes * ((cast.pods + 1) * (cast.nodes().len().min(500) + 50) + looks)
}

pub(super) fn seeds(cast: &Cast<'_>) -> std::ops::Range<u64> {
    0..(EFFORT_FOR_RUNS / effort(cast)).clamp(FEWEST_RUNS, MOST_RUNS) as u64
}

impl<'c, 'a> Trials<'c, 'a> {
    pub(super) fn run(cast: &'c Cast<'a>, progress: &mut dyn FnMut(Progress)) -> Self {
        let stride = if let Plot::Upgrade { nodes, .. } = cast.plot { nodes as u64 + 1 } else { 1 };
        let total = seeds(cast).end * stride;
        let mut results: Vec<(Run<'c, 'a>, usize)> = Vec::new();
        for seed in seeds(cast) {
            let mut done = seed * stride;
            let run = play(cast, seed, &mut || {
                done += 1;
                progress(Progress { done, total, is_seeking_remedy: false });
            });
            progress(Progress { done: (seed + 1) * stride, total, is_seeking_remedy: false });
            let result = (run.outcome, run.pending);
            match results.iter_mut().find(|(known, _)| (known.outcome, known.pending) == result) {
                Some((_, runs)) => *runs += 1,
                None => results.push((run, 1)),
            }
        }
        results.sort_by_key(|(_, runs)| Reverse(*runs));
        Self { results }
    }

    pub(super) fn outcome(&self) -> Outcome {
        let first = self.results[0].0.outcome;
        if self.results.iter().all(|(run, _)| run.outcome == first) {
            first
        } else {
            Outcome::Depends
        }
    }

    /// The most common failure, if any run fails.
    pub(super) fn shown(&self) -> &Run<'c, 'a> {
        &self.results.iter().find(|(run, _)| !run.outcome.passes()).unwrap_or(&self.results[0]).0
    }

    pub(super) fn tried(&self) -> Vec<Tried> {
        let tried = |(run, runs): &(Run<'_, '_>, usize)| Tried {
            outcome: run.outcome,
            pending: run.pending,
            runs: *runs,
        };
        self.results.iter().map(tried).collect()
    }
}
