//! Looks for the smallest change that makes an event pass, by trying changes and playing again.

mod candidates;
mod change;
mod room;

use self::change::Change;
use super::cast::{Cast, Plot};
use super::events::{Run, play};
use super::trials::{Trials, effort, seeds};
use super::world::Entry;
use super::{Outcome, Progress, Remedy, Request};
use crate::Context;

const MOST_CHANGES: usize = 8;
/// In the unit of [`effort`]. It bounds the search to a few times the cost of the answer.
const EFFORT_FOR_SEARCH: usize = 40_000_000;
const FEWEST_RUNS: usize = 8;

/// How badly a run failed. Less is better.
type Distance = (usize, usize);

enum Attempt {
    Passes(Outcome),
    Fails(Failure),
}

struct Failure {
    seed: u64,
    distance: Distance,
    /// What might help, the smallest change first.
    candidates: Vec<Change>,
}

struct Search<'s> {
    context: Context<'s>,
    request: &'s Request,
    runs: Progress,
    progress: &'s mut dyn FnMut(Progress),
}

pub(super) fn find(
    context: Context<'_>,
    request: &Request,
    trials: &Trials<'_, '_>,
    progress: &mut dyn FnMut(Progress),
) -> Option<Remedy> {
    let run = Some(trials.shown()).filter(|run| !run.outcome.passes())?;
    let total = (EFFORT_FOR_SEARCH / effort(run.after.cast)).max(FEWEST_RUNS) as u64;
    let runs = Progress { done: 0, total, is_seeking_remedy: true };
    let mut search = Search { context, request, runs, progress };
    let (changes, outcome) = search.extend(Vec::new(), Failure::of(run))?;
    let changes = search.pruned(changes, run.seed);
    Some(Remedy { changes: changes.into_iter().map(|change| change.text).collect(), outcome })
}

impl Search<'_> {
    /// Takes the first single change that passes, or else builds on the one that helps most.
    fn extend(&mut self, made: Vec<Change>, failure: Failure) -> Option<(Vec<Change>, Outcome)> {
        let mut partial = Vec::new();
        for change in failure.candidates.into_iter().filter(|change| !made.contains(change)) {
            let changes = [made.as_slice(), &[change]].concat();
            match self.attempt(&changes, failure.seed) {
                Some(Attempt::Passes(outcome)) => return Some((changes, outcome)),
                Some(Attempt::Fails(next)) => partial.push((changes, next)),
                None => {}
            }
        }
        // Failing with another seed means that the change cured the run that was being studied.
        let rank = |next: &Failure| if next.seed == failure.seed { next.distance } else { (0, 0) };
        partial.retain(|(changes, next)| {
            changes.len() < MOST_CHANGES && rank(next) <= failure.distance
        });
        partial.sort_by_key(|(_, next)| rank(next));
        partial.into_iter().take(2).find_map(|(changes, next)| self.extend(changes, next))
    }

    /// Drops each change that a later one made needless.
    fn pruned(&mut self, mut changes: Vec<Change>, seed: u64) -> Vec<Change> {
        for at in (0..changes.len().saturating_sub(1)).rev() {
            let without = [&changes[..at], &changes[at + 1..]].concat();
            if matches!(self.attempt(&without, seed), Some(Attempt::Passes(_))) {
                changes = without;
            }
        }
        changes
    }

    /// Plays every seed, beginning with the one that failed. `None` once the effort is spent.
    fn attempt(&mut self, changes: &[Change], first_seed: u64) -> Option<Attempt> {
        if self.runs.done >= self.runs.total {
            return None;
        }
        let (mut index, mut request) = (self.context.index.clone(), self.request.clone());
        changes.iter().for_each(|change| change.make(&mut index, &mut request));
        let cast = Cast::new(Context { index: &index, ..self.context }, &request).ok()?;
        let mut outcome = None;
        for seed in [first_seed].into_iter().chain(seeds(&cast).filter(|seed| *seed != first_seed))
        {
            let run = play(&cast, seed, &mut || ());
            self.runs.done = (self.runs.done + 1).min(self.runs.total);
            (self.progress)(self.runs);
            if !run.outcome.passes() {
                return Some(Attempt::Fails(Failure::of(&run)));
            }
            outcome = Some(run.outcome);
        }
        outcome.map(Attempt::Passes)
    }
}

impl Failure {
    fn of(run: &Run<'_, '_>) -> Self {
        let upgraded =
            run.after.log.iter().filter(|entry| matches!(entry, Entry::Upgraded(..))).count();
        let nodes_left = match run.after.cast.plot {
            Plot::Upgrade { nodes, .. } if !run.refused.is_empty() => nodes - upgraded,
            _ => 0,
        };
        let held = run.verdicts.iter().filter(|verdict| verdict.holder.is_some()).count();
        let stalled = usize::from(run.outcome == Outcome::Stalls);
        let stuck = 2 * run.refused.len() + run.pending + held + stalled;
        Self { seed: run.seed, distance: (nodes_left, stuck), candidates: candidates::list(run) }
    }
}
