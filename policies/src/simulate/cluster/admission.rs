//! Admits or refuses each pod as it is created, and counts the pods that are missing.

use super::Cluster;
use crate::Quantity;
use crate::behavior::refusal::Refusal;
use crate::behavior::scheduler::PodInfoId;
use crate::simulate::scenario::{Controller, OwnerId, QuotaEntry, QuotaEntryId};

/// The last pod of an owner that the API server would not create.
#[derive(Clone, Copy)]
pub(crate) struct RefusedPod {
    pub(crate) info: PodInfoId,
    /// Whether a StatefulSet would have had to create its claims too.
    needs_claims: bool,
}

impl<'a> Cluster<'_, 'a> {
    /// Whether the pod may be created. If so, the claims that are made for it are charged.
    pub(super) fn admit(&mut self, owner: OwnerId, info: PodInfoId, ordinal: Option<u32>) -> bool {
        let (scenario, state) = (self.scenario, &self.owner_states[owner]);
        let claims = ordinal.map_or(&[][..], |it| scenario.owners[owner].claims_of_ordinal(it));
        let needs_claims = claims.iter().any(|id| !scenario.storage.claims[*id].exists)
            && ordinal.is_some_and(|ordinal| !state.ordinals_with_claims.contains(&ordinal));
        let pod = RefusedPod { info, needs_claims };
        if scenario.pod_specs[info].refusal.is_some() || self.exceeded(pod).next().is_some() {
            self.owner_states[owner].refused = Some(pod);
            self.refused_owners.insert(owner);
            return false;
        }
        self.owner_states[owner].refused = None;
        if needs_claims {
            self.owner_states[owner].ordinals_with_claims.extend(ordinal);
            for &(id, amount) in &scenario.pod_specs[info].charges {
                if !scenario.quotas.entries[id].charge.counted.is_of_pod() {
                    self.quota_used[id] += amount;
                }
            }
        }
        true
    }

    /// Each quota entry that has no room for the pod, with what the pod would take of it.
    pub(crate) fn exceeded(
        &self,
        pod: RefusedPod,
    ) -> impl Iterator<Item = (QuotaEntryId, Quantity)> {
        self.scenario.pod_specs[pod.info].charges.iter().copied().filter(move |&(id, amount)| {
            let QuotaEntry { charge, hard, .. } = &self.scenario.quotas.entries[id];
            (charge.counted.is_of_pod() || pod.needs_claims) && self.quota_used[id] + amount > *hard
        })
    }

    /// A pod counts from its creation until it is gone, on a node or not.
    pub(super) fn charge(&mut self, info: PodInfoId, sign: i128) {
        let scenario = self.scenario;
        let charges = &scenario.pod_specs[info].charges;
        for &(id, amount) in charges {
            if scenario.quotas.entries[id].charge.counted.is_of_pod() {
                let used = self.quota_used[id];
                self.quota_used[id] = if sign > 0 { used + amount } else { used - amount };
            }
        }
        if sign < 0 && !charges.is_empty() {
            for owner in std::mem::take(&mut self.refused_owners) {
                self.enqueue_sync(owner);
            }
        }
    }

    /// Why the server would refuse the owner's next pod now.
    pub(crate) fn refusal(&self, owner: OwnerId) -> Option<Refusal<'a>> {
        let pod = self.owner_states[owner].refused?;
        if let Some(refusal) = &self.scenario.pod_specs[pod.info].refusal {
            return Some(refusal.clone());
        }
        let entries = &self.scenario.quotas.entries;
        let mut exceeded: Vec<_> = self.exceeded(pod).collect();
        let (id, amount) = *exceeded.first()?;
        let QuotaEntry { charge, hard, .. } = entries[id];
        exceeded
            .retain(|(id, _)| entries[*id].charge.quota.object.id() == charge.quota.object.id());
        exceeded.sort_by_key(|(id, _)| entries[*id].charge.name);
        let amounts = |of: &dyn Fn(QuotaEntryId, Quantity) -> Quantity| {
            let each = exceeded.iter().map(|&(id, amount)| {
                let charge = entries[id].charge;
                format!("{}={}", charge.name, charge.counted.display(of(id, amount)))
            });
            each.collect::<Vec<_>>().join(",")
        };
        let why = format!(
            "exceeded quota: {}, requested: {}, used: {}, limited: {}",
            charge.quota.object.id().name(),
            amounts(&|_, amount| amount),
            amounts(&|id, _| self.quota_used[id]),
            amounts(&|id, _| entries[id].hard),
        );
        let [used, amount, hard] =
            [self.quota_used[id], amount, hard].map(|it| charge.counted.display(it));
        let cause = format!("{used} in use and {amount} for this pod is more than {hard}");
        Some(Refusal::forbidden(&why, charge.quota.object, charge.pointer(), cause))
    }

    /// How many pods the owner wants that do not exist.
    pub(crate) fn missing_of(&self, id: OwnerId) -> usize {
        let (owner, state) = (&self.scenario.owners[id], &self.owner_states[id]);
        let is_refused = state.refused.is_some();
        let short = (owner.replicas as usize).saturating_sub(state.pods.len());
        match owner.controller {
            Controller::None => usize::from(is_refused),
            Controller::StatefulSet(_) => short,
            _ if !is_refused && !owner.workload.update.paused => 0,
            Controller::DaemonSet => self.missing_daemon_pods(id),
            Controller::Replicas | Controller::Deployment => {
                let wanted: usize = state.revisions.iter().map(|it| it.wanted as usize).sum();
                short.max(wanted.saturating_sub(state.pods.len()))
            }
        }
    }

    pub(crate) fn missing(&self) -> usize {
        (0..self.owner_states.len()).map(|owner| self.missing_of(owner)).sum()
    }
}
