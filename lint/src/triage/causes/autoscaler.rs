//! Why a node is not removed, or not added. The dotted ids are GKE's, and the patterns match what the open-source
//! autoscaler and Karpenter log for the same causes.

use super::{Cause, Detail};

const AUTOSCALER: Cause = Cause {
    sender: "the node autoscaler",
    check: &["seaworthy triage --cluster names the pods that hold each underused node"],
    details: &[
        Detail::quote(
            "node",
            r"(?:[Nn]ode|Skipping) ([\w.-]+) (?:cannot be removed|is not suitable|unremovable|from delete|- )",
        ),
        Detail::quote(
            "pod",
            r"(?:present: |budget to move |controller for |\(Pod=)([\w./-]*\w)|([\w./-]+) is not replicated",
        ),
        Detail::quote("about", r#"\.down\.[a-z.]+"\s*,\s*"parameters"\s*:\s*\[\s*"([^"]+)"#),
    ],
    ..Cause::BLANK
};
const TRANSIENT: Cause = Cause {
    check: &["whether it lasts beyond a few autoscaler loops"],
    fix: &["wait"],
    ..AUTOSCALER
};
const UNEXPLAINED: Cause = Cause {
    meaning: "The autoscaler does not say what went wrong.",
    check: &["whether it recurs, and the cloud's audit log for failed calls at that time"],
    fix: &["if it recurs, ask the provider's support"],
    ..AUTOSCALER
};
const POOL_MINIMUM: Cause = Cause {
    meaning: "The autoscaler never goes below a node group's minimum size, however idle its nodes \
              are.",
    check: &["the node pool's minimum, which on GKE is usually for each zone"],
    fix: &["lower the minimum, if the spare nodes are not wanted"],
    ..AUTOSCALER
};
const BLOCKED: &[&str] = &["scale-down-blocked"];

pub(super) const CAUSES: &[Cause] = &[
    Cause {
        id: "no.scale.down.node.pod.not.safe.to.evict.annotation",
        title: "a pod's annotation keeps its node",
        meaning: "The pod has cluster-autoscaler.kubernetes.io/safe-to-evict: \"false\".",
        fix: &["remove the annotation and protect the pods with a budget, or gather such pods in \
                their own pool"],
        rules: BLOCKED,
        patterns: &[r"pod annotated as not safe to evict present"],
        ..AUTOSCALER
    },
    Cause {
        id: "no.scale.down.node.pod.has.local.storage",
        title: "a pod's local storage keeps its node",
        meaning: "The pod has a hostPath or a disk-backed emptyDir, whose data would be lost.",
        fix: &["name disposable volumes in the annotation \
                cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes, or set \
                safe-to-evict: \"true\""],
        rules: BLOCKED,
        patterns: &[r"pod with local storage present"],
        ..AUTOSCALER
    },
    Cause {
        id: "no.scale.down.node.pod.not.backed.by.controller",
        title: "a pod without a controller keeps its node",
        meaning: "No ReplicaSet, StatefulSet or Job would create the pod again elsewhere.",
        fix: &["run it under a controller, or annotate it \
                cluster-autoscaler.kubernetes.io/safe-to-evict: \"true\""],
        rules: BLOCKED,
        patterns: &[r"cannot be removed: \S+ is not replicated"],
        ..AUTOSCALER
    },
    Cause {
        id: "no.scale.down.node.pod.kube.system.unmovable",
        title: "a kube-system pod without a budget keeps its node",
        meaning: "Such pods are not moved; from autoscaler 1.33 (GKE 1.32.4) only during their \
                  first hour.",
        fix: &["give those pods a PodDisruptionBudget, or keep system pods in their own pool"],
        rules: BLOCKED,
        patterns: &[r"non-pdb-assigned kube-system pod present"],
        ..AUTOSCALER
    },
    Cause {
        id: "no.scale.down.node.pod.not.enough.pdb",
        title: "a PodDisruptionBudget keeps a node",
        meaning: "A budget over one of the node's pods allows too few disruptions. The cluster \
                  autoscaler does not look at unhealthyPodEvictionPolicy.",
        fix: &["repair unready pods, set maxUnavailable: 1 on the budget, or run more replicas"],
        rules: &["pdb-blocks-eviction"],
        patterns: &[
            r"not enough pod disruption budget to move",
            r"(?i)\bpdbs? (?:\S+ )?prevents? pod evictions",
        ],
        ..AUTOSCALER
    },
    Cause {
        id: "no.scale.down.node.pod.controller.not.found",
        title: "a pod whose controller is gone keeps its node",
        meaning: "The pod names an owner that no longer exists, so nothing would replace it.",
        fix: &["delete the pod, once you know why it was left behind"],
        patterns: &[
            r"(?:replication controller|job|statefulset|daemonset) for \S+/\S+ is not (?:available|present)",
        ],
        ..AUTOSCALER
    },
    Cause {
        id: "no.scale.down.node.pod.min.replicas.reached",
        title: "a pod's small replica count keeps its node",
        meaning: "Its ReplicaSet has fewer replicas than the autoscaler's --min-replica-count.",
        check: &["the autoscaler's --min-replica-count"],
        fix: &["run more replicas, or lower that flag"],
        patterns: &[r"has too few replicas spec: \d+ min: \d+"],
        ..AUTOSCALER
    },
    Cause {
        id: "no.scale.down.node.no.place.to.move.pods",
        title: "a node's pods fit nowhere else",
        meaning: "Requests, selectors, affinity, spread constraints or host ports exclude every \
                  other node.",
        fix: &["lower requests that are above real use, or loosen the pods' placement"],
        rules: &["requests-sized-for-startup", "spread-too-strict"],
        patterns: &[
            r"(?i)node \S+ is not suitable for removal\s*(?::|$)",
            r"can reschedule only \d+ out of \d+ pods",
        ],
        ..AUTOSCALER
    },
    Cause {
        id: "no.scale.down.node.scale.down.disabled.annotation",
        title: "a node is annotated to stay",
        meaning: "The Node has cluster-autoscaler.kubernetes.io/scale-down-disabled: \"true\".",
        check: &["who set the annotation, and whether the reason still holds"],
        fix: &["kubectl annotate node NODE cluster-autoscaler.kubernetes.io/scale-down-disabled-"],
        rules: BLOCKED,
        patterns: &[
            r"the node is marked as no scale down",
            r"scale down disabled annotation found",
        ],
        ..AUTOSCALER
    },
    Cause {
        id: "no.scale.down.node.node.group.min.size.reached",
        title: "the node pool is at its minimum size",
        patterns: &[r"node group min size reached"],
        ..POOL_MINIMUM
    },
    Cause {
        id: "no.scale.down.node.minimal.resource.limits.exceeded",
        title: "the cluster is at its minimum of CPU or memory",
        meaning: "Removing the node would go under the cluster-wide minimum that is set for node \
                  auto-provisioning.",
        check: &["the cluster's minimum CPU and memory"],
        fix: &["lower those minimums"],
        ..AUTOSCALER
    },
    Cause {
        id: "no.scale.down.in.backoff",
        title: "scale-down is pausing",
        meaning: "It waits after a scale-up or a failed removal. Frequent scale-ups can keep it \
                  waiting for ever.",
        fix: &["wait; if it lasts, find the workload that keeps scaling up"],
        rules: &["hpa-startup-flapping"],
        ..TRANSIENT
    },
    Cause {
        id: "no.scale.down.in.progress",
        title: "an earlier scale-down is still running",
        meaning: "Pods on the node that is being removed have not stopped yet.",
        fix: &["wait; if it is frequent, shorten those pods' terminationGracePeriodSeconds"],
        ..TRANSIENT
    },
    Cause {
        id: "no.scale.down.not.tried",
        title: "scale-down was not tried",
        meaning: "The autoscaler did not reach scale-down in this loop.",
        ..TRANSIENT
    },
    Cause {
        id: "no.scale.down.unexpected.error",
        title: "scale-down met an unexpected error",
        ..UNEXPLAINED
    },
    Cause {
        id: "no.scale.down.node.unexpected.error",
        title: "a node could not be assessed",
        ..UNEXPLAINED
    },
    Cause {
        id: "no.scale.down.node.pod.unexpected.error",
        title: "a pod could not be assessed",
        ..UNEXPLAINED
    },
    Cause {
        id: "scale.down.error.failed.to.evict.pods",
        title: "the autoscaler began to drain a node and could not evict its pods",
        meaning: "Evictions were refused until it gave up, usually by a budget that ran out \
                  during the drain.",
        fix: &["repair unready pods, or loosen the PodDisruptionBudget"],
        rules: &["pdb-blocks-eviction", "pdb-unhealthy-pods-stuck", "pdb-overlap"],
        ..AUTOSCALER
    },
    Cause {
        id: "scale.down.error.failed.to.mark.to.be.deleted",
        title: "the autoscaler could not taint a node for removal",
        meaning: "Its update of the Node object failed.",
        fix: &["wait; if it lasts, look for an admission webhook that refuses updates of nodes"],
        ..TRANSIENT
    },
    Cause {
        id: "scale.down.error.failed.to.delete.node.min.size.reached",
        title: "a node was not deleted because its pool had reached its minimum size",
        ..POOL_MINIMUM
    },
    Cause {
        id: "scale.down.error.failed.to.delete.node.other",
        title: "the cloud did not delete a node",
        ..UNEXPLAINED
    },
    Cause {
        id: "scale-down-not-underused",
        title: "a node's requests are above the scale-down threshold",
        meaning: "The autoscaler goes by requests, not use: by default a node must be at most \
                  half requested.",
        check: &["kubectl describe node NODE, under Allocated resources"],
        fix: &[
            "lower requests that are above real use, or raise --scale-down-utilization-threshold",
        ],
        rules: &["requests-pin-node", "requests-sized-for-startup"],
        patterns: &[
            r"is above the scale-down utilization threshold",
            r"not suitable for removal - .*utilization too big",
        ],
        ..AUTOSCALER
    },
    Cause {
        id: "scale-down-do-not-disrupt",
        title: "a do-not-disrupt annotation keeps a node",
        sender: "Karpenter",
        meaning: "karpenter.sh/do-not-disrupt on the node or one of its pods stops consolidation.",
        fix: &["remove the annotation from long-running pods, and protect them with a budget"],
        rules: BLOCKED,
        patterns: &[
            r#"(?:has|through the) \\*"?karpenter\.sh/do-not-(?:disrupt|evict)\\*"? annotation"#,
        ],
        ..AUTOSCALER
    },
    Cause {
        id: "scale-down-no-cheaper-node",
        title: "a node stays because nothing cheaper would hold its pods",
        sender: "Karpenter",
        meaning: "Its pods do not fit on the other nodes, and no allowed instance type that fits \
                  their requests costs less. No budget or annotation is in the way.",
        check: &[
            "the pods' requests beside their use, and the instance types that the NodePool allows",
        ],
        fix: &["lower requests that are above real use, or allow smaller instance types"],
        rules: &["requests-pin-node", "requests-sized-for-startup"],
        patterns: &[
            r"(?i)can't replace with a cheaper node",
            r"SpotToSpotConsolidation (?:is disabled|requires \d+ cheaper)",
        ],
        ..AUTOSCALER
    },
    Cause {
        id: "scale-up-refused",
        title: "the autoscaler will not add a node for a Pending pod",
        meaning: "No node that it could make would take the pod, or the pool is at its limit. Waiting \
                  changes nothing.",
        check: &[
            "the pod's selectors, tolerations and requests, beside each pool's labels, taints, \
                  sizes and limits",
        ],
        fix: &["correct the pod, or add the label or a larger size to a pool, or raise its limit"],
        rules: &["pods-unschedulable"],
        patterns: &[
            r"(?i)incompatible with (?:nodepool|provisioner) ",
            r"(?:Could not|Failed to|could not) schedule pod.*(?:incompatible requirements|no instance type|did not tolerate)",
            r"all available instance types exceed limits for (?:nodepool|provisioner)",
            r"pod didn't trigger scale-up|\bNotTriggerScaleUp\b",
        ],
        superseded_by: &["scheduling-"],
        details: &[
            Detail::quote("pool", r#"(?:nodepool|provisioner):? \\*"([\w.-]+)"#),
            Detail::quote("label", r#"label \\*"([^"\\]+)\\*" does not have known values"#),
        ],
        ..AUTOSCALER
    },
    Cause {
        id: "gke-instance-group-permission",
        title: "GKE may not resize the node pool, so the node stays cordoned",
        sender: "Google Cloud IAM; no pod or budget is at fault",
        meaning: "The Google APIs service agent, \
                  PROJECT_NUMBER@cloudservices.gserviceaccount.com, lacks the permission \
                  compute.instanceGroups.update. The node is drained but cannot be deleted.",
        check: &["gcloud projects get-iam-policy PROJECT, for that account's roles"],
        fix: &["give that account the Editor role (roles/editor) on the project again"],
        patterns: &[
            r"(?i)(?:required|permission|denied).*compute\.instanceGroups\.update\b|compute\.instanceGroups\.update\b.*permission",
        ],
        details: &[Detail::quote("group", r"permission for '([^']+)'")],
        ..Cause::BLANK
    },
];
