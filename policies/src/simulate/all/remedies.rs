//! Looks for each workload's smallest change. Playing every event again for each change would take
//! too long, so each round tries one more change for every workload at once.

use std::collections::VecDeque;

use super::Line;
use super::plan::Plan;
use super::results::Results;
use crate::Context;
use crate::simulate::remedy::Change;
use crate::simulate::scenario::{OwnerId, Scenario};
use crate::simulate::{Progress, Request};

/// The effort that all the rounds may take together.
const EFFORT_FOR_SEARCH: usize = 32_000_000;
const FEWEST_ROUNDS: usize = 2;
const MOST_ROUNDS: usize = 16;

pub(super) struct Remedy {
    pub(super) changes: Vec<Line>,
    pub(super) unmended: usize,
}

/// The search for one workload.
struct Search {
    /// The changes that have helped.
    made: Vec<Change>,
    untried: VecDeque<Change>,
    /// With those changes, as [`Results::harm`] counts it.
    harm: (usize, usize),
}

/// One for each owner.
pub(super) fn find(
    context: Context<'_>,
    request: &Request,
    (plan, first): (&Plan, &Results),
    progress: &mut dyn FnMut(Progress),
) -> Vec<Remedy> {
    let owners = 0..first.cells.len();
    let mut searches: Vec<_> =
        owners.clone().map(|id| Search::new(first, id, Vec::new())).collect();
    let rounds = EFFORT_FOR_SEARCH / (plan.effort * plan.seeds.end as usize);
    let rounds = rounds.clamp(FEWEST_ROUNDS, MOST_ROUNDS) as u64;
    let mut round = 0;
    let mut play_with = |changes: Vec<&Change>| {
        let start = round.min(rounds);
        round += 1;
        replay(context, request, plan, &changes, &mut |done, total| {
            let (done, total) = (start * total + done, (rounds + 1) * total);
            progress(Progress { done, total, is_seeking_remedy: true });
        })
    };
    // The results of the last round, if it was played with just the changes that were kept.
    let mut verified = None;
    for _ in 0..rounds {
        let trials: Vec<_> = searches.iter_mut().map(|it| it.untried.pop_front()).collect();
        if trials.iter().all(Option::is_none) {
            break;
        }
        let made = searches.iter().flat_map(|search| &search.made);
        let Some(results) = play_with(made.chain(trials.iter().flatten()).collect()) else { break };
        let mut are_all_kept = true;
        for (id, trial) in trials.into_iter().enumerate() {
            let Some(change) = trial else { continue };
            if is_better(results.harm(id), searches[id].harm) {
                let made = [std::mem::take(&mut searches[id].made), vec![change]].concat();
                searches[id] = Search::new(&results, id, made);
            } else {
                are_all_kept = false;
            }
        }
        verified = are_all_kept.then_some(results);
    }
    // A change may have helped only beside another workload's, which was not kept.
    while searches.iter().any(|search| !search.made.is_empty()) {
        let made = || searches.iter().flat_map(|search| &search.made).collect();
        let Some(results) = verified.take().or_else(|| play_with(made())) else { break };
        let mut is_final = true;
        for (id, search) in searches.iter_mut().enumerate() {
            if !search.made.is_empty() && !is_better(results.harm(id), first.harm(id)) {
                search.made.clear();
                is_final = false;
            }
        }
        if is_final {
            return searches
                .into_iter()
                .enumerate()
                .map(|(id, it)| it.remedy(&results, id))
                .collect();
        }
    }
    owners.map(|id| Remedy { changes: Vec::new(), unmended: first.harmful_events(id) }).collect()
}

/// Fewer failures or fewer outages, and more of neither.
fn is_better(harm: (usize, usize), than: (usize, usize)) -> bool {
    harm != than && harm.0 <= than.0 && harm.1 <= than.1
}

fn replay(
    context: Context<'_>,
    request: &Request,
    first: &Plan,
    changes: &[&Change],
    progress: &mut dyn FnMut(u64, u64),
) -> Option<Results> {
    let (mut index, mut request) = (context.index.clone(), request.clone());
    for (at, change) in changes.iter().enumerate() {
        // Two workloads may ask for the same change to a budget or to the nodes.
        if !changes[..at].contains(change) {
            change.apply(&mut index, &mut request);
        }
    }
    let scenario = Scenario::new(Context { index: &index, ..context }, &request).ok()?;
    let plan = Plan { seeds: first.seeds.clone(), ..Plan::new(&scenario) };
    Some(Results::play(&scenario, &plan, progress)).filter(|it| it.cells.len() == first.owners)
}

impl Search {
    fn new(results: &Results, id: OwnerId, made: Vec<Change>) -> Self {
        let worst = results.worst_cell(id).into_iter().chain(results.cells[id].values());
        let mut untried = VecDeque::new();
        for change in worst.filter_map(|cell| cell.story.as_ref()).flat_map(|it| &it.candidates) {
            if !made.contains(change) && !untried.contains(change) {
                untried.push_back(change.clone());
            }
        }
        Self { made, untried, harm: results.harm(id) }
    }

    fn remedy(self, results: &Results, id: OwnerId) -> Remedy {
        let statements = self.made.into_iter().map(|change| change.statement);
        let changes = statements.map(|it| Line { text: it.text, field: it.field }).collect();
        Remedy { changes, unmended: results.harmful_events(id) }
    }
}
