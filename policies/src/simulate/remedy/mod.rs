//! Looks for the smallest change that makes an event pass, by trying changes and playing again.

mod availability;
mod candidates;
mod change;
mod scheduling;

pub(super) use self::candidates::for_owner as candidates_for;
pub(super) use self::change::Change;
use super::cluster::LogEntry;
use super::events::{Run, play};
use super::field_ref;
use super::runs::{Runs, effort, seeds};
use super::scenario::{ResolvedEvent, Scenario};
use super::{Outcome, Progress, Remedy, Request};
use crate::Context;

const MOST_CHANGES: usize = 8;
/// The [`effort`] that the whole search may take, which is a few times that of the first answer.
const EFFORT_FOR_SEARCH: usize = 40_000_000;
const FEWEST_RUNS: usize = 8;

/// How far a run is from passing: the nodes that an upgrade did not reach, and then a count of what
/// is stuck. Less is better.
type Distance = (usize, usize);

enum Attempt {
    Passes(Outcome),
    Fails(FailedRun),
}

struct FailedRun {
    seed: u64,
    distance: Distance,
    /// What might help, the smallest change first.
    candidates: Vec<Change>,
}

struct Search<'s> {
    context: Context<'s>,
    request: &'s Request,
    /// How many runs the search has played, and how many it may play.
    spent: Progress,
    progress: &'s mut dyn FnMut(Progress),
}

pub(super) fn find(
    context: Context<'_>,
    request: &Request,
    runs: &Runs<'_, '_>,
    progress: &mut dyn FnMut(Progress),
) -> Option<Remedy> {
    let run = runs.shown();
    if run.outcome.passes() {
        return None;
    }
    let total = (EFFORT_FOR_SEARCH / effort(run.after.scenario)).max(FEWEST_RUNS) as u64;
    let spent = Progress { done: 0, total, is_seeking_remedy: true };
    let mut search = Search { context, request, spent, progress };
    let (changes, outcome) = search.extend(Vec::new(), FailedRun::of(run))?;
    let changes = search.pruned(changes, run.seed);
    let (changes, change_fields) =
        field_ref::unzip(changes.into_iter().map(|change| change.statement));
    Some(Remedy { changes, outcome, change_fields })
}

impl Search<'_> {
    /// Adds each candidate in turn to the changes `made` so far, and takes the first that passes.
    /// If none does, the search goes on from the two that helped most.
    fn extend(&mut self, made: Vec<Change>, failure: FailedRun) -> Option<(Vec<Change>, Outcome)> {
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
        let rank =
            |next: &FailedRun| if next.seed == failure.seed { next.distance } else { (0, 0) };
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

    /// Plays every seed with the changes made. The seed that failed before goes first, as it is the
    /// likeliest to fail again. Gives `None` once the effort is spent.
    fn attempt(&mut self, changes: &[Change], first_seed: u64) -> Option<Attempt> {
        if self.spent.done >= self.spent.total {
            return None;
        }
        let (mut index, mut request) = (self.context.index.clone(), self.request.clone());
        for change in changes {
            change.apply(&mut index, &mut request);
        }
        let scenario = Scenario::new(Context { index: &index, ..self.context }, &request).ok()?;
        let mut outcome = None;
        for seed in
            [first_seed].into_iter().chain(seeds(&scenario).filter(|seed| *seed != first_seed))
        {
            let run = play(&scenario, seed, &mut || ());
            self.spent.done = (self.spent.done + 1).min(self.spent.total);
            (self.progress)(self.spent);
            if !run.outcome.passes() {
                return Some(Attempt::Fails(FailedRun::of(&run)));
            }
            outcome = Some(run.outcome);
        }
        outcome.map(Attempt::Passes)
    }
}

impl FailedRun {
    fn of(run: &Run<'_, '_>) -> Self {
        let upgraded =
            run.after.log.iter().filter(|entry| matches!(entry, LogEntry::Upgraded(..))).count();
        let nodes_left = match *run.after.event {
            ResolvedEvent::Upgrade { nodes, .. } if !run.refused.is_empty() => nodes - upgraded,
            _ => 0,
        };
        let held = run.verdicts.iter().filter(|verdict| verdict.blocking_pod.is_some()).count();
        let stalled = usize::from(run.outcome == Outcome::Stalls);
        // A refused eviction counts double, so that turning it into a Pending pod is progress.
        let stuck = 2 * run.refused.len() + run.pending + run.missing + held + stalled;
        Self { seed: run.seed, distance: (nodes_left, stuck), candidates: candidates::list(run) }
    }
}
