//! Plays a plan, and keeps for each workload and event only what the table shows.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Line;
use super::plan::Plan;
use crate::simulate::availability::{Effect, Effects};
use crate::simulate::events::{Run, play_from, starting_point};
use crate::simulate::remedy::{self, Change};
use crate::simulate::runs::Tally;
use crate::simulate::scenario::{OwnerId, ResolvedEvent, Scenario};
use crate::simulate::{Outcome, Step, Tried, steps};

pub(super) struct Results {
    /// For each column of the plan.
    pub(super) tallies: Vec<Tally>,
    /// For each owner, by column.
    pub(super) cells: Vec<BTreeMap<usize, Cell>>,
    pub(super) replicas: Vec<u32>,
}

pub(super) struct Cell {
    pub(super) effects: Effects,
    /// Of the worst run, if that does harm.
    pub(super) story: Option<Story>,
}

pub(super) struct Story {
    effect: Effect,
    steps: Vec<Step>,
    pub(super) candidates: Vec<Change>,
}

impl Results {
    /// `progress` gets the number of events played, and of all.
    pub(super) fn play(
        scenario: &Scenario<'_>,
        plan: &Plan,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Self {
        let mut results = Self {
            tallies: plan.columns.iter().map(|_| Tally::default()).collect(),
            cells: scenario.owners.iter().map(|_| BTreeMap::new()).collect(),
            replicas: Vec::new(),
        };
        let events: usize = plan.columns.iter().map(|column| column.events.len()).sum();
        let (mut done, total) = (0, events as u64 * plan.seeds.end);
        for seed in plan.seeds.clone() {
            let before = starting_point(scenario, seed);
            let unharmed = play_from(Rc::clone(&before), &ResolvedEvent::Nothing, seed, &mut || ());
            let at_rest = unharmed.effects();
            results.replicas = (0..at_rest.len()).map(|id| unharmed.replicas(id)).collect();
            for (column, events) in plan.columns.iter().map(|it| &it.events).enumerate() {
                let (mut worst, mut effects) = (None::<Tried>, Vec::<Option<Effect>>::new());
                effects.resize(at_rest.len(), None);
                for event in events {
                    let run = play_from(Rc::clone(&before), event, seed, &mut || ());
                    for (id, effect) in run.effects().into_iter().enumerate() {
                        if is_concerned(event, id, effect, at_rest[id]) {
                            results.keep_story(&run, (id, column), effect);
                            effects[id] =
                                Some(effects[id].map_or(effect, |it| it.or_worse(effect)));
                        }
                    }
                    worst = worst.filter(|it| !it.outcome.passes()).or(Some(run.tried()));
                    done += 1;
                    progress(done, total);
                }
                results.tallies[column].extend(worst);
                results.add(column, seed, effects);
            }
        }
        results
    }

    fn keep_story(&mut self, run: &Run<'_, '_>, (id, column): (OwnerId, usize), effect: Effect) {
        let cell = self.cells[id].entry(column);
        // A cell that is new after the first seed has passed in the runs so far.
        let effects = Effects::new(Effect { outcome: Outcome::Completes, ..effect });
        let cell = cell.or_insert(Cell { effects, story: None });
        // Only a worse kind of harm is worth wording again.
        let harm = |effect: Effect| (!effect.outcome.passes(), effect.is_outage);
        if harm(effect) > cell.story.as_ref().map_or((false, false), |it| harm(it.effect)) {
            let (steps, candidates) =
                (steps::of_owner(run, id, effect), remedy::candidates_for(run, id, effect));
            cell.story = Some(Story { effect, steps, candidates });
        }
    }

    /// Adds one seed's effects. A cell that another workload's rollout harms in only some runs
    /// passes in the rest.
    fn add(&mut self, column: usize, seed: u64, effects: Vec<Option<Effect>>) {
        for (cells, effect) in self.cells.iter_mut().zip(effects) {
            let Some(cell) = cells.get_mut(&column) else { continue };
            let passing = Effect { outcome: Outcome::Completes, ..cell.effects.all };
            match effect {
                Some(effect) if seed == 0 => cell.effects = Effects::new(effect),
                effect => cell.effects.add(effect.unwrap_or(passing)),
            }
        }
    }

    pub(super) fn worst_cell(&self, id: OwnerId) -> Option<&Cell> {
        let harmful = self.cells[id].values().rev().filter(|cell| cell.story.is_some());
        harmful.max_by_key(|cell| cell.rank())
    }

    /// That of the worst event whose story points at a field.
    pub(super) fn cause(&self, id: OwnerId) -> Option<Line> {
        let causes = self.cells[id].values().rev();
        let causes = causes.filter_map(|cell| Some((cell.rank(), cell.story.as_ref()?.cause()?)));
        causes.max_by_key(|(rank, cause)| (cause.field.is_some(), *rank)).map(|(_, cause)| cause)
    }

    /// How many of the workload's events fail, and how many leave it with no ready pod.
    pub(super) fn harm(&self, id: OwnerId) -> (usize, usize) {
        let effects = || self.cells[id].values().map(|cell| cell.effects.all);
        let failures = effects().filter(|it| !it.outcome.passes()).count();
        (failures, effects().filter(|it| it.is_outage).count())
    }

    pub(super) fn harmful_events(&self, id: OwnerId) -> usize {
        self.cells[id].values().filter(|cell| !cell.effects.all.is_harmless()).count()
    }

    /// More is worse.
    pub(super) fn rank(&self, id: OwnerId) -> (u8, (usize, usize)) {
        (self.worst_cell(id).map_or(0, Cell::rank), self.harm(id))
    }
}

/// A rollout concerns another workload only if it makes things worse for that one.
fn is_concerned(event: &ResolvedEvent, id: OwnerId, effect: Effect, at_rest: Effect) -> bool {
    match event {
        ResolvedEvent::Rollout(target) if *target != id => {
            !effect.is_harmless() && effect.severity() > at_rest.severity()
        }
        _ => true,
    }
}

impl Cell {
    /// Staying down is the worst, then a failure, one that depends, and an outage that ends.
    fn rank(&self) -> u8 {
        match self.effects.all {
            Effect { outcome, is_outage, .. } if outcome.passes() => is_outage.into(),
            Effect { outcome: Outcome::Depends, is_outage, .. } => 2 + u8::from(is_outage),
            Effect { is_outage, .. } => 4 + u8::from(is_outage),
        }
    }

    pub(super) fn steps(&self) -> Vec<Step> {
        self.story.as_ref().map(|story| story.steps.clone()).unwrap_or_default()
    }
}

impl Story {
    /// The first detail of the first step that is stuck.
    fn cause(&self) -> Option<Line> {
        let step = self.steps.iter().find(|step| step.stuck)?;
        let at = step.detail_fields.iter().position(Option::is_some);
        Some(match at {
            Some(at) => {
                Line { text: step.details[at].clone(), field: step.detail_fields[at].clone() }
            }
            None => Line { text: step.message.clone(), field: None },
        })
    }
}
