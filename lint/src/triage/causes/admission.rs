//! Why the API server refuses an object, or the pods that a controller makes of it.

use super::{Cause, Detail};

const API_SERVER: Cause = Cause { sender: "the API server's admission", ..Cause::BLANK };
const QUOTA_RULES: &[&str] = &["quota-rejects-pod"];
const DESCRIBE_QUOTA: &str = "kubectl describe resourcequota -n NAMESPACE";

pub(super) const CAUSES: &[Cause] = &[
    Cause {
        id: "quota-exceeded",
        title: "a ResourceQuota has no room left",
        meaning: "The Deployment is accepted and its pods are refused one by one. A rollout needs \
                  room for its surge pods too, and terminating pods still count.",
        check: &[DESCRIBE_QUOTA],
        fix: &["raise the quota or lower the requests; for a rollout alone, set maxUnavailable: 1"],
        rules: &["quota-rejects-pod", "rollout-deadlock"],
        patterns: &[r"\bexceeded quota: [\w.-]+"],
        details: &[
            Detail::quote("quota", r"exceeded quota: ([\w.-]+)"),
            Detail::quote("requested", r"requested: (\S+), used"),
            Detail::quote("used", r"used: (\S+), limited"),
            Detail::quote("limited", r"limited: ([\w./=,-]*\w)"),
        ],
        ..API_SERVER
    },
    Cause {
        id: "quota-needs-resources",
        title: "a ResourceQuota demands a request or limit that a container lacks",
        meaning: "Every container must set what the quota counts, init containers and injected \
                  sidecars too.",
        check: &["the containers that the message names"],
        fix: &["set those values in them, or give the namespace a LimitRange with defaults"],
        rules: QUOTA_RULES,
        patterns: &[r"failed quota: [\w.-]+: must specify"],
        details: &[
            Detail::quote("quota", r"failed quota: ([\w.-]+)"),
            Detail::quote("unset", r"((?:limits\.|requests\.)?(?:cpu|memory) for: [\w,-]*\w)"),
        ],
        ..API_SERVER
    },
    Cause {
        id: "quota-priority-scope",
        title: "the pod's priority class needs a ResourceQuota in its namespace",
        meaning: "The cluster allows that class only in namespaces with a quota for it. GKE does so \
                  for system-node-critical and system-cluster-critical.",
        check: &["the pod's priorityClassName", DESCRIBE_QUOTA],
        fix: &[
            "add a ResourceQuota whose scopeSelector names the class, or use a class of your own",
        ],
        patterns: &[r"insufficient quota to (?:match these scopes|consume):"],
        details: &[Detail::quote("classes", r"PriorityClass In \[([^\]]+)\]")],
        ..API_SERVER
    },
    Cause {
        id: "limitrange-refused",
        title: "a pod's requests and limits are refused, usually through a LimitRange",
        meaning: "An amount is outside the namespace's LimitRange, or a request is above the limit. \
                  If the manifest has no such limit, a LimitRange gave it as a default.",
        check: &["kubectl describe limitrange -n NAMESPACE, beside the container's resources"],
        fix: &["write both the request and the limit, within the LimitRange's bounds"],
        rules: &["requests-exceed-limits", "quota-rejects-pod"],
        patterns: &[
            r"must be less than or equal to (?:cpu|memory|ephemeral-storage) limit",
            r"\b(?:minimum|maximum) [\w./-]+ usage per (?:Container|Pod|PersistentVolumeClaim) is",
            r"max limit to request ratio per (?:Container|Pod) is",
        ],
        ..API_SERVER
    },
    Cause {
        id: "pod-security-refused",
        title: "the namespace's Pod Security level refuses the pod",
        meaning: "The label pod-security.kubernetes.io/enforce applies to pods alone, so the \
                  Deployment is accepted and never gets one.",
        check: &["the checks that the message lists, and the namespace's labels"],
        fix: &["set the fields that it names, or lower the namespace's level"],
        rules: &["pod-security-violated"],
        patterns: &[r#"\bviolates PodSecurity \\*""#],
        details: &[Detail::quote("level", r#"PodSecurity \\*"([\w:.]+)"#)],
        ..API_SERVER
    },
    Cause {
        id: "reference-not-found",
        title: "a pod names an object or a key that does not exist",
        sender: "the API server for a ServiceAccount or class, the scheduler for a claim, the \
                 kubelet for a ConfigMap or Secret",
        meaning: "Nothing checks a reference when the workload is applied. Its pods are refused, or \
                  wait until the object appears.",
        check: &["the name's spelling, and that the object is in the pod's own namespace"],
        fix: &["create the object or the key, or correct the name"],
        rules: &["reference-missing"],
        patterns: &[
            r"no PriorityClass with name \S+ was found",
            r"couldn't find key \S+ in (?:Secret|ConfigMap)",
            r"references non-existent (?:secret|config) key",
            r#"(?:Error: |failed for volume \S+ : \[?|forbidden: |rejected: |account \S+ |available: )(?:secrets?|configmaps?|serviceaccount|RuntimeClass|persistentvolumeclaim) \\*"[^"\\ ]+\\*" not found"#,
            r#"^\s*(?:secret|configmap|persistentvolumeclaim) \\*"[^"\\ ]+\\*" not found"#,
            r#"storageclass\.storage\.k8s\.io \\*"[^"\\ ]+\\*" not found"#,
        ],
        details: &[
            Detail::quote("missing", r#"(\w+ )\\*"([^"\\ ]+)\\*" not found"#),
            Detail::quote(
                "missing",
                r"no (PriorityClass )with name (\S+)|find (key \S+ in \w+ [\w./-]*\w)",
            ),
        ],
        ..Cause::BLANK
    },
    Cause {
        id: "webhook-unreachable",
        title: "the API server could not call a webhook that fails closed",
        meaning: "The webhook refused nothing: it did not answer, and its failurePolicy is Fail. If \
                  it gates its own pods, it cannot come back by itself.",
        check: &[
            "seaworthy triage --cluster names the webhooks that have no ready pod",
            "for a timeout, whether the control plane may reach the pods' port; for x509, the caBundle",
        ],
        fix: &[
            "repair its pods, or delete its configuration if it was uninstalled",
            "to get moving now, set its failurePolicy to Ignore until it is back",
        ],
        rules: &["webhook-blocks-itself", "webhook-single-replica"],
        patterns: &[r#"failed calling (?:admission )?webhook \\*""#],
        // The server logs this for a webhook that fails open too, and then admits the request.
        unless: Some("failing open"),
        details: &[
            Detail::quote("webhook", r#"webhook \\*"([^"\\]+)"#),
            Detail::quote(
                "call saw",
                r#"(no endpoints available|connection refused|context deadline exceeded|i/o timeout|x509|service \S+ not found)"#,
            ),
        ],
        ..API_SERVER
    },
    Cause {
        id: "admission-denied",
        title: "a policy or a webhook of this cluster refused the request",
        sender: "the webhook or ValidatingAdmissionPolicy that the message names",
        meaning: "It was reached, and said no. The rest of the message is its own.",
        check: &["the rest of the message"],
        fix: &["change the object as it asks, or ask the policy's owner for an exemption"],
        rules: &["policy-violated"],
        patterns: &[
            r#"admission webhook \\*"[^"]+" denied the request"#,
            r"ValidatingAdmissionPolicy '[^']+' (?:with binding '[^']+' )?denied request",
        ],
        superseded_by: &["eviction-", "field-"],
        details: &[Detail::quote(
            "by",
            r#"admission webhook \\*"([^"\\]+)|ValidatingAdmissionPolicy '([^']+)"#,
        )],
        ..Cause::BLANK
    },
    Cause {
        id: "field-immutable",
        title: "an update changes a field that cannot be changed",
        sender: "the API server's validation",
        meaning: "A selector, a Job's template, a StatefulSet's claim templates and some other fields \
                  are fixed at creation. A version among the selector's labels changes with each release.",
        check: &["seaworthy lint --cluster FILES names the field, with its old and new value"],
        fix: &[
            "keep the field as it was",
            "or delete the object and apply again; kubectl delete --cascade=orphan keeps its pods",
        ],
        rules: &["immutable-field-versioned", "immutable-field-changed"],
        patterns: &[
            r"\bfield is immutable\b",
            r"updates to statefulset spec for fields other than",
            r"pod updates may not change fields other than",
            r"spec is immutable after creation|may not change once set|cannot change roleRef",
            r"updates to (?:parameters|provisioner|reclaimPolicy) are forbidden",
        ],
        details: &[Detail::quote("field", r"is invalid: \[?([\w.]+)")],
        ..Cause::BLANK
    },
    Cause {
        id: "field-unknown",
        title: "an object has a field that its kind does not",
        sender: "the API server's decoder, or kubectl",
        meaning: "The field is misspelt, indented to the wrong level, or newer than the cluster.",
        check: &["seaworthy lint FILES names the nearest field, or the level where it belongs"],
        fix: &["correct or move the field"],
        rules: &["field-unknown"],
        patterns: &[
            r"(?:strict decoding error:|ValidationError\(\S+\):) unknown field",
            r"field not declared in schema",
        ],
        details: &[Detail::quote(
            "field",
            r#"unknown field \\*"([^"\\]+)|(\S+): field not declared"#,
        )],
        ..Cause::BLANK
    },
    Cause {
        id: "pods-not-created",
        is_symptom: true,
        title: "a controller cannot create its pods",
        sender: "the workload's controller",
        meaning: "This is the symptom. No pod exists, so there is none to describe; the API server's \
                  answer is in the controller's event.",
        check: &["kubectl get events -n NAMESPACE --field-selector reason=FailedCreate"],
        fix: &["repair what the API server objects to"],
        rules: &["quota-rejects-pod", "pod-security-violated", "reference-missing"],
        patterns: &[r"\b(?:FailedCreate|ReplicaFailure)\b", r"\bError creating: "],
        fragments: &[
            r#"^\s*(?:- )?"?(?:[Rr]eason|[Tt]ype)"?:\s+"?(?:FailedCreate|ReplicaFailure)"?,?\s*$"#,
        ],
        context_lines: 10,
        superseded_by: &[
            "quota-",
            "limitrange-",
            "pod-security-",
            "reference-",
            "webhook-",
            "admission-",
        ],
        ..Cause::BLANK
    },
];
