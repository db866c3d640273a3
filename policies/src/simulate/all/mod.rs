//! `simulate all`: every zone's loss, every drain, every rollout and an upgrade, by workload.

mod plan;
mod remedies;
mod results;

use self::plan::Plan;
use self::results::{Cell, Results};
use super::field_ref::FieldRef;
use super::report::{EventResult, Tried, WorkloadReport};
use super::scenario::Scenario;
use super::{
    Error, Event, Outcome, Progress, Request, Step, assumptions, cluster_objects, made_up_nodes,
};
use crate::Context;

#[derive(Clone, Debug)]
pub struct AllReport {
    /// That of the first event that fails, a definite one before one that depends.
    pub outcome: Outcome,
    pub events: Vec<EventReport>,
    /// The worst first.
    pub workloads: Vec<Row>,
    pub advice: Option<String>,
    pub assumptions: Vec<String>,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct EventReport {
    pub event: &'static str,
    pub target: Option<String>,
    /// Further nodes that differ from a drain's target only in name. Each is drained, and the worst
    /// result counts.
    pub alike: Vec<String>,
    pub outcome: Outcome,
    pub pending: usize,
    pub missing: usize,
    pub tried: Vec<Tried>,
}

#[derive(Clone, Debug)]
pub struct Row {
    /// Another workload's rollout is among its events only if that harms it.
    pub workload: WorkloadReport,
    /// For each of those events, what became of its pods in the worst run. It is empty if no harm
    /// was done.
    pub stories: Vec<Vec<Step>>,
    /// Why its worst event fails.
    pub cause: Option<Line>,
    pub changes: Vec<Line>,
    /// How many of its events still do harm with every row's changes made.
    pub unmended: usize,
}

/// A sentence, and the field that it is about.
#[derive(Clone, Debug)]
pub struct Line {
    pub text: String,
    pub field: Option<FieldRef>,
}

/// The request's event is ignored, unless it is an upgrade, whose surge is used.
pub fn simulate_all(
    context: Context<'_>,
    request: &Request,
    progress: &mut dyn FnMut(Progress),
) -> Result<AllReport, Error> {
    let mut request = Request { is_for_all_events: true, ..request.clone() };
    if !matches!(request.event, Event::Upgrade { .. }) {
        request.event = Event::Upgrade { surge: 0 };
    }
    let index = cluster_objects(context, &request)?;
    let cluster_context = Context { index: &index, ..context };
    let scenario = Scenario::new(cluster_context, &request)?;
    let plan = Plan::new(&scenario);
    let results = Results::play(&scenario, &plan, &mut |done, total| {
        progress(Progress { done, total, is_seeking_remedy: false });
    });
    let remedies = remedies::find(cluster_context, &request, (&plan, &results), progress);

    let events = plan.columns.iter().zip(&results.tallies).map(|(column, tally)| EventReport {
        event: column.name,
        target: column.targets.first().cloned(),
        alike: column.targets.iter().skip(1).cloned().collect(),
        outcome: tally.outcome(),
        pending: tally.shown().pending,
        missing: tally.shown().missing,
        tried: tally.tried(),
    });
    let events: Vec<_> = events.collect();
    let failures = events.iter().map(|it| it.outcome).filter(|it| !it.passes());
    let outcome = failures.min_by_key(|it| *it == Outcome::Depends).unwrap_or(Outcome::Completes);

    let mut rows = Vec::new();
    for (id, (cells, remedy)) in results.cells.iter().zip(remedies).enumerate() {
        let result = |(column, cell): (&usize, &Cell)| {
            EventResult::new(
                events[*column].event,
                events[*column].target.clone(),
                cell.effects.all,
            )
        };
        let workload = WorkloadReport {
            object: scenario.owners[id].id.clone(),
            replicas: results.replicas[id],
            events: cells.iter().map(result).collect(),
        };

        let row = Row {
            workload,
            stories: cells.values().map(Cell::steps).collect(),
            cause: results.cause(id),
            changes: remedy.changes,
            unmended: remedy.unmended,
        };
        rows.push((results.rank(id), row));
    }
    rows.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    let advice = made_up_nodes::advice(&scenario);
    let mut assumptions = assumptions::list_for_all(&scenario, context.index);
    assumptions.splice(0..0, advice.clone());
    let workloads = rows.into_iter().map(|(_, row)| row).collect();
    Ok(AllReport { outcome, events, workloads, advice, assumptions })
}
