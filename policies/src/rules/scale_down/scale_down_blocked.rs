use crate::behavior::replicas::is_long_running;
use crate::behavior::scale_down::{
    DO_NOT_DISRUPT, DrainabilityRules, ON_COMPLETION, OwnerKind, RunningPod, SAFE_TO_EVICT,
    SAFE_VOLUMES, SCALE_DOWN_DISABLED, UnremovableReason, is_expendable,
};
use crate::rules::parents;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "scale-down-blocked",
    &[Warning, Note],
    include_str!("scale_down_blocked.md"),
    Check::Any(check),
);

const HOLDS: &str = "the cluster autoscaler keeps any node that runs such a pod";

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    let object = scope.subject;
    if object.kind == Kind::Node && object.annotations.get(SCALE_DOWN_DISABLED) == Some("true") {
        let pointer = pointer!["metadata", "annotations", SCALE_DOWN_DISABLED];
        out.raise(
            Note,
            &pointer,
            format!(
                "the cluster autoscaler never removes this node ({})",
                UnremovableReason::ScaleDownDisabled.id()
            ),
        )
        .help("remove the annotation once the node may go")
        .unsafe_fix([Edit::remove(pointer)]);
    }
    if object.kind == Kind::Node && object.annotations.get(DO_NOT_DISRUPT) == Some("true") {
        let pointer = pointer!["metadata", "annotations", DO_NOT_DISRUPT];
        out.raise(
            Note,
            &pointer,
            "Karpenter neither consolidates this node nor replaces it for drift",
        )
        .part("do-not-disrupt")
        .since_ruleset(2)
        .help("remove the annotation once the node may go")
        .unsafe_fix([Edit::remove(pointer)]);
    }
    let holds_nodes =
        |workload: &Of<'a, Workload>| is_long_running(*workload) && runs_pods(scope, *workload);
    if let Some(workload) = object.downcast().filter(holds_nodes) {
        karpenter(workload, out);
        cluster_autoscaler(scope, workload, out);
    }
}

fn annotation(workload: &Workload, key: &str) -> PointerBuf {
    workload.pod_metadata_pointer(pointer!["annotations", key])
}

fn karpenter<'a>(workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    if workload.pod.annotations.get(DO_NOT_DISRUPT) != Some("true") {
        return;
    }
    let pointer = annotation(&workload, DO_NOT_DISRUPT);
    // A pod with no controller is often a task that ends by itself, so it is only a note.
    let severity = if workload.object.kind == Kind::Pod { Note } else { Warning };
    let message =
        "Karpenter neither consolidates nor replaces a node while a do-not-disrupt pod runs on it";
    // Unlike the cluster autoscaler, Karpenter makes no exception for a DaemonSet's pods.
    let finding = if OwnerKind::of(workload.object) == OwnerKind::NodeBound {
        out.raise(severity, &pointer, format!("{message}, and these pods never leave their nodes"))
            .since_ruleset(2)
            .help("remove the annotation, and put it on the nodes or pods that must stay")
    } else {
        out.raise(severity, &pointer, message)
            .help("remove the annotation, and use a PodDisruptionBudget to pace evictions")
    };
    finding.part("do-not-disrupt").unsafe_fix([Edit::remove(pointer)]);
}

fn cluster_autoscaler<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    // Any budget is taken to allow a disruption, since `pdb-blocks-eviction` reports those that do
    // not.
    let lacks_budget = scope.namespace() == "kube-system"
        && scope.view(Kind::PodDisruptionBudget) != View::Absent
        && scope.budgets_of(workload).is_empty()
        && !scope.has_unread_budget(workload);
    let (pod, owner) = (&workload.spec.pod, OwnerKind::of(workload.object));
    let running = RunningPod {
        pod,
        namespace: scope.namespace(),
        owner,
        disruptions_allowed: (!lacks_budget).then_some(1),
    };
    let Some(reason) = running.blocker(DrainabilityRules::of(&scope.context)) else { return };
    if is_expendable(scope, workload) {
        return;
    }
    let id = reason.id();
    let finding = match reason {
        UnremovableReason::NotSafeToEvict => out
            .raise(
                Warning,
                annotation(&workload, SAFE_TO_EVICT),
                format!("safe-to-evict is \"false\" on pods that never finish, and {HOLDS} ({id})"),
            )
            .help("remove the annotation, and use a PodDisruptionBudget to pace evictions")
            .unsafe_fix([Edit::remove(annotation(&workload, SAFE_TO_EVICT))]),
        UnremovableReason::NeverCompletes => out
            .raise(
                if workload.object.kind == Kind::Pod { Note } else { Warning },
                annotation(&workload, SAFE_TO_EVICT),
                format!("safe-to-evict is {ON_COMPLETION} on pods that never finish, and {HOLDS}"),
            )
            .since_ruleset(2)
            .help("remove the annotation, and use a PodDisruptionBudget to pace evictions")
            .unsafe_fix([Edit::remove(annotation(&workload, SAFE_TO_EVICT))]),
        UnremovableReason::NotBackedByController => out
            .raise(
                Note,
                "/kind",
                format!("no built-in controller would replace the pod, and {HOLDS} ({id})"),
            )
            .help(format!(
                "run it under a Deployment or Job, or annotate it {SAFE_TO_EVICT}: \"true\""
            )),
        UnremovableReason::KubeSystemUnmovable => out
            .raise(
                Note,
                "/metadata/namespace",
                format!(
                    "the pods are in kube-system with no budget, and {HOLDS}; from 1.33, for the \
                     pod's first hour ({id})"
                ),
            )
            .resting_on_others()
            .help("add a PodDisruptionBudget with maxUnavailable: 1"),
        _ => {
            let Some((first, _)) = running.local_volumes().next() else { return };
            let names = || running.local_volumes().map(|(_, volume)| volume.name.as_str());
            let listed = pod
                .annotations
                .get(SAFE_VOLUMES)
                .into_iter()
                .chain(names())
                .collect::<Vec<_>>()
                .join(",");
            out.raise(
                Note,
                workload.pod_spec_pointer(pointer!["volumes", first]),
                format!(
                    "the pods keep {} on the node's disk, and except on GKE {HOLDS} ({id})",
                    list(names())
                ),
            )
            .help(format!("if that data may be lost, annotate the pods {SAFE_VOLUMES}: {listed}"))
            .unsafe_fix(annotate(&workload, SAFE_VOLUMES, listed))
        }
    };
    finding.part(id.trim_start_matches("no.scale.down.node."));
}

fn annotate(workload: &Workload, key: &str, value: String) -> Option<Edit> {
    // A template with neither labels nor annotations may have no `metadata` to add to.
    let annotations = workload.pod_metadata_pointer("/annotations");
    if workload.pod.labels.is_empty() && !workload.absent_mappings(&annotations).is_empty() {
        return None;
    }
    Some(parents::set(workload, annotation(workload, key), value))
}
