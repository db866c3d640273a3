//! What the scheduler and the autoscaler make of a live cluster now, with no event played over it.

use super::cluster::Cluster;
use super::scale_down::{self, Verdict};
use super::scenario::{PodState, Scenario};
use super::{Error, Event, Request};
use crate::pointer::PointerBuf;
use crate::{Context, Object};

pub(crate) struct LiveCluster<'a>(Scenario<'a>);

/// A Pod that fits on no node.
pub(crate) struct UnschedulablePod<'a> {
    pub(crate) pod: &'a Object,
    /// Its Deployment or other owner. A pod with no owner in the input has itself here.
    pub(crate) owner: &'a Object,
    /// The scheduler's `FailedScheduling` message.
    pub(crate) message: String,
    /// JSON Pointers into the owner, each with its arithmetic. The most specific comes first.
    pub(crate) causes: Vec<(PointerBuf, String)>,
}

impl<'a> LiveCluster<'a> {
    pub(crate) fn new(context: Context<'a>) -> Result<Self, Error> {
        Scenario::new(context, &Request::new(Event::Apply)).map(Self)
    }

    fn cluster(&self) -> Cluster<'_, 'a> {
        let mut cluster = Cluster::new(&self.0, 0);
        for owner in 0..self.0.owners.len() {
            cluster.create_new_pod(owner);
        }
        cluster
    }

    pub(crate) fn unschedulable_pods(&self) -> Vec<UnschedulablePod<'a>> {
        let mut cluster = self.cluster();
        let pending = (0..cluster.pods.len()).filter_map(|id| {
            let pod = cluster.pods[id];
            let placement = &self.0.pod_specs[pod.info].pod.placement;
            let is_unplaced = pod.state == PodState::Unscheduled && placement.node_name.is_empty();
            if !is_unplaced || cluster.hold(id).is_some() || cluster.select_node(id).is_some() {
                return None;
            }
            let (owner, fit_error) = (&self.0.owners[pod.owner], cluster.fit_error(id));
            let causes = fit_error.causes.iter();
            Some(UnschedulablePod {
                pod: pod.source?,
                owner: if owner.has_template() { owner.workload.object } else { pod.source? },
                message: fit_error.to_string(),
                causes: causes
                    .map(|it| (owner.workload.pod_spec_pointer(&it.field), it.arithmetic.clone()))
                    .collect(),
            })
        });
        pending.collect()
    }

    pub(crate) fn scale_down(&self) -> Vec<Verdict<'a>> {
        scale_down::judge(&self.cluster())
    }
}
