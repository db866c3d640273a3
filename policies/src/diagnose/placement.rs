//! Asks the simulator why live pods are Pending, and why underused nodes are not removed.

use std::collections::BTreeMap;

use super::Culprit;
use crate::simulate::{Error, LiveCluster};
use crate::{Context, ObjectId, Severity};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Placement {
    /// For each pod that fits on no node, the field most to blame, with the arithmetic as evidence.
    pub unplaced: BTreeMap<ObjectId, Culprit>,
    /// Underused nodes that the cluster autoscaler could not remove. `help` is left to the caller.
    pub held_nodes: Vec<Culprit>,
}

pub fn placement(context: Context<'_>) -> Result<Placement, Error> {
    let cluster = LiveCluster::new(context)?;
    let mut placement = Placement::default();
    for pod in cluster.unschedulable_pods() {
        let (pointers, evidence): (Vec<_>, _) = pod.causes.into_iter().unzip();
        let pointer = pointers.into_iter().next().unwrap_or_default();
        let culprit = Culprit::new("scheduling-failed", pod.owner.id(), pointer.as_str());
        let culprit = Culprit { message: pod.message, evidence, ..culprit };
        placement.unplaced.insert(pod.pod.id().clone(), culprit);
    }
    for verdict in cluster.scale_down() {
        let (true, Some(reason)) = (verdict.underused, verdict.reason) else { continue };
        let culprit = match &verdict.blocking_pod {
            Some(pod) => Culprit::new(reason.id(), pod.source.id(), pod.pointer.as_str()),
            None => Culprit::new(reason.id(), verdict.node.id(), ""),
        };
        let (node, percent) = (verdict.node.id().name(), verdict.utilization * 100.0);
        placement.held_nodes.push(Culprit {
            severity: Severity::Note,
            message: format!("node {node} is {percent:.0}% requested but cannot be scaled down"),
            evidence: vec![verdict.message],
            ..culprit
        });
    }
    Ok(placement)
}
