//! Plays an event with one seed after another, and tallies the results.

use std::cmp::Reverse;

use super::availability::Effects;
use super::events::{Run, play};
use super::report::{EventResult, WorkloadReport};
use super::scenario::{Controller, ResolvedEvent, Scenario};
use super::{Event, Outcome, Progress, Tried};

const FEWEST_RUNS: usize = 3;
const MOST_RUNS: usize = 200;
/// The [`effort`] that all the runs of an event may take together, so a large cluster gets fewer.
const EFFORT_FOR_RUNS: usize = 4_000_000;

pub(super) struct Runs<'c, 'a> {
    pub(super) tally: Tally,
    /// The first run with each result, in the tally's order.
    firsts: Vec<Run<'c, 'a>>,
    /// For each owner.
    effects: Vec<Effects>,
}

/// Each result with how many runs had it, in the order in which they first came.
#[derive(Default)]
pub(super) struct Tally(Vec<Tried>);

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
    seeds_for(effort(scenario))
}

pub(super) fn seeds_for(effort: usize) -> std::ops::Range<u64> {
    0..(EFFORT_FOR_RUNS / effort).clamp(FEWEST_RUNS, MOST_RUNS) as u64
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
        let mut runs = Self { tally: Tally::default(), firsts: Vec::new(), effects: Vec::new() };
        for seed in seeds(scenario) {
            let mut done = seed * stride;
            let run = play(scenario, seed, &mut || {
                done += 1;
                progress(Progress { done, total, is_seeking_remedy: false });
            });
            progress(Progress { done: (seed + 1) * stride, total, is_seeking_remedy: false });
            for (id, effect) in run.effects().into_iter().enumerate() {
                match runs.effects.get_mut(id) {
                    Some(effects) => effects.add(effect),
                    None => runs.effects.push(Effects::new(effect)),
                }
            }
            runs.tally.extend([run.tried()]);
            if runs.tally.0.len() > runs.firsts.len() {
                runs.firsts.push(run);
            }
        }
        runs
    }

    /// The run that the report describes.
    pub(super) fn shown(&self) -> &Run<'c, 'a> {
        &self.firsts[self.tally.shown_at()]
    }

    pub(super) fn workloads(&self, event: &Event) -> Vec<WorkloadReport> {
        let (run, (name, target)) = (self.shown(), event.name_and_target());
        let reports = self.effects.iter().enumerate().map(|(id, effects)| WorkloadReport {
            object: run.after.scenario.owners[id].id.clone(),
            replicas: run.replicas(id),
            events: vec![EventResult::new(name, target.cloned(), effects.all)],
        });
        reports.collect()
    }
}

impl Extend<Tried> for Tally {
    fn extend<I: IntoIterator<Item = Tried>>(&mut self, results: I) {
        for new in results {
            match self.0.iter_mut().find(|known| Tried { runs: new.runs, ..**known } == new) {
                Some(known) => known.runs += new.runs,
                None => self.0.push(new),
            }
        }
    }
}

impl Tally {
    pub(super) fn outcome(&self) -> Outcome {
        let first = self.0[0].outcome;
        if self.0.iter().all(|it| it.outcome == first) { first } else { Outcome::Depends }
    }

    /// The most common failure, or else the most common result.
    pub(super) fn shown(&self) -> Tried {
        self.0[self.shown_at()]
    }

    fn shown_at(&self) -> usize {
        let rank = |at: &usize| (self.0[*at].outcome.passes(), Reverse(self.0[*at].runs));
        (0..self.0.len()).min_by_key(rank).unwrap_or(0)
    }

    /// The most common first.
    pub(super) fn tried(&self) -> Vec<Tried> {
        let mut tried = self.0.clone();
        tried.sort_by_key(|it| Reverse(it.runs));
        tried
    }
}
