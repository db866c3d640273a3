//! How many pods a workload runs.

use crate::model::{Autoscaler, Details, Of, Phase, Setting, Workload};
use crate::scope::Scope;
use crate::{Kind, Object};

/// The fewest pods that a workload runs, and the field that says so.
#[derive(Clone, Copy)]
pub(crate) struct Replicas<'a> {
    /// `None` for a placeholder or a DaemonSet.
    pub(crate) lowest: Option<u32>,
    /// The workload whose `replicas` counts: itself, or the Rollout that borrows its template.
    pub(crate) holder: Of<'a, Workload>,
    pub(crate) autoscaler: Option<Of<'a, Autoscaler>>,
}

impl<'a> Replicas<'a> {
    /// The object and JSON Pointer that set the lowest count.
    pub(crate) fn source(&self) -> (&'a Object, String) {
        match self.autoscaler {
            Some(autoscaler) => (autoscaler.object, format!("/spec/{}", autoscaler.min_field)),
            None => (self.holder.object, self.holder.replicas_field().to_owned()),
        }
    }

    /// The most pods that it runs, outside a rollout.
    pub(crate) fn highest(&self) -> Option<u32> {
        self.autoscaler.map_or(self.lowest, |autoscaler| autoscaler.max_replicas.known())
    }
}

impl<'a> Scope<'a> {
    pub(crate) fn replicas(&self, workload: Of<'a, Workload>) -> Replicas<'a> {
        let own = self.own_replicas(workload);
        let Some(rollout) = self.borrower_of(workload) else { return own };
        let borrowed = self.own_replicas(rollout);
        let takes_over =
            matches!(&rollout.details, Details::Borrowed(reference) if reference.scales_down);
        let kept = if takes_over { Some(0) } else { own.lowest };
        Replicas {
            lowest: borrowed.lowest.zip(kept).map(|(borrowed, kept)| borrowed.saturating_add(kept)),
            ..borrowed
        }
    }

    fn own_replicas(&self, workload: Of<'a, Workload>) -> Replicas<'a> {
        let parked = workload.replicas == Setting::Is(0);
        // An HPA leaves a workload at zero alone, but KEDA wakes it.
        let autoscaler = self
            .own_autoscaler(workload)
            .filter(|it| !parked || it.object.kind == Kind::ScaledObject);
        let lowest = match (autoscaler, &workload.details) {
            (Some(autoscaler), _) => autoscaler.min_replicas.or(1).map(|floor| floor.max(1)),
            _ if workload.object.kind == Kind::DaemonSet => None,
            (_, Details::Job { finished: true, .. }) => Some(0),
            (_, Details::Pod(status)) if status.phase == Phase::Finished => Some(0),
            _ => workload.replicas.or(1),
        };
        Replicas { lowest, holder: workload, autoscaler }
    }

    /// Whether there are pods to judge: a template, and a count that is not zero.
    pub(crate) fn runs_pods(&self, workload: Of<'a, Workload>) -> bool {
        !workload.pod.containers.is_empty() && self.replicas(workload).lowest != Some(0)
    }
}

/// Whether the pods are meant to keep running, unlike a Job's.
pub(crate) fn is_long_running(workload: Of<'_, Workload>) -> bool {
    !matches!(workload.object.kind, Kind::Job | Kind::CronJob)
}
