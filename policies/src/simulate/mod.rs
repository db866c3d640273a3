//! Plays an event over nodes and workloads, as the scheduler and the controllers would.
//!
//! Kubernetes breaks ties at random and its controllers race, so an event is played many times
//! with fixed seeds. The answer is definite only when every run ends the same way.
//
// `scenario/` reads the input once. Each run in `runs` then builds a `cluster/` from it and plays
// the event in `events`. `remedy/` changes the input and plays again. `steps`, `state` and
// `assumptions` turn one run into the report. `all/` plays many events from one starting point.

pub(crate) mod all;
mod assumptions;
mod availability;
mod cluster;
mod events;
pub(crate) mod field_ref;
mod live;
mod made_up_nodes;
mod remedy;
pub(crate) mod report;
pub(crate) mod request;
mod runs;
mod scale_down;
mod scenario;
mod state;
mod steps;
mod stuck_pods;

use std::sync::Arc;

pub(crate) use self::live::LiveCluster;
/// The name that [`ClusterState`] was first released under.
#[doc(hidden)]
pub use self::report::ClusterState as Picture;
pub use self::report::{
    ClusterState, NodeStatus, NodeVerdict, NodeView, Outcome, PodStatus, PodView, Remedy, Report,
    Step, Tried,
};
pub use self::request::{Error, Event, Grid, Progress, Request};
use self::runs::Runs;
use self::scenario::Scenario;
use crate::{Context, Index, Kind, Object};

/// Plays the request's event over the context's objects, which are applied in the order in which
/// they were indexed. `progress` is called after each run, and after each node of an upgrade.
pub fn simulate(
    context: Context<'_>,
    request: &Request,
    progress: &mut dyn FnMut(Progress),
) -> Result<Report, Error> {
    let index = cluster_objects(context, request)?;
    let cluster_context = Context { index: &index, ..context };
    let scenario = Scenario::new(cluster_context, request)?;
    let runs = Runs::play(&scenario, progress);
    let shown = runs.shown();
    let advice = made_up_nodes::advice(&scenario);
    let mut assumptions = assumptions::list(&scenario, context.index, shown);
    assumptions.splice(0..0, advice.clone());
    Ok(Report {
        outcome: runs.tally.outcome(),
        pending: shown.pending,
        missing: shown.missing,
        tried: runs.tally.tried(),
        workloads: runs.workloads(&request.event),
        advice,
        steps: steps::list(shown),
        nodes: shown.verdicts.iter().map(NodeVerdict::from).collect(),
        remedy: remedy::find(cluster_context, request, &runs, progress),
        before: state::of(&shown.before),
        after: state::of(&shown.after),
        assumptions,
    })
}

/// The objects that the simulated cluster holds. An object may be given several times, as by two
/// overlays, and then the first is used. Made-up nodes take the place of those in the input.
fn cluster_objects(context: Context<'_>, request: &Request) -> Result<Index, Error> {
    let all = context.index;
    let is_first = |object: &&Arc<Object>| {
        object.unnamed || all.get(object.id()).is_some_and(|first| Arc::ptr_eq(first, object))
    };
    let is_kept = |object: &&Arc<Object>| request.grid.is_none() || object.kind != Kind::Node;
    let mut index: Index = all.objects().filter(is_first).filter(is_kept).cloned().collect();
    if let Some(grid) = &request.grid {
        for node in grid.nodes(request, context.config)? {
            index.insert(Arc::new(node));
        }
    }
    Ok(index)
}
