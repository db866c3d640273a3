//! The case of `rollout-deadlock` in which the old pod holds a volume that the new one needs.

use serde_json::json;

use crate::Finding;
use crate::behavior::volumes::{Exclusion, claims_of, exclusion};
use crate::index::IndexKey;
use crate::rules::prelude::*;

pub(super) struct ExclusiveClaim<'a> {
    claim: Of<'a, Claim>,
    /// The index of the pod's volume that names it.
    position: usize,
    exclusion: Exclusion,
}

impl<'a> ExclusiveClaim<'a> {
    pub(super) fn find(
        scope: &Scope<'a>,
        workload: Of<'a, Workload>,
        stays_on_one_node: impl Fn() -> bool,
    ) -> Option<Self> {
        let found = claims_of(scope, workload).filter_map(|(position, claim)| {
            Some(Self { claim, position, exclusion: exclusion(scope, claim)? })
        });
        let worst = scope.until_stopped(found).min_by_key(|it| it.exclusion)?;
        (worst.exclusion == Exclusion::OnePod || !stays_on_one_node()).then_some(worst)
    }

    pub(super) fn is_unlikely(&self) -> bool {
        self.exclusion == Exclusion::UnlikelyAttached
    }

    /// The second half of the finding's message.
    pub(super) fn condition(&self) -> String {
        let name = self.claim.object.id().name();
        match self.exclusion {
            Exclusion::OnePod => {
                format!("claim {name} is ReadWriteOncePod, so the new pod never starts")
            }
            Exclusion::Attached | Exclusion::LikelyAttached => format!(
                "claim {name} is ReadWriteOnce, so if the new pod lands on another node the \
                 rollout stalls"
            ),
            Exclusion::UnlikelyAttached => format!(
                "claim {name} is ReadWriteOnce, so the rollout can stall if its class gives an \
                 attached disk, and not a local or shared one"
            ),
        }
    }

    pub(super) fn explain(
        &self,
        scope: &Scope<'a>,
        workload: Of<'a, Workload>,
        finding: &mut Finding<'a>,
    ) {
        let volume = pointer!["volumes", self.position, "persistentVolumeClaim"];
        finding
            .because(workload.object, workload.pod_spec_pointer(volume), "the old pod holds this")
            .because(self.claim.object, "/spec/accessModes", "cannot be shared between nodes");
        if let Some(other) = self.other_user(scope, workload) {
            finding.help(format!(
                "{other} holds the claim too: keep their pods on one node, or use a ReadWriteMany \
                 claim"
            ));
        } else if Replicas::of(scope, workload).unpaused().highest() != Some(1) {
            finding.help("use a ReadWriteMany claim, or a StatefulSet with a claim for each pod");
        } else {
            finding.help(
                "use a StatefulSet or strategy type Recreate, which stop the old pod first; \
                 server-side apply refuses the change to Recreate, so send it once with `kubectl \
                 replace`",
            );
            // Recreate makes each rollout an outage. That costs nothing only if the volume is
            // known to pass from the old pod to the new one in no other way.
            if self.exclusion <= Exclusion::Attached {
                finding.unsafe_fix([Edit::add("/spec/strategy", json!({"type": "Recreate"}))]);
            }
        }
    }

    /// Another workload whose pods keep the volume on their node.
    fn other_user(&self, scope: &Scope<'a>, own: Of<'a, Workload>) -> Option<Of<'a, Workload>> {
        let names_claim = |volume: &Volume| matches!(&volume.source, VolumeSource::Claim { name, .. } if name == self.claim.object.id().name());
        let others = scope.sample(IndexKey::Workloads(scope.namespace()));
        let users = others.filter_map(Object::downcast::<Workload>).filter(|other| {
            other.pod.volumes.iter().any(names_claim)
                && matches!(other.object.kind, Kind::Deployment | Kind::StatefulSet)
                && !other.object.id().is_same(own.object.id())
                && runs_pods(scope, *other)
        });
        users.min_by_key(|other| other.object.id())
    }
}
