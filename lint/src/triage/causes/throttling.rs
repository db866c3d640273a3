//! Who slows a Kubernetes client down: the API server, or the client itself.

use super::{Cause, Detail};

pub(in crate::triage) const FAIRNESS_REJECTED: &str = "apf-rejected";
pub(in crate::triage) const FAIRNESS_HEADERS: &str = "apf-headers";
pub(in crate::triage) const SENDER_UNKNOWN: &str = "429-sender-unknown";

/// A response with its headers and an indented body fits in this many lines.
const RESPONSE_LINES: u64 = 25;

const SCHEMA_UID: Detail =
    Detail::quote("schema uid", r"(?i)FlowSchema[- ]UID\W{1,12}([0-9a-f-]{36})");
const LEVEL_UID: Detail =
    Detail::quote("level uid", r"(?i)PriorityLevel-UID\W{1,12}([0-9a-f-]{36})");
const NAME_THE_LEVEL: &str =
    "with --cluster, triage names the level, the schema and the reason, and any UID in this text";

pub(super) const CAUSES: &[Cause] = &[
    Cause {
        id: FAIRNESS_REJECTED,
        title: "API Priority and Fairness rejected a request (429)",
        sender: "the API server's flow control (its max-in-flight limit, where that is turned off)",
        meaning: "The request's priority level had no free seat, and its queue was full, too slow \
                  or absent. Raising the client's QPS makes this worse.",
        check: &[
            NAME_THE_LEVEL,
            "kubectl get --raw /metrics | grep apiserver_flowcontrol_rejected_requests_total",
        ],
        fix: &[
            "call less: watch instead of polling, page and filter lists, honour Retry-After",
            "or give the flow its own level, with a FlowSchema and a PriorityLevelConfiguration",
            "if several levels reject at once, the control plane needs more capacity",
        ],
        rules: &["flowschema-risky", "client-qps-excessive"],
        patterns: &[
            r"(?i)the server has received too many requests",
            r"(?i)Too many requests, please try again later",
            r#"due to server-side throttling, FlowSchema UID: \\*"[0-9a-f]"#,
            r"\bapf_pl=.*\bresp=429\b",
        ],
        // When a budget refuses an eviction, the server's log and client-go's retry message have
        // these same words.
        unless: Some("/eviction"),
        superseded_by: &["eviction-", "registry-", "api-server-"],
        details: &[
            SCHEMA_UID,
            LEVEL_UID,
            Detail::quote("level", r#"apf_pl=\\?"([\w.-]+)"#),
            Detail::quote("schema", r#"apf_fs=\\?"([\w.:-]+)"#),
        ],
        ..Cause::BLANK
    },
    Cause {
        id: "client-throttling",
        title: "the client's own rate limiter held a request back (no 429)",
        sender: "client-go, inside the program that wrote the line; the server refused nothing",
        meaning: "The program makes requests faster than its own QPS and burst allow (client-go's \
                  default is 5 and 10), so they wait before they are sent.",
        check: &["the program's QPS and burst flags, often --kube-api-qps and --kube-api-burst"],
        fix: &[
            "raise QPS and burst together, to 50 and 100 for a start",
            "more workers will not help: they share the one limiter",
        ],
        rules: &["client-qps-low", "client-qps-workers-mismatch", "client-burst-below-qps"],
        patterns: &[
            r"(?i)client-side throttling, not priority and fairness",
            r"(?i)due to client-side throttling",
            r"\bThrottling request took \d",
            r"\bWaited for \d[\d.hms]*s, request: ?(?:GET|PUT|POST|PATCH|DELETE):",
            r"client rate limiter Wait returned an error: rate: Wait",
        ],
        details: &[Detail::quote(
            "waited",
            r#"(?:Waited for |request took |delay\\?"?[=:] ?\\?")(\d[\d.hms]*s)\b"#,
        )],
        ..Cause::BLANK
    },
    Cause {
        id: "client-deadline",
        title: "a request's deadline passed before the client sent it (no 429)",
        sender: "client-go, inside the program that wrote the line",
        meaning: "The limiter is the first step to notice an expired deadline, so it takes the \
                  blame even when the time was spent elsewhere, as in a Helm --wait that runs out.",
        check: &["the same log for \"client-side throttling\"; without such lines the limiter is \
                  not the cause"],
        fix: &["with those lines, raise QPS and burst; without them, find what the program was \
                waiting for"],
        patterns: &[r"client rate limiter Wait returned an error: context deadline exceeded"],
        ..Cause::BLANK
    },
    Cause {
        id: "leader-election-lost",
        title: "a controller could not renew its lease, and exits",
        sender: "client-go's leader election, inside the program that wrote the line",
        meaning: "No renewal got through within the deadline, 10 seconds by default. The API server \
                  was slow or away, the program's own rate limiter held the request, or its CPU \
                  limit starved it.",
        check: &["whether other controllers lost their leases at that time; if not, this log for \
                  throttling, and the pod's CPU limit"],
        fix: &[
            "raise the client's QPS or the CPU limit; for a slow control plane, lengthen the lease \
                and its renew deadline",
        ],
        rules: &["client-qps-low", "flowschema-risky"],
        patterns: &[r"(?i)failed to renew lease\b", r"(?i)\bleader ?election lost\b"],
        details: &[Detail::quote("lease", r#"renew lease(?:" lock=")? ?([\w./-]*\w)"#)],
        ..Cause::BLANK
    },
    Cause {
        id: "api-server-not-ready",
        title: "the API server is starting or stopping (429)",
        sender: "the API server's watch cache or its shutdown filter, not flow control",
        meaning: "It asks clients to come back while it fills a cache or hands over to another \
                  replica.",
        check: &["whether it passes within a minute; if one resource keeps failing, its CRD's \
                  conversion webhook"],
        fix: &["retry; priority levels and client QPS play no part"],
        patterns: &[
            r"storage is \(re\)initializing",
            r"The apiserver is shutting down, please try again later",
        ],
        ..Cause::BLANK
    },
    Cause {
        id: FAIRNESS_HEADERS,
        is_symptom: true,
        title: "API Priority and Fairness classified a request",
        sender: "the API server",
        meaning: "These headers name the request's schema and level by UID. They are on \
                  successful responses too, and this text shows no rejection with them.",
        check: &[NAME_THE_LEVEL],
        fix: &["if the status was 429 and no disruption budget is named: call less, or give the \
                flow its own level"],
        fragments: &[r"(?i)\bX-Kubernetes-PF-(?:FlowSchema|PriorityLevel)-UID\b"],
        context_lines: RESPONSE_LINES,
        superseded_by: &[FAIRNESS_REJECTED, "eviction-", "api-server-"],
        details: &[SCHEMA_UID, LEVEL_UID],
        ..Cause::BLANK
    },
    Cause {
        id: SENDER_UNKNOWN,
        is_symptom: true,
        title: "a 429 that does not say who sent it",
        sender: "not recognised; any server or proxy can answer 429",
        meaning: "In Kubernetes the possible senders need opposite fixes, and this text has the \
                  sign of none.",
        check: &[
            "the response's body and headers (kubectl -v=8 shows them); give them to triage",
            "a disruption budget says \"would violate the pod's disruption budget\"",
            "the API server's flow control sends Retry-After with X-Kubernetes-PF-* headers",
            "an image registry says \"toomanyrequests\"",
        ],
        patterns: &[
            r"(?i)\btoo many requests\b",
            r"\bTooManyRequests\b",
            r#"(?i)\b(?:http|status|status_?code|code|error)\\?"?[ :=]{1,3}429\b(?:[^.:\d]|[.:]\D|[.:]?$)"#,
            r"^\s*429\s*$|\bresp=429\b|due to server-side throttling",
        ],
        fragments: &[
            r"\bHTTP/[\d.]+ 429\b",
            r#"Response Status: 429\b|"Response".* status="429"#,
            r"(?:^|Exception: )\(429\)\s*$|^\s*Reason: Too Many Requests\s*$",
            r#"^\s*"?(?:code"?: 429|reason"?: "?TooManyRequests"?),?\s*$"#,
        ],
        context_lines: RESPONSE_LINES,
        superseded_by: &[FAIRNESS_REJECTED, "eviction-", "registry-", "api-server-"],
        ..Cause::BLANK
    },
];
