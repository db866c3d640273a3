//! A pod's life, from its creation until it is gone.

use super::{Entry, Pod, PodId, Stage, Task, World};
use crate::behavior::scheduler::NodeId;
use crate::simulate::cast::{OwnerId, Revision};

impl<'a> World<'_, 'a> {
    pub(super) fn create(
        &mut self,
        owner: OwnerId,
        revision: usize,
        ordinal: Option<u32>,
        only: Option<NodeId>,
    ) {
        let set = &mut self.sets[owner];
        set.created += 1;
        let Revision { shape, home, .. } = set.revisions[revision];
        let (number, only) = (ordinal.unwrap_or(set.created), only.or(home));
        let stage = Stage::Queued;
        let pod =
            self.add(Pod { owner, revision, shape, number, node: None, only, stage, source: None });
        self.plan(Task::Schedule(pod));
    }

    pub(super) fn add(&mut self, pod: Pod<'a>) -> PodId {
        self.cast.shapes[pod.shape].budgets.iter().for_each(|budget| self.guarded[*budget].0 += 1);
        self.sets[pod.owner].pods.push(self.pods.len());
        self.pods.push(pod);
        self.pods.len() - 1
    }

    pub(super) fn start(&mut self, pod: PodId) {
        let Pod { owner, revision, stage, node, .. } = self.pods[pod];
        if stage == Stage::Starting && node.is_some_and(|node| !self.snapshot.nodes[node].down) {
            let crashes = self.sets[owner].revisions[revision].crashes;
            self.set_stage(pod, if crashes { Stage::Unready } else { Stage::Ready });
        }
    }

    /// As a controller does, with no regard for budgets.
    pub(crate) fn delete(&mut self, pod: PodId) {
        if self.pods[pod].is_active() {
            self.log.push(Entry::Deleted(pod));
            self.terminate(pod);
        }
    }

    pub(super) fn terminate(&mut self, pod: PodId) {
        self.set_stage(pod, Stage::Terminating);
        let Pod { shape, node: Some(node), .. } = self.pods[pod] else { return self.remove(pod) };
        self.snapshot.terminate_pod(&self.cast.scheduler, shape, node);
        self.made_room();
        self.plan(Task::Remove(pod));
    }

    pub(super) fn remove(&mut self, pod: PodId) {
        let Pod { owner, shape, node, stage: Stage::Terminating, .. } = self.pods[pod] else {
            return;
        };
        self.set_stage(pod, Stage::Gone);
        self.cast.shapes[shape].budgets.iter().for_each(|budget| self.guarded[*budget].0 -= 1);
        self.sets[owner].pods.retain(|other| *other != pod);
        if let Some(node) = node {
            self.on_node[node].retain(|other| *other != pod);
            self.snapshot.remove_terminating_pod(&self.cast.scheduler, shape, node);
            self.made_room();
        }
    }

    pub(crate) fn set_stage(&mut self, pod: PodId, stage: Stage) {
        let Pod { owner, shape, stage: before, .. } = self.pods[pod];
        self.pods[pod].stage = stage;
        for budget in &self.cast.shapes[shape].budgets {
            let healthy = &mut self.guarded[*budget].1;
            *healthy =
                *healthy + u32::from(stage == Stage::Ready) - u32::from(before == Stage::Ready);
        }
        if stage != Stage::Starting {
            self.wake(owner);
        }
    }
}
