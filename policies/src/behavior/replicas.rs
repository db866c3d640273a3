//! How many pods a workload runs.

use crate::model::{Autoscaler, Details, Of, Pause, Phase, Setting, Workload};
use crate::pointer::{PointerBuf, pointer};
use crate::scope::Scope;
use crate::{Kind, Object};

/// The fewest pods that a workload runs, and the field that says so.
#[derive(Clone, Copy)]
pub(crate) struct Replicas<'a> {
    /// `None` for a placeholder or a DaemonSet.
    pub(crate) lowest: Option<u32>,
    /// The workload whose `replicas` counts: itself, or the Rollout whose `workloadRef` names it.
    pub(crate) holder: Of<'a, Workload>,
    pub(crate) autoscaler: Option<Of<'a, Autoscaler>>,
    is_paused: bool,
    /// What `lowest` is once the autoscaler runs again.
    lowest_unpaused: Option<u32>,
}

impl<'a> Replicas<'a> {
    pub(crate) fn of(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Self {
        let own = Self::without_rollout(scope, workload);
        let Some(rollout) = scope.referencing_rollout(workload) else { return own };
        // The Rollout runs pods of this template too, and may scale the workload's own to zero.
        let of_rollout = Self::without_rollout(scope, rollout);
        let takes_over =
            matches!(&rollout.details, Details::WorkloadRef(reference) if reference.scales_down);
        let kept = if takes_over { Some(0) } else { own.lowest };
        let total = |added: Option<u32>| Some(added?.saturating_add(kept?));
        Self {
            lowest: total(of_rollout.lowest),
            lowest_unpaused: total(of_rollout.lowest_unpaused),
            ..of_rollout
        }
    }

    fn without_rollout(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Self {
        let is_at_zero = workload.replicas == Setting::Is(0);
        // An HPA leaves a workload at zero replicas alone, but KEDA scales it up.
        let autoscaler = scope
            .own_autoscaler(workload)
            .filter(|it| !is_at_zero || it.object.kind == Kind::ScaledObject);
        let lowest = match (autoscaler, &workload.details) {
            (Some(autoscaler), _) => autoscaler.min_replicas.or(1).map(|floor| floor.max(1)),
            _ if workload.object.kind == Kind::DaemonSet => None,
            (_, Details::Job { finished: true, .. }) => Some(0),
            (_, Details::Pod(status)) if status.phase == Phase::Finished => Some(0),
            _ if !is_at_zero && scope.has_unread_autoscaler(workload) => None,
            _ => workload.replicas.or(1),
        };
        let scaling = Self {
            lowest,
            holder: workload,
            autoscaler,
            is_paused: false,
            lowest_unpaused: lowest,
        };
        match (autoscaler.map(|it| it.pause), workload.replicas) {
            (Some(Pause::At(count)), _) => Self { lowest: count, is_paused: true, ..scaling },
            // If the manifest gives no count, the workload keeps one that KEDA chose earlier.
            (Some(Pause::InPlace), Setting::Is(count)) => {
                Self { lowest: Some(count), is_paused: true, ..scaling }
            }
            _ => scaling,
        }
    }

    /// Whether KEDA is paused, so that `lowest` is the only count.
    pub(crate) fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// The counts once the autoscaler runs again.
    pub(crate) fn unpaused(self) -> Self {
        Self { lowest: self.lowest_unpaused, is_paused: false, ..self }
    }

    /// The object and JSON Pointer that set the lowest count.
    pub(crate) fn source(&self) -> (&'a Object, PointerBuf) {
        match self.autoscaler {
            Some(autoscaler) if self.is_paused => (autoscaler.object, autoscaler.pause.pointer()),
            Some(autoscaler) => (autoscaler.object, pointer!["spec", autoscaler.min_field]),
            None => (self.holder.object, self.holder.replicas_pointer().to_buf()),
        }
    }

    /// The most pods that it runs, outside a rollout.
    pub(crate) fn highest(&self) -> Option<u32> {
        match self.autoscaler {
            Some(autoscaler) if !self.is_paused => autoscaler.max_replicas.known(),
            _ => self.lowest,
        }
    }
}

/// Whether there are pods to judge: a template, and a count that is not zero.
pub(crate) fn runs_pods<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> bool {
    !workload.pod.containers.is_empty() && Replicas::of(scope, workload).lowest != Some(0)
}

/// Whether the pods are meant to keep running, unlike a Job's.
pub(crate) fn is_long_running(workload: Of<'_, Workload>) -> bool {
    !matches!(workload.object.kind, Kind::Job | Kind::CronJob)
}
