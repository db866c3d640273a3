//! The scheduler's queue.

use super::{Entry, Pod, PodId, Stage, Task, World};
use crate::behavior::scheduler::{FitError, NodeId};

impl World<'_, '_> {
    pub(super) fn schedule(&mut self, pod: PodId) {
        let Pod { shape, only, stage: Stage::Queued, .. } = self.pods[pod] else {
            // It was deleted on its way through the queue, perhaps as the delegate of others.
            return self.made_room();
        };
        let Some(node) = self.choose(pod) else {
            return self.waiting.entry((shape, only)).or_default().push(pod);
        };
        self.place(pod, node);
        self.set_stage(pod, Stage::Starting);
        self.log.push(Entry::Scheduled(pod));
        self.plan(Task::Start(pod));
        if !self.waiting.is_empty() {
            self.requeue_one((shape, only));
            self.plan(Task::Retry);
        }
    }

    pub(crate) fn choose(&mut self, pod: PodId) -> Option<NodeId> {
        let Pod { owner, revision, shape, only, .. } = self.pods[pod];
        let scheduler = &self.cast.scheduler;
        match only {
            // A `nodeName` in the template goes past the scheduler.
            Some(node) if self.sets[owner].revisions[revision].home == only => {
                (!self.snapshot.nodes[node].absent).then_some(node)
            }
            Some(node) => scheduler.fits(&self.snapshot, shape, node).then_some(node),
            None => scheduler.schedule_pod(&mut self.snapshot, shape, &mut self.rng),
        }
    }

    pub(super) fn place(&mut self, pod: PodId, node: NodeId) {
        self.pods[pod].node = Some(node);
        self.on_node[node].push(pod);
        self.snapshot.add_pod(&self.cast.scheduler, self.pods[pod].shape, node);
    }

    pub(super) fn made_room(&mut self) {
        self.has_new_room = true;
        self.plan(Task::Retry);
    }

    /// Tries one pod of each kind. If it is placed, the next follows.
    pub(super) fn retry(&mut self) {
        let has_new_room = std::mem::take(&mut self.has_new_room);
        let may_fit = |shape| has_new_room || self.cast.scheduler.depends_on_other_pods(shape);
        let kinds: Vec<_> =
            self.waiting.keys().copied().filter(|(shape, _)| may_fit(*shape)).collect();
        kinds.into_iter().for_each(|kind| self.requeue_one(kind));
    }

    fn requeue_one(&mut self, kind: (usize, Option<NodeId>)) {
        let Some(pods) = self.waiting.get_mut(&kind) else { return };
        let next =
            std::iter::from_fn(|| pods.pop()).find(|pod| self.pods[*pod].stage == Stage::Queued);
        if pods.is_empty() {
            self.waiting.remove(&kind);
        }
        next.into_iter().for_each(|pod| self.plan(Task::Schedule(pod)));
    }

    pub(crate) fn fit_error(&self, pod: PodId) -> FitError {
        self.cast.scheduler.fit_error(&self.snapshot, self.pods[pod].shape, self.pods[pod].only)
    }
}
