//! The Deployment and ReplicaSet controllers.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::{Cluster, SimulatedPod};
use crate::behavior::rollout::{Bounds, bounds};
use crate::model::{Strategy, Update};
use crate::simulate::scenario::OwnerId;

impl Cluster<'_, '_> {
    /// Moves each ReplicaSet's `replicas` one step towards the latest revision. The pods themselves
    /// are created and deleted later, by [`Self::scale`].
    pub(super) fn sync_deployment(&mut self, owner: OwnerId) {
        let before: Vec<_> =
            self.owner_states[owner].revisions.iter().map(|it| it.wanted).collect();
        let mut wanted = before.clone();
        let (latest, replicas) =
            (self.latest_revision(owner), self.scenario.owners[owner].replicas);
        let only_latest =
            self.owner_states[owner].pods.iter().all(|pod| self.pods[*pod].revision == latest);
        let is_recreate =
            self.scenario.owners[owner].workload.update.strategy == Strategy::Recreate;
        if self.scenario.owners[owner].starts_paused() {
            return;
        }
        if self.scenario.owners[owner].workload.update.paused {
            // A paused Deployment still scales, but moves no pod to another revision.
            let mut in_use = wanted.iter_mut().filter(|it| **it > 0);
            if let (Some(only), None) = (in_use.next(), in_use.next()) {
                *only = replicas;
            }
        } else if latest == 0 || is_recreate || !self.scenario.owners[owner].can_roll_out() {
            // With no rolling update, the new pods are created only once all the old ones are gone.
            wanted[..latest].fill(0);
            if only_latest {
                wanted[latest] = replicas;
            }
        } else {
            roll(&mut wanted, &self.available(owner), replicas, self.bounds(owner));
        }
        if wanted != before {
            for (revision, wanted) in self.owner_states[owner].revisions.iter_mut().zip(wanted) {
                revision.wanted = wanted;
            }
            self.enqueue_sync(owner);
        }
    }

    /// `maxSurge` and `maxUnavailable` as numbers of pods. A placeholder is taken as the default.
    pub(crate) fn bounds(&self, owner: OwnerId) -> Bounds {
        let owner = &self.scenario.owners[owner];
        let known = bounds(&owner.workload.update, owner.replicas);
        known
            .or_else(|| bounds(&Update::default(), owner.replicas))
            .unwrap_or(Bounds { surge: 1, unavailable: 0 })
    }

    /// How many pods of each revision are ready, not counting those that are due to be deleted.
    fn available(&self, owner: OwnerId) -> Vec<u32> {
        let owner_state = &self.owner_states[owner];
        let mut ready = vec![0; owner_state.revisions.len()];
        for pod in owner_state.pods.iter().map(|pod| &self.pods[*pod]).filter(|pod| pod.is_ready())
        {
            ready[pod.revision] += 1;
        }
        ready
            .into_iter()
            .zip(&owner_state.revisions)
            .map(|(ready, revision)| revision.wanted.min(ready))
            .collect()
    }

    /// Creates or deletes pods until one revision has as many as it wants. Like the ReplicaSet
    /// controller, it deletes the least ready first, and then those that share a node with the most
    /// pods of the same owner.
    pub(super) fn scale(&mut self, owner: OwnerId, revision: usize) {
        let wanted = self.owner_states[owner].revisions[revision].wanted as usize;
        let mut pods = self.pods_of(owner, |pod| pod.revision == revision && pod.is_active());
        for _ in pods.len()..wanted {
            if !self.create(owner, revision, None, None) {
                break;
            }
        }
        if pods.len() <= wanted {
            return;
        }
        let mut pods_per_node = HashMap::<_, usize>::default();
        for pod in self.pods_of(owner, SimulatedPod::is_active) {
            *pods_per_node.entry(self.pods[pod].node).or_default() += 1;
        }
        self.rng.shuffle(&mut pods);
        pods.sort_by_cached_key(|pod| {
            (self.pods[*pod].state, Reverse(pods_per_node[&self.pods[*pod].node]))
        });
        for pod in &pods[..pods.len() - wanted] {
            self.delete(*pod);
        }
    }
}

/// One step of a rolling update: the newest revision grows if it may, or else the old ones shrink.
fn roll(wanted: &mut [u32], available: &[u32], replicas: u32, bounds: Bounds) {
    let total: u32 = wanted.iter().sum();
    let Some((new, old)) = wanted.split_last_mut() else { return };
    let scale_up = replicas.saturating_add(bounds.surge).saturating_sub(total);
    let grown = new.saturating_add(scale_up).min(replicas);
    if grown != *new {
        *new = grown;
        return;
    }
    let min_available = replicas - bounds.unavailable;
    let mut max_scaled_down = total.saturating_sub(min_available + (*new - available[old.len()]));
    if max_scaled_down == 0 {
        return;
    }
    // Old pods that are not ready go first, since that costs no availability.
    for (wanted, available) in old.iter_mut().zip(available) {
        let unhealthy = (*wanted - available).min(max_scaled_down);
        *wanted -= unhealthy;
        max_scaled_down -= unhealthy;
    }
    let mut surplus = available.iter().sum::<u32>().saturating_sub(min_available);
    for wanted in old {
        let scaled_down = surplus.min(*wanted);
        *wanted -= scaled_down;
        surplus -= scaled_down;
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
