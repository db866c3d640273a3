//! The StatefulSet controller.

use std::collections::BTreeMap;

use super::{Cluster, PodId};
use crate::model::{StatefulSet, Strategy};
use crate::simulate::scenario::OwnerId;

impl Cluster<'_, '_> {
    pub(super) fn sync_stateful_set(&mut self, owner: OwnerId, details: &StatefulSet) {
        let pods: BTreeMap<_, _> = self.owner_states[owner]
            .pods
            .iter()
            .map(|pod| (self.pods[*pod].number, *pod))
            .collect();
        let first = details.first_ordinal;
        let ordinals = first..first.saturating_add(self.scenario.owners[owner].replicas);
        let updated = first.saturating_add(details.partition)..ordinals.end;
        let latest = self.latest_revision(owner);
        // Missing pods are created from the lowest ordinal up. Unless the policy is `Parallel`,
        // each waits for the one before it to be ready.
        for ordinal in ordinals.clone() {
            let pod = pods.get(&ordinal).map(|pod| self.pods[*pod]);
            if pod.is_none() {
                let revision = if updated.contains(&ordinal) { latest } else { 0 };
                if !self.create(owner, revision, Some(ordinal), None) {
                    return;
                }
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
        if self.scenario.owners[owner].workload.update.strategy == Strategy::OnDelete {
            return;
        }
        if let Some(most) =
            self.scenario.max_unavailable_of_stateful_set(&self.scenario.owners[owner])
        {
            let unavailable = pods.values().filter(|pod| !self.pods[**pod].is_ready()).count();
            let unavailable = unavailable + ordinals.len().saturating_sub(pods.len());
            let old = updated.rev().filter_map(|ordinal| pods.get(&ordinal).copied());
            let is_old = |pod: &PodId| self.pods[*pod].revision != latest;
            let old: Vec<_> = old.filter(is_old).filter(|it| self.pods[*it].is_active()).collect();
            for pod in old.into_iter().take(most.saturating_sub(unavailable)) {
                self.delete(pod);
            }
            return;
        }
        // Otherwise a rolling update replaces one pod at a time, from the highest ordinal down, and waits for
        // each replacement to be ready.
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
