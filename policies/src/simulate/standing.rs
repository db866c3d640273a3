//! A live cluster as it stands, with no event played over it.

use super::cast::Cast;
use super::scale_down::{self, Verdict};
use super::world::{Stage, World};
use super::{Error, Event, Request};
use crate::{Context, Object};

pub(crate) struct Standing<'a>(Cast<'a>);

/// A Pod that fits on no node.
pub(crate) struct Pending<'a> {
    pub(crate) pod: &'a Object,
    /// Its Deployment or other owner, or itself.
    pub(crate) owner: &'a Object,
    /// The scheduler's words.
    pub(crate) message: String,
    /// JSON Pointers into the owner, each with its arithmetic. The most specific comes first.
    pub(crate) causes: Vec<(String, String)>,
}

impl<'a> Standing<'a> {
    pub(crate) fn new(context: Context<'a>) -> Result<Self, Error> {
        Cast::new(context, &Request::new(Event::Apply)).map(Self)
    }

    pub(crate) fn pending(&self) -> Vec<Pending<'a>> {
        let mut world = World::new(&self.0, 0);
        let pending = (0..world.pods.len()).filter_map(|id| {
            let pod = world.pods[id];
            let placement = &self.0.shapes[pod.shape].pod.placement;
            let is_unplaced = pod.stage == Stage::Queued && placement.node_name.is_empty();
            if !is_unplaced || placement.is_gated || world.choose(id).is_some() {
                return None;
            }
            let (owner, fit_error) = (&self.0.owners[pod.owner], world.fit_error(id));
            let causes = fit_error.causes.iter();
            Some(Pending {
                pod: pod.source?,
                owner: if owner.has_template() { owner.workload.object } else { pod.source? },
                message: fit_error.to_string(),
                causes: causes
                    .map(|it| (owner.workload.pod_field(&it.field), it.arithmetic.clone()))
                    .collect(),
            })
        });
        pending.collect()
    }

    pub(crate) fn scale_down(&self) -> Vec<Verdict<'a>> {
        scale_down::judge(&World::new(&self.0, 0))
    }
}
