//! What the eviction API and `kubectl drain` answer.

use super::{Cause, Detail};

const EVICTION_API: &str = "the API server's eviction endpoint";
const ASK_THE_CLUSTER: &str =
    "seaworthy triage --cluster names the budget, the field and the pods behind it";

const POD: Detail = Detail {
    label: "pod",
    pattern: r#"evicting pods/\\?"([\w.-]+)\\?" -n \\?"([\w-]+)|failed to evict pod ([\w-]+/[\w.-]+)"#,
    describe: |groups| match groups {
        [name, namespace, ""] => format!("{namespace}/{name}"),
        _ => groups.concat(),
    },
};

const BUDGET: Detail = Detail::quote(
    "budget",
    r#"[Tt]he disruption budget ([\w.-]+) (?:is still|does not)|poddisruptionbudget\.policy \\?"([\w.-]+)"#,
);

const HEALTHY_COUNTS: Detail = Detail {
    label: "budget",
    pattern: r"disruption budget ([\w.-]+) needs (\d{1,9}) healthy pods and has (\d{1,9})",
    describe: explain_healthy_counts,
};

fn explain_healthy_counts(groups: &[&str]) -> String {
    let [budget, needs, has] = groups else { return groups.concat() };
    let meaning = match (needs.parse::<u32>().unwrap_or(0), has.parse::<u32>().unwrap_or(0)) {
        (0, 0) => {
            "its only pods are unready, and a budget that needs none still holds them".to_owned()
        }
        (needs, has) if has < needs => {
            format!("{} short, so pods are unready or missing", needs - has)
        }
        (needs, has) if has == needs => "none to spare".to_owned(),
        _ => "it could not count the replicas, as happens with pods that have no scalable owner"
            .to_owned(),
    };
    format!("{budget} needs {needs} healthy and has {has}: {meaning}")
}

