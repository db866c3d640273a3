//! Plays an event over nodes and workloads, as the scheduler and the controllers would.
//!
//! Kubernetes breaks ties at random and its controllers race, so an event is played many times
//! with fixed seeds. The answer is definite only when every run ends the same way.

mod assumptions;
mod cast;
mod events;
mod narrate;
mod picture;
mod remedy;
mod report;
mod request;
mod scale_down;
mod standing;
mod trials;
mod world;

use std::sync::Arc;

use self::cast::Cast;
pub use self::report::{
    NodeStatus, NodeVerdict, NodeView, Outcome, Picture, PodStatus, PodView, Remedy, Report, Step,
    Tried,
};
pub use self::request::{Error, Event, Grid, Progress, Request};
pub(crate) use self::standing::Standing;
use self::trials::Trials;
use crate::{Context, Index, Kind, Object};

/// Plays the request's event over the context's objects, which are applied in the order in which
/// they were indexed. `progress` is called after each run, and after each node of an upgrade.
pub fn simulate(
    context: Context<'_>,
    request: &Request,
    progress: &mut dyn FnMut(Progress),
) -> Result<Report, Error> {
    let index = one_of_each(context, request)?;
    let context_of_one = Context { index: &index, ..context };
    let cast = Cast::new(context_of_one, request)?;
    let trials = Trials::run(&cast, progress);
    let shown = trials.shown();
    Ok(Report {
        outcome: trials.outcome(),
        pending: shown.pending,
        tried: trials.tried(),
        steps: narrate::steps(shown),
        nodes: shown.verdicts.iter().map(NodeVerdict::from).collect(),
        remedy: remedy::find(context_of_one, request, &trials, progress),
        before: picture::draw(&shown.before),
        after: picture::draw(&shown.after),
        assumptions: assumptions::list(&cast, context.index, shown),
    })
}

/// Objects with one identity are alternatives, of which a cluster can hold only one.
fn one_of_each(context: Context<'_>, request: &Request) -> Result<Index, Error> {
    let all = context.index;
    let is_first = |object: &&Arc<Object>| {
        object.unnamed || all.get(object.id()).is_some_and(|first| Arc::ptr_eq(first, object))
    };
    let is_kept = |object: &&Arc<Object>| request.grid.is_none() || object.kind != Kind::Node;
    let mut index: Index = all.objects().filter(is_first).filter(is_kept).cloned().collect();
    if let Some(grid) = &request.grid {
        grid.nodes(context.config)?.into_iter().for_each(|node| index.insert(Arc::new(node)));
    }
    Ok(index)
}
