//! The StatefulSet controller.

use std::collections::BTreeMap;

use super::World;
use crate::model::{StatefulSet, Strategy};
use crate::simulate::cast::OwnerId;

impl World<'_, '_> {
    pub(super) fn sync_stateful_set(&mut self, owner: OwnerId, details: &StatefulSet) {
        let pods: BTreeMap<_, _> =
            self.sets[owner].pods.iter().map(|pod| (self.pods[*pod].number, *pod)).collect();
        let first = details.first_ordinal;
        let ordinals = first..first.saturating_add(self.cast.owners[owner].replicas);
        let updated = first.saturating_add(details.partition)..ordinals.end;
        let latest = self.latest(owner);
        for ordinal in ordinals.clone() {
            let pod = pods.get(&ordinal).map(|pod| self.pods[*pod]);
            if pod.is_none() {
                let revision = if updated.contains(&ordinal) { latest } else { 0 };
                self.create(owner, revision, Some(ordinal), None);
            }
            if !details.parallel && !pod.is_some_and(|pod| pod.is_ready()) {
                return;
            }
        }
        for (_, pod) in pods.iter().rev().filter(|(ordinal, _)| !ordinals.contains(ordinal)) {
            self.delete(*pod);
            if !details.parallel {
                return;
            }
        }
        if self.cast.owners[owner].workload.update.strategy == Strategy::OnDelete {
            return;
        }
        // One at a time from the highest, each only once those above it are ready.
        for ordinal in updated.rev() {
            let Some(&pod) = pods.get(&ordinal) else { return };
            if self.pods[pod].revision != latest {
                return self.delete(pod);
            }
            if !self.pods[pod].is_ready() {
                return;
            }
        }
    }
}
