//! The Deployment and ReplicaSet controllers.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::{Pod, World};
use crate::behavior::rollout::{Bounds, bounds};
use crate::model::{Strategy, Update};
use crate::simulate::cast::OwnerId;

impl World<'_, '_> {
    /// Resizes the revisions by one step. Their ReplicaSets follow in their own time.
    pub(super) fn sync_deployment(&mut self, owner: OwnerId) {
        let before: Vec<_> = self.sets[owner].revisions.iter().map(|it| it.wanted).collect();
        let mut wanted = before.clone();
        let (latest, replicas) = (self.latest(owner), self.cast.owners[owner].replicas);
        let only_latest =
            self.sets[owner].pods.iter().all(|pod| self.pods[*pod].revision == latest);
        let is_recreate = self.cast.owners[owner].workload.update.strategy == Strategy::Recreate;
        if latest == 0 || is_recreate || !self.cast.owners[owner].rolls() {
            wanted[..latest].fill(0);
            if only_latest {
                wanted[latest] = replicas;
            }
        } else {
            roll(&mut wanted, &self.available(owner), replicas, self.bounds(owner));
        }
        if wanted != before {
            self.sets[owner]
                .revisions
                .iter_mut()
                .zip(wanted)
                .for_each(|(it, wanted)| it.wanted = wanted);
            self.wake(owner);
        }
    }

    /// A placeholder in the strategy is taken as the default.
    pub(crate) fn bounds(&self, owner: OwnerId) -> Bounds {
        let owner = &self.cast.owners[owner];
        let known = bounds(&owner.workload.update, owner.replicas);
        known
            .or_else(|| bounds(&Update::default(), owner.replicas))
            .unwrap_or(Bounds { surge: 1, unavailable: 0 })
    }

    fn available(&self, owner: OwnerId) -> Vec<u32> {
        let set = &self.sets[owner];
        let mut ready = vec![0; set.revisions.len()];
        for pod in set.pods.iter().map(|pod| &self.pods[*pod]).filter(|pod| pod.is_ready()) {
            ready[pod.revision] += 1;
        }
        ready
            .into_iter()
            .zip(&set.revisions)
            .map(|(ready, revision)| revision.wanted.min(ready))
            .collect()
    }

    /// Brings one revision to its size. The least ready go first, then those on crowded nodes.
    pub(super) fn scale(&mut self, owner: OwnerId, revision: usize) {
        let wanted = self.sets[owner].revisions[revision].wanted as usize;
        let mut pods = self.pods_of(owner, |pod| pod.revision == revision && pod.is_active());
        (pods.len()..wanted).for_each(|_| self.create(owner, revision, None, None));
        if pods.len() <= wanted {
            return;
        }
        let mut crowd = HashMap::<_, usize>::default();
        for pod in self.pods_of(owner, Pod::is_active) {
            *crowd.entry(self.pods[pod].node).or_default() += 1;
        }
        self.rng.shuffle(&mut pods);
        pods.sort_by_cached_key(|pod| {
            (self.pods[*pod].stage, Reverse(crowd[&self.pods[*pod].node]))
        });
        pods[..pods.len() - wanted].iter().for_each(|pod| self.delete(*pod));
    }
}

/// One step of a rolling update: the newest revision grows if it may, or else the old ones shrink.
fn roll(wanted: &mut [u32], available: &[u32], replicas: u32, bounds: Bounds) {
    let total: u32 = wanted.iter().sum();
    let Some((new, old)) = wanted.split_last_mut() else { return };
    let room = replicas.saturating_add(bounds.surge).saturating_sub(total);
    let grown = new.saturating_add(room).min(replicas);
    if grown != *new {
        *new = grown;
        return;
    }
    let must_stay = replicas - bounds.unavailable;
    let mut may_go = total.saturating_sub(must_stay + (*new - available[old.len()]));
    if may_go == 0 {
        return;
    }
    for (wanted, available) in old.iter_mut().zip(available) {
        let unhealthy = (*wanted - available).min(may_go);
        *wanted -= unhealthy;
        may_go -= unhealthy;
    }
    let mut surplus = available.iter().sum::<u32>().saturating_sub(must_stay);
    for wanted in old {
        let going = surplus.min(*wanted);
        *wanted -= going;
        surplus -= going;
    }
}

#[cfg(test)]
mod tests {
    use super::{Bounds, roll};

    fn step(mut wanted: [u32; 2], available: [u32; 2]) -> [u32; 2] {
        roll(&mut wanted, &available, 10, Bounds { surge: 3, unavailable: 2 });
        wanted
    }

    #[test]
    fn surges_first_and_then_gives_up_what_may_be_unavailable() {
        assert_eq!(step([10, 0], [10, 0]), [10, 3]);
        assert_eq!(step([10, 3], [10, 0]), [8, 3]);
        assert_eq!(step([8, 3], [8, 0]), [8, 5]);
        assert_eq!(step([8, 5], [8, 1]), [7, 5]);
    }

    #[test]
    fn new_pods_that_never_start_hold_even_the_unhealthy_old_ones() {
        assert_eq!(step([8, 5], [7, 0]), [8, 5]);
        assert_eq!(step([10, 3], [0, 0]), [8, 3]);
    }
}
