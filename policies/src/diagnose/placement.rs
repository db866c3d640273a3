//! The simulator's account of the pods where they stand.

use std::collections::BTreeMap;

use super::Culprit;
use crate::simulate::{Error, Standing};
use crate::{Context, ObjectId, Severity};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Placement {
    /// By pod, for those that fit no node: the field most to blame, with the arithmetic as evidence.
    pub unplaced: BTreeMap<ObjectId, Culprit>,
    /// Underused nodes that the cluster autoscaler could not remove. `help` is left to the caller.
    pub held_nodes: Vec<Culprit>,
}

pub fn placement(context: Context<'_>) -> Result<Placement, Error> {
    let standing = Standing::new(context)?;
    let unplaced = standing.pending().into_iter().map(|pending| {
        let (pointers, evidence): (Vec<_>, _) = pending.causes.into_iter().unzip();
        let pointer = pointers.into_iter().next().unwrap_or_default();
        let culprit = Culprit::new("scheduling-failed", pending.owner.id(), pointer);
        (pending.pod.id().clone(), Culprit { message: pending.message, evidence, ..culprit })
    });
    let held_nodes =
        standing.scale_down().into_iter().filter(|verdict| verdict.underused).filter_map(
            |verdict| {
                let cause = verdict.reason?.id();
                let culprit = match &verdict.holder {
                    Some(holder) => Culprit::new(cause, holder.source.id(), &holder.pointer),
                    None => Culprit::new(cause, verdict.node.id(), ""),
                };
                let node = verdict.node.id().name();
                Some(Culprit {
                    severity: Severity::Note,
                    message: format!(
                        "node {node} is {:.0}% requested but cannot be scaled down",
                        verdict.utilization * 100.0
                    ),
                    evidence: vec![verdict.message],
                    ..culprit
                })
            },
        );
    Ok(Placement { unplaced: unplaced.collect(), held_nodes: held_nodes.collect() })
}
