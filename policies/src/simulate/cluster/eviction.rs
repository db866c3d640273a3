//! Budgets as they stand at one moment, and the eviction API.

use super::{BudgetCounts, Cluster, LogEntry, PodId, SimulatedPod};
use crate::behavior::budget::{self, Eviction, PodCounts, Scale, Status};
use crate::model::Phase;
use crate::simulate::scenario::{BudgetId, OwnerId, PodState};

impl Cluster<'_, '_> {
    pub(super) fn evict(&mut self, pod: PodId) {
        if self.pods[pod].is_active()
            && matches!(self.eviction(pod), Eviction::Free | Eviction::Spends)
        {
            self.log.push(LogEntry::Evicted(pod));
            self.terminate(pod);
        }
    }

    /// What the eviction API would answer now.
    pub(crate) fn eviction(&self, pod: PodId) -> Eviction {
        let SimulatedPod { state, .. } = self.pods[pod];
        let with_status =
            |id: &BudgetId| (self.scenario.budgets[*id].budget.spec, self.budget_status(*id));
        let budgets: Vec<_> = self.budgets_of(pod).iter().map(with_status).collect();
        let phase = if state <= PodState::Starting { Phase::Pending } else { Phase::Running };
        budget::evict(phase, state == PodState::Ready, &budgets)
    }

    pub(crate) fn budgets_of(&self, pod: PodId) -> &[BudgetId] {
        &self.scenario.pod_specs[self.pods[pod].info].budgets
    }

    pub(crate) fn budget_status(&self, budget: BudgetId) -> Status {
        let demand = self.scenario.budgets[budget].demand;
        let BudgetCounts { selected, healthy } = self.budget_counts[budget];
        // One owner with no scale subresource leaves the whole budget without an expected count.
        let add = |sum: u32, owner: OwnerId| match self.scenario.owners[owner].scale {
            Scale::Missing => None,
            Scale::Ownerless => Some(sum),
            Scale::Replicas | Scale::Unknown => {
                Some(sum.saturating_add(self.scenario.owners[owner].replicas))
            }
        };
        let scale =
            if demand.needs_scale() { self.owners_under(budget).try_fold(0, add) } else { None };
        demand.status(PodCounts { selected, healthy, scale })
    }

    /// The owners of the pods that a budget selects now.
    pub(crate) fn owners_under(&self, budget: BudgetId) -> impl Iterator<Item = OwnerId> {
        let is_selected = move |pod: &PodId| self.budgets_of(*pod).contains(&budget);
        let owners = self.scenario.budgets[budget].owners.iter().copied();
        owners.filter(move |owner| self.owner_states[*owner].pods.iter().any(is_selected))
    }
}
