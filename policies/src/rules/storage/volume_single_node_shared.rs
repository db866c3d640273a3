use crate::behavior::admission::AdmittedPod;
use crate::behavior::node_fit::{NodeInfo, is_held_to_one_node};
use crate::behavior::replicas::is_long_running;
use crate::behavior::volumes::{Exclusion, claims_of, exclusion};
use crate::index::IndexKey;
use crate::rules::immutable::is_created_anew;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "volume-single-node-shared",
    &[Warning],
    include_str!("volume_single_node_shared.md"),
    Check::Pods(check),
)
.needing(&[Kind::PersistentVolumeClaim]);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let mut seen = foldhash::HashSet::default();
    for (at, claim) in scope.until_stopped(claims_of(scope, workload)) {
        let name = claim.object.id().name();
        if !mounts(workload, name) || !seen.insert(name) {
            continue;
        }
        let (mode, waits) = match exclusion(scope, claim) {
            Some(Exclusion::OnePod) => ("ReadWriteOncePod", "only one pod ever starts"),
            Some(Exclusion::Attached | Exclusion::LikelyAttached) if can_move(scope, workload) => {
                ("ReadWriteOnce", "a pod on a second node waits with a Multi-Attach error")
            }
            _ => continue,
        };
        let own_pods = several_pods(scope, workload);
        let other = earlier_user(scope, workload, name, mode == "ReadWriteOncePod");
        let (sharers, help) = match (&own_pods, other) {
            (Some(pods), _) => (
                format!("{pods} share claim {name}"),
                "give each pod its own claim with a StatefulSet's volumeClaimTemplates, or use a \
                 ReadWriteMany claim; a claim's access modes are immutable",
            ),
            (None, Some(other)) => (
                format!("{other} uses claim {name} too"),
                "hold these pods to the other's node with a required podAffinity on \
                 kubernetes.io/hostname, or use a ReadWriteMany claim",
            ),
            (None, None) => continue,
        };
        let field = workload.pod_spec_pointer(pointer!["volumes", at, "persistentVolumeClaim"]);
        let finding = out.raise(Warning, field, format!("{sharers}, which is {mode}, so {waits}"));
        finding.part(name).because(claim.object, "/spec/accessModes", mode).help(help);
        match other {
            Some(other) if own_pods.is_none() => {
                finding.because(other.object, other.pod_spec_pointer("/volumes"), "has the claim");
            }
            _ if workload.object.kind == Kind::DaemonSet => {}
            _ => {
                let (holder, field) = Replicas::of(scope, workload).source();
                finding.because(holder, field, "more than one pod");
            }
        }
    }
}

fn mounts(workload: Of<'_, Workload>, claim: &str) -> bool {
    workload.used_claims().any(|(_, name)| name == claim)
}

fn can_move<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> bool {
    let fit = AdmittedPod::of(scope, workload).node_fit();
    let open = scope.nodes().filter(|node| fit.is_eligible(&NodeInfo::recovered(*node)));
    !is_held_to_one_node(&workload.pod.placement) && open.take(2).count() != 1
}

/// The workload's pods in words, if it can run more than one.
fn several_pods<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Option<String> {
    if workload.object.kind == Kind::DaemonSet {
        return Some("the pods on all nodes".to_owned());
    }
    let replicas = Replicas::of(scope, workload);
    let highest = replicas.highest().filter(|highest| *highest > 1)?;
    let up_to = if replicas.lowest == Some(highest) { "" } else { "up to " };
    Some(format!("{up_to}{highest} pods"))
}

/// Another workload that holds the claim for good. Of two such, only the later reports the other.
fn earlier_user<'a>(
    scope: &Scope<'a>,
    own: Of<'a, Workload>,
    claim: &str,
    is_for_one_pod: bool,
) -> Option<Of<'a, Workload>> {
    // A hook may run before the app starts, and a bare Pod is usually there to look at the data.
    let is_suspended = match &own.details {
        Details::Job { suspended, .. } => *suspended,
        Details::CronJob(job) => job.suspended,
        _ => false,
    };
    if is_suspended || is_created_anew(own.object) || own.object.kind == Kind::Pod {
        return None;
    }
    let users = scope.some_of(IndexKey::Mounts(scope.namespace(), claim));
    users.into_iter().filter_map(Object::downcast::<Workload>).find(|other| {
        is_long_running(*other)
            && other.object.kind != Kind::Pod
            && (!is_long_running(own) || other.object.id() < own.object.id())
            && other.object.id().namespace() == scope.namespace()
            && mounts(*other, claim)
            && scope.counts_its_pods(*other)
            && runs_pods(scope, *other)
            && scope.is_deployed_with(own.object, other.object)
            && (is_for_one_pod || can_move(scope, *other))
    })
}