pub(super) const CAUSES: &[Cause] = &[
    Cause {
        id: "eviction-budget",
        title: "a PodDisruptionBudget refused an eviction (429)",
        sender: EVICTION_API,
        meaning: "The budget allows no disruption at the moment. This 429 is not a rate limit: \
                  retrying more slowly changes nothing, and kubectl drain retries for ever.",
        check: &[
            "kubectl get pdb --all-namespaces, for 0 under ALLOWED DISRUPTIONS",
            ASK_THE_CLUSTER,
        ],
        fix: &[
            "if pods are unready, repair them, or set unhealthyPodEvictionPolicy: AlwaysAllow on \
             the budget",
            "if all are healthy, set maxUnavailable: 1 on the budget, or run more replicas",
        ],
        rules: &[
            "pdb-blocks-eviction",
            "pdb-unhealthy-pods-stuck",
            "operator-budget-blocks-eviction",
        ],
        patterns: &[
            r"(?i)would violate the pod'?s disruption budget",
            r"disruption budget [\w.-]+ (?:needs \d+ healthy pods|is still being processed|does not allow evicting)",
            r#"\b(?:[Rr]eason|[Tt]ype|[Cc]ause)\\?["']?[:= ] *\\?["']?DisruptionBudget\b"#,
        ],
        superseded_by: &["eviction-sync-failed", "eviction-budget-status"],
        details: &[POD, HEALTHY_COUNTS, BUDGET],
        ..Cause::BLANK
    },
    Cause {
        id: "eviction-sync-failed",
        title: "a PodDisruptionBudget cannot count its pods, so it refuses every eviction (429)",
        sender: "the disruption controller, through the budget's status",
        meaning: "maxUnavailable and percentages need the replica count of every selected pod's \
                  owner. One owner that has none, such as a Job or a DaemonSet, fails the whole \
                  budget.",
        check: &[
            "kubectl describe pdb BUDGET -n NAMESPACE, for the SyncFailed condition",
            ASK_THE_CLUSTER,
        ],
        fix: &["narrow the selector to leave those pods out, or use an integer minAvailable"],
        rules: &["pdb-unscalable-owner"],
        patterns: &[
            r"does not implement the scale subresource",
            r"does not allow evicting pods currently because it failed sync",
            r"\bCalculateExpectedPodCountFailed\b",
        ],
        details: &[POD, BUDGET, Detail::quote("owner", r"([\w.-]+) does not implement the scale")],
        ..Cause::BLANK
    },
    Cause {
        id: "eviction-two-budgets",
        title: "two PodDisruptionBudgets select one pod (500)",
        sender: EVICTION_API,
        meaning: "The server will not choose between budgets, whatever they allow. Nothing is \
                  wrong with the server, and the pod can never be evicted.",
        check: &[
            "kubectl get pdb -n NAMESPACE -o yaml, and compare the selectors",
            ASK_THE_CLUSTER,
        ],
        fix: &["delete one budget, or narrow the selectors until each pod has one"],
        rules: &["pdb-overlap"],
        patterns: &[r"(?i)pod has more than one PodDisruptionBudget"],
        details: &[POD],
        ..Cause::BLANK
    },
    Cause {
        id: "eviction-budget-status",
        title: "a PodDisruptionBudget's status is out of order (403)",
        sender: EVICTION_API,
        meaning: "The status shows a negative allowance, or too many evictions that the \
                  disruption controller has not confirmed. This 403 is not about permissions.",
        check: &[
            "kubectl get pdb BUDGET -n NAMESPACE -o yaml, for disruptionsAllowed and disruptedPods",
        ],
        fix: &["restore kube-controller-manager, which keeps the status, and pause evictions \
                until it catches up"],
        patterns: &[r"pdb disruptions allowed is negative", r"DisruptedPods map too big"],
        details: &[POD, BUDGET],
        ..Cause::BLANK
    },
    Cause {
        id: "eviction-forbidden",
        title: "the caller may not evict pods (403)",
        sender: "the API server's authorizer",
        meaning: "Evicting is its own permission; the right to delete pods does not include it.",
        check: &["kubectl auth can-i create pods --subresource=eviction -n NAMESPACE --as USER"],
        fix: &["grant the verb create on pods/eviction in the core API group"],
        patterns: &[r#"cannot create resource \\*"pods/eviction"#],
        details: &[Detail::quote("user", r#"User \\*"([^"\\]+)"#), POD],
        ..Cause::BLANK
    },
    Cause {
        id: "eviction-namespace-terminating",
        title: "the pod's namespace is being deleted, so it cannot be evicted (403)",
        sender: "the API server's namespace admission",
        meaning: "An eviction counts as new content, which a terminating namespace refuses. The \
                  pod goes when the namespace does.",
        check: &[
            "kubectl get namespace NAMESPACE -o yaml, for the conditions that say what is left",
        ],
        fix: &["wait, or delete the pod directly; if it stays, repair the controller that owns \
                its finalizer"],
        patterns: &[
            r"(?i)evict.*unable to create new content in namespace \S+ because it is being terminated",
        ],
        details: &[Detail::quote("namespace", r"new content in namespace ([\w-]+)")],
        ..Cause::BLANK
    },
    Cause {
        id: "drain-gave-up",
        is_symptom: true,
        title: "a drain ran out of time with pods still on the node",
        sender: "the provider's upgrade, or kubectl drain",
        meaning: "This is the symptom. Usually a budget refused every eviction, or an evicted pod's \
                  replacement tolerates the cordon and came back to the node.",
        check: &[ASK_THE_CLUSTER, "seaworthy simulate upgrade --cluster shows where it would stop"],
        fix: &["repair the budget or the toleration, and start the upgrade again"],
        rules: &["pdb-blocks-eviction", "operator-budget-blocks-eviction", "tolerates-cordon"],
        patterns: &[
            r"\bPodEvictionFailure\b|Reached max retries while trying to evict pods",
            r"\bPodDrainFailure\b|Drain node \S+ failed when evicting pod",
            r"(?i)drain did not complete within|global timeout reached: \d",
        ],
        superseded_by: &["eviction-"],
        details: &[POD],
        ..Cause::BLANK
    },
    Cause {
        id: "drain-needs-flag",
        title: "kubectl drain stopped before evicting anything",
        sender: "kubectl itself; the server refused nothing",
        meaning: "The node has pods that would lose data or would not come back, and kubectl \
                  wants consent. The node is left cordoned.",
        check: &["the pods that the message lists"],
        fix: &[
            "--ignore-daemonsets leaves DaemonSet pods running",
            "--delete-emptydir-data discards emptyDir volumes",
            "--force deletes pods that have no controller, for good",
        ],
        patterns: &[
            r"\(use --(?:ignore-daemonsets to ignore|(?:delete-(?:emptydir|local)-data|force) to override)\)",
        ],
        details: &[Detail::quote("wants", r"\(use (--[a-z-]+) to")],
        ..Cause::BLANK
    },
];
