//! Why a HorizontalPodAutoscaler does not scale.

use super::{Cause, Detail};

const CONTROLLER: Cause =
    Cause { sender: "the HorizontalPodAutoscaler controller", ..Cause::BLANK };

pub(super) const CAUSES: &[Cause] = &[
    Cause {
        id: "hpa-ambiguous-selector",
        title: "two autoscalers reach the same pods, so both have stopped",
        meaning: "They name one target, or one target's selector also matches the other's pods. KEDA \
                  makes an HPA for each ScaledObject.",
        check: &["kubectl get hpa -n NAMESPACE, and the selectors of their targets"],
        fix: &["keep one autoscaler with all the metrics, or give each workload labels of its own"],
        rules: &["autoscaler-overlap"],
        patterns: &[r"\bAmbiguousSelector\b", r"are controlled by (?:multiple|more than one) HPA"],
        details: &[Detail::quote("autoscalers", r"HPAs: \[([^\]]+)\]")],
        ..CONTROLLER
    },
    Cause {
        id: "hpa-missing-request",
        title: "an autoscaler cannot work out utilisation without a request",
        meaning: "Every container of every pod under the target's selector needs the request, \
                  injected sidecars and other workloads' pods too. A metric for one container \
                  needs that container in each of them.",
        check: &["kubectl get pods -n NAMESPACE -l SELECTOR, and each container's requests"],
        fix: &["add the request, or use a ContainerResource metric or an AverageValue target"],
        rules: &["hpa-without-requests"],
        patterns: &[
            r"\bmissing (?:pod-level )?request for (?:cpu|memory)",
            r"container \S+ not (?:present in metrics for|found in) [Pp]od",
        ],
        details: &[Detail::quote("container", r"request for \w+ (?:in|on) container ([\w-]+)")],
        ..CONTROLLER
    },
    Cause {
        id: "hpa-no-metrics",
        title: "an autoscaler gets no metrics",
        meaning: "The metrics API is absent or down, or has nothing on these pods. That is normal \
                  for a minute after they start. Meanwhile it does not scale on that metric, and \
                  does not scale down at all.",
        check: &[
            "kubectl top pods -n NAMESPACE, and kubectl get apiservices for one that is not available",
        ],
        fix: &[
            "install or repair metrics-server or the metrics adapter; if only these pods lack metrics, make them Ready",
        ],
        patterns: &[
            r"no metrics returned from (?:resource metrics API|custom metrics API|external metrics API|heapster)",
            r"unable to fetch metrics from (?:resource|custom|external) metrics API",
            r"did not receive metrics for (?:any ready|targeted) pods",
        ],
        ..CONTROLLER
    },
    Cause {
        id: "hpa-failing",
        is_symptom: true,
        title: "an autoscaler cannot read its target or a metric",
        meaning: "The rest of the message says which. FailedGetScale usually means that the target \
                  does not exist.",
        check: &["kubectl describe hpa NAME -n NAMESPACE, under Conditions"],
        fix: &["correct scaleTargetRef or the metric"],
        rules: &["reference-missing", "hpa-without-requests"],
        patterns: &[
            r"\b(?:FailedGet(?:Resource|ContainerResource|External|Pods|Object)Metric|FailedComputeMetricsReplicas|FailedGetScale)\b",
        ],
        superseded_by: &["hpa-"],
        ..CONTROLLER
    },
];
