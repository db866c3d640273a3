//! The disruption controller's arithmetic, and the eviction API's answer.

use crate::model::{Budget, IntOrPercent, Phase, Setting};
use crate::{Kind, Object};

/// What a budget asks for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Demand {
    MinAvailable(IntOrPercent),
    MaxUnavailable(IntOrPercent),
    Neither,
}

impl Demand {
    /// `None` for a placeholder, or a budget that the API server refuses.
    pub(crate) fn of(budget: &Budget) -> Option<Self> {
        match (budget.min_available, budget.max_unavailable) {
            (Setting::Unset, Setting::Unset) => Some(Self::Neither),
            (Setting::Is(amount), Setting::Unset) if is_valid(amount) => {
                Some(Self::MinAvailable(amount))
            }
            (Setting::Unset, Setting::Is(amount)) if is_valid(amount) => {
                Some(Self::MaxUnavailable(amount))
            }
            _ => None,
        }
    }

    /// Whether the controller must ask the pods' owners for their replica counts.
    pub(crate) fn needs_scale(self) -> bool {
        matches!(self, Self::MaxUnavailable(_) | Self::MinAvailable(IntOrPercent::Percent(_)))
    }

    /// Whether no number of healthy pods would allow an eviction.
    pub(crate) fn is_always_zero(self) -> bool {
        match self {
            Self::Neither => true,
            Self::MinAvailable(amount) => amount == IntOrPercent::Percent(100),
            Self::MaxUnavailable(amount) => amount.is_zero(),
        }
    }

    pub(crate) fn status(self, counts: PodCounts) -> Status {
        let (expected, desired_healthy) = match (self, counts.scale) {
            (Self::Neither, _) => (0, 0),
            (Self::MinAvailable(amount @ IntOrPercent::Int(_)), _) => {
                (counts.selected, amount.rounded_up(0))
            }
            (Self::MinAvailable(amount), Some(scale)) => (scale, amount.rounded_up(scale)),
            (Self::MaxUnavailable(amount), Some(scale)) => {
                (scale, scale.saturating_sub(amount.rounded_up(scale)))
            }
            (_, None) => return Status { sync_failed: true, ..Status::default() },
        };
        let allowed =
            if expected == 0 { 0 } else { counts.healthy.saturating_sub(desired_healthy) };
        Status { expected, desired_healthy, healthy: counts.healthy, allowed, sync_failed: false }
    }
}

pub(crate) fn is_valid(amount: IntOrPercent) -> bool {
    matches!(amount, IntOrPercent::Int(0..) | IntOrPercent::Percent(0..=100))
}

/// The pods that a budget selects.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) struct PodCounts {
    /// In any phase.
    pub(crate) selected: u32,
    /// Ready, and neither terminating nor just evicted.
    pub(crate) healthy: u32,
    /// The sum of `replicas` over their distinct controllers; `None` if one has no scale.
    pub(crate) scale: Option<u32>,
}

impl PodCounts {
    /// Pods that are all Ready, under controllers that scale.
    pub(crate) fn all_healthy(replicas: u32) -> Self {
        Self { selected: replicas, healthy: replicas, scale: Some(replicas) }
    }
}

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub(crate) struct Status {
    pub(crate) expected: u32,
    pub(crate) desired_healthy: u32,
    pub(crate) healthy: u32,
    pub(crate) allowed: u32,
    pub(crate) sync_failed: bool,
}

/// What a workload's pods add to a budget's expected count.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Scale {
    /// Its controller's replica count.
    Replicas,
    /// A pod with no controller adds nothing.
    Ownerless,
    /// The owner has no `/scale`, which fails the whole budget.
    Missing,
    /// A custom controller, which may or may not have one.
    Unknown,
}

impl Scale {
    pub(crate) fn of(workload: &Object) -> Self {
        match (workload.kind, workload.controller().map(|owner| owner.kind())) {
            (Kind::Job | Kind::CronJob | Kind::DaemonSet, _)
            | (Kind::Pod, Some("Job" | "DaemonSet")) => Self::Missing,
            (Kind::Pod, None) => Self::Ownerless,
            (Kind::Pod | Kind::CustomWorkload, _) => Self::Unknown,
            _ => Self::Replicas,
        }
    }
}

/// The eviction API's answer for one pod.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Eviction {
    /// Deleted, with no budget spent.
    Free,
    /// Deleted, and the budget allows one fewer.
    Spends,
    /// Refused with a 429, since the budget allows no disruption.
    Refused,
    /// Refused with a 500, since more than one budget selects the pod.
    SeveralBudgets,
}

/// `budgets` holds each budget that selects the pod, with its status. The pod is not terminating.
pub(crate) fn evict(phase: Phase, ready: bool, budgets: &[(&Budget, Status)]) -> Eviction {
    let (budget, status) = match budgets {
        _ if matches!(phase, Phase::Pending | Phase::Finished) => return Eviction::Free,
        [] => return Eviction::Free,
        [only] => *only,
        _ => return Eviction::SeveralBudgets,
    };
    let is_met = status.desired_healthy > 0 && status.healthy >= status.desired_healthy;
    if !ready && (budget.always_allow == Setting::Is(true) || is_met) {
        Eviction::Free
    } else if status.allowed > 0 {
        Eviction::Spends
    } else {
        Eviction::Refused
    }
}
