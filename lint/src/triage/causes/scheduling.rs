//! The reasons in a `FailedScheduling` message. One message can give several, each for some of the
//! nodes.

use super::{Cause, Detail};

const SCHEDULER: Cause = Cause { sender: "kube-scheduler", ..Cause::BLANK };
const LABELS: &str = "kubectl get nodes --show-labels";

const fn nodes(pattern: &'static str) -> Detail {
    Detail::quote("nodes", pattern)
}

/// From the scheduler's last filter to its first. A node that got as far as a late filter nearly fitted,
/// so that reason is the one that matters.
pub(super) const CAUSES: &[Cause] = &[
    Cause {
        id: "scheduling-spread",
        title: "a topology spread constraint leaves the pod Pending",
        meaning: "With DoNotSchedule a pod may go only where the skew stays within maxSkew. The \
                  emptiest domain sets that limit even when its nodes are full, cordoned or lost, \
                  and too few domains for minDomains set it to zero.",
        check: &[
            "seaworthy triage --cluster gives the count in each domain and the constraint's field",
        ],
        fix: &[
            "make room in the emptiest domain, or delete its dead Node objects",
            "set nodeTaintsPolicy: Honor so that cordoned and lost nodes do not count",
            "or raise maxSkew, or set whenUnsatisfiable: ScheduleAnyway",
        ],
        rules: &["spread-too-strict", "spread-selector-too-broad"],
        patterns: &[r"didn't match pod topology spread constraints\s*(?:$|[^ (]|\((?:[^m]|$))"],
        details: &[nodes(
            r"(\d+) node\(s\) didn't match pod topology spread constraints\s*(?:$|[^ (])",
        )],
        ..SCHEDULER
    },
    Cause {
        id: "scheduling-pod-affinity",
        title: "required pod affinity or anti-affinity excludes nodes",
        meaning: "Required anti-affinity allows one pod in each domain, and counts old and \
                  terminating pods, so a rollout or a drain needs a spare domain. Required \
                  affinity needs its partner to be running.",
        check: &["the pod's affinity terms, and its replica count beside the number of domains"],
        fix: &["let the rollout remove a pod first (maxUnavailable: 1), add a node, or make the \
                term preferred"],
        rules: &["rollout-deadlock", "pods-unschedulable"],
        patterns: &[
            r"didn't (?:match pod|satisfy existing pods) (?:anti-affinity rules|affinity rules|affinity/anti)",
        ],
        details: &[nodes(
            r"(\d+) node\(s\) didn't (?:match pod|satisfy existing pods) (?:anti-)?affinity",
        )],
        ..SCHEDULER
    },
    Cause {
        id: "scheduling-topology-label",
        title: "nodes lack the label that a spread constraint names",
        meaning: "A node without the topologyKey's label is refused outright; skew plays no part.",
        check: &[LABELS, "the pod's topologyKey, for a misspelling or a label that was removed"],
        fix: &["correct the key (zones are topology.kubernetes.io/zone), or label the nodes"],
        rules: &["spread-key-unknown"],
        patterns: &[r"topology spread constraints \(missing required label\)"],
        details: &[nodes(
            r"(\d+) node\(s\) didn't match pod topology spread constraints \(missing",
        )],
        ..SCHEDULER
    },
    Cause {
        id: "scheduling-volume",
        title: "the pod's volumes exclude nodes",
        meaning: "A claim is not bound yet, its volume is in another zone or in use, or the node \
                  can attach no more.",
        check: &["kubectl describe pvc -n NAMESPACE, and the node affinity of the bound \
                  PersistentVolume"],
        fix: &["add a node in the volume's zone; for new claims, use volumeBindingMode: \
                WaitForFirstConsumer"],
        rules: &["volume-binding-immediate", "pods-unschedulable", "volume-single-node-shared"],
        patterns: &[
            r"pod has unbound (?:immediate )?PersistentVolumeClaims",
            r"had volume node affinity conflict|didn't match PersistentVolume's node affinity",
            r"node\(s\) (?:exceed max volume count|had no available volume zone|did not have enough free storage)",
            r"didn't satisfy plugin\(s\) \[[\w ]*VolumeBinding",
            r"didn't find available persistent volumes to bind|PersistentVolumeClaim with ReadWriteOncePod",
        ],
        ..SCHEDULER
    },
    Cause {
        id: "scheduling-resources",
        title: "nodes have insufficient resources for the pod's requests",
        meaning: "The scheduler adds up requests, not use, so an idle node can be full. The \
                  largest init container and every sidecar count too.",
        check: &["kubectl describe nodes, under Allocated resources, beside the pod's requests"],
        fix: &["lower requests that are above real use (seaworthy profile measures it), or add \
                or enlarge nodes"],
        rules: &[
            "pods-unschedulable",
            "requests-sized-for-startup",
            "quantity-suspicious",
            "daemonset-priority-missing",
        ],
        patterns: &[
            r"(?:^\s*|[:,] )\d+ (?:Insufficient (?:cpu|memory|pods|ephemeral-storage|hugepages-|[\w.-]+/)|Too many pods)",
            r"(?:FailedScheduling|nodes are available).*\bInsufficient \w",
            r"^\s*Insufficient (?:cpu|memory)\.?\s*$",
        ],
        details: &[Detail {
            label: "nodes",
            pattern: r"(\d+) (?:Insufficient ([\w./-]*\w)|Too many (pods))",
            describe: |groups| match groups {
                [count, resource, ""] => format!("{count} short of {resource}"),
                _ => format!("{} at the limit of pods", groups.first().unwrap_or(&"")),
            },
        }],
        ..SCHEDULER
    },
    Cause {
        id: "scheduling-host-port",
        title: "the pod's hostPort is taken",
        meaning: "A node has room for one pod on each host port, and in a rollout the old pod \
                  still holds it.",
        check: &[
            "the pod's hostPort and hostNetwork, and its replica count beside the number of nodes",
        ],
        fix: &["use a Service instead, or let the rollout remove a pod first (maxUnavailable: 1)"],
        rules: &["rollout-deadlock"],
        patterns: &[r"didn't have free ports for the requested pod ports"],
        details: &[nodes(r"(\d+) node\(s\) didn't have free ports")],
        ..SCHEDULER
    },
    Cause {
        id: "scheduling-node-selector",
        title: "nodes do not match the pod's nodeSelector or node affinity",
        meaning: "Those nodes lack a label that the pod requires.",
        check: &[LABELS],
        fix: &["correct the selector, or add nodes that carry the label"],
        rules: &["pods-unschedulable"],
        patterns: &[r"didn't match (?:Pod's node affinity|node selector)"],
        details: &[nodes(r"(\d+) node\(s\) didn't match (?:Pod's node affinity|node selector)")],
        ..SCHEDULER
    },
    Cause {
        id: "scheduling-taint",
        title: "nodes have a taint that the pod does not tolerate",
        meaning: "That is as intended for control-plane and dedicated nodes. A \
                  node.kubernetes.io/ taint means that the node itself is unwell.",
        check: &["kubectl get nodes -o custom-columns=NAME:.metadata.name,TAINTS:.spec.taints"],
        fix: &["repair or replace unwell nodes; add a toleration only if the pod belongs on \
                those nodes"],
        rules: &["pods-unschedulable"],
        patterns: &[
            r"had untolerated taint",
            r"had taints? (?:\{[^}]*\}, )?that the pod didn't tolerate",
        ],
        details: &[
            nodes(r"(\d+) node\(s\) had (?:untolerated )?taint"),
            Detail::quote("taint", r"taint \{([^}]*)\}"),
        ],
        ..SCHEDULER
    },
    Cause {
        id: "scheduling-cordoned",
        title: "nodes are cordoned",
        meaning: "A drain, an upgrade or an autoscaler marked them unschedulable. They still \
                  count as domains for spread constraints.",
        check: &["kubectl get nodes, for SchedulingDisabled"],
        fix: &[
            "kubectl uncordon NODE, or add a node like it; a pod with a local volume can run nowhere else",
        ],
        patterns: &[r"node\(s\) were unschedulable"],
        details: &[nodes(r"(\d+) node\(s\) were unschedulable")],
        ..SCHEDULER
    },
    Cause {
        id: "scheduling-no-nodes",
        title: "the cluster has no nodes",
        meaning: "No Node object is registered.",
        check: &["kubectl get nodes, then the node pool or the autoscaler"],
        fix: &["add nodes, or find why they cannot join"],
        patterns: &[r"no nodes available to schedule pods"],
        ..SCHEDULER
    },
    Cause {
        id: "scheduling-failed",
        is_symptom: true,
        title: "a pod could not be scheduled",
        meaning: "The reason is missing from this text, or is not recognised.",
        check: &["kubectl describe pod POD -n NAMESPACE, and give the whole FailedScheduling \
                  event to triage"],
        patterns: &[r"\bFailedScheduling\b", r"\b0/\d+ nodes are available"],
        fragments: &[
            r#"^\s*"?[Rr]eason"?:\s+"?FailedScheduling"?,?\s*$"#,
            r"\b0/\d+ nodes are available:\s*$",
        ],
        context_lines: 20,
        superseded_by: &["scheduling-", "reference-", "scale-up-"],
        ..SCHEDULER
    },
];
