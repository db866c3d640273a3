//! Budgets as they stand at one moment, and the eviction API.

use super::{Entry, Pod, PodId, Stage, World};
use crate::behavior::budget::{self, Census, Eviction, Scale, Status};
use crate::model::Phase;
use crate::simulate::cast::{BudgetId, OwnerId};

impl World<'_, '_> {
    pub(super) fn evict(&mut self, pod: PodId) {
        if self.pods[pod].is_active()
            && matches!(self.eviction(pod), Eviction::Free | Eviction::Spends)
        {
            self.log.push(Entry::Evicted(pod));
            self.terminate(pod);
        }
    }

    /// What the eviction API would answer now.
    pub(crate) fn eviction(&self, pod: PodId) -> Eviction {
        let Pod { stage, .. } = self.pods[pod];
        let with_status =
            |id: &BudgetId| (self.cast.budgets[*id].budget.spec, self.budget_status(*id));
        let budgets: Vec<_> = self.budgets_of(pod).iter().map(with_status).collect();
        let phase = if stage <= Stage::Starting { Phase::Pending } else { Phase::Running };
        budget::evict(phase, stage == Stage::Ready, &budgets)
    }

    pub(crate) fn budgets_of(&self, pod: PodId) -> &[BudgetId] {
        &self.cast.shapes[self.pods[pod].shape].budgets
    }

    pub(crate) fn budget_status(&self, budget: BudgetId) -> Status {
        let demand = self.cast.budgets[budget].demand;
        let (selected, healthy) = self.guarded[budget];
        let add = |sum: u32, owner: OwnerId| match self.cast.owners[owner].scale {
            Scale::Missing => None,
            Scale::Ownerless => Some(sum),
            Scale::Replicas | Scale::Unknown => {
                Some(sum.saturating_add(self.cast.owners[owner].replicas))
            }
        };
        let scale =
            demand.needs_scale().then(|| self.owners_under(budget).try_fold(0, add)).flatten();
        demand.status(Census { selected, healthy, scale })
    }

    /// The owners of the pods that a budget selects now.
    pub(crate) fn owners_under(&self, budget: BudgetId) -> impl Iterator<Item = OwnerId> {
        let is_selected = move |pod: &PodId| self.budgets_of(*pod).contains(&budget);
        let owners = self.cast.budgets[budget].owners.iter().copied();
        owners.filter(move |owner| self.sets[*owner].pods.iter().any(is_selected))
    }
}
