//! Plays an event with one seed after another, and tallies the results.

use std::cmp::Reverse;

use super::events::{Run, play};
use super::scenario::{Controller, ResolvedEvent, Scenario};
use super::{Outcome, Progress, Tried};

const FEWEST_RUNS: usize = 3;
const MOST_RUNS: usize = 200;
/// The [`effort`] that all the runs of an event may take together, so a large cluster gets fewer.
const EFFORT_FOR_RUNS: usize = 4_000_000;

pub(super) struct Runs<'c, 'a> {
    /// The first run with each result, and how many had it. The most common comes first.
    results: Vec<(Run<'c, 'a>, usize)>,
}

/// Roughly how many times one run looks at a node or a pod.
pub(super) fn effort(scenario: &Scenario<'_>) -> usize {
    // An upgrade moves every pod, and some of them more than once.
    let passes = if matches!(scenario.event, ResolvedEvent::Upgrade { .. }) { 3 } else { 1 };
    // A controller that acts on one pod at a time looks at all the others each time.
    let stepwise = scenario.owners.iter().enumerate().filter(|(id, owner)| {
        matches!(owner.controller, Controller::StatefulSet(_))
            || matches!(scenario.event, ResolvedEvent::Rollout(target) if target == *id)
    });
    let looks: usize = stepwise.map(|(_, owner)| (owner.replicas as usize).saturating_pow(2)).sum();
    // In a large cluster the scheduler looks at no more than about 500 nodes for each pod.
    passes * ((scenario.pods + 1) * (scenario.nodes().len().min(500) + 50) + looks)
}

pub(super) fn seeds(scenario: &Scenario<'_>) -> std::ops::Range<u64> {
    0..(EFFORT_FOR_RUNS / effort(scenario)).clamp(FEWEST_RUNS, MOST_RUNS) as u64
}

impl<'c, 'a> Runs<'c, 'a> {
    pub(super) fn play(scenario: &'c Scenario<'a>, progress: &mut dyn FnMut(Progress)) -> Self {
        // An upgrade also reports progress after each node.
        let stride = if let ResolvedEvent::Upgrade { nodes, .. } = scenario.event {
            nodes as u64 + 1
        } else {
            1
        };
        let total = seeds(scenario).end * stride;
        let mut results: Vec<(Run<'c, 'a>, usize)> = Vec::new();
        for seed in seeds(scenario) {
            let mut done = seed * stride;
            let run = play(scenario, seed, &mut || {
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

    /// The run that the report describes: the most common failure, or else the most common result.
    pub(super) fn shown(&self) -> &Run<'c, 'a> {
        &self.results.iter().find(|(run, _)| !run.outcome.passes()).unwrap_or(&self.results[0]).0
    }

    pub(super) fn tried(&self) -> Vec<Tried> {
        let tried = |(run, count): &(Run<'_, '_>, usize)| Tried {
            outcome: run.outcome,
            pending: run.pending,
            runs: *count,
        };
        self.results.iter().map(tried).collect()
    }
}
