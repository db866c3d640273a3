//! Why a container was killed, or is not ready.

use super::{Cause, Detail};

const KUBELET: Cause = Cause { sender: "the kubelet", ..Cause::BLANK };
const PROBE_SAW: Detail = Detail::quote(
    "probe saw",
    r"(connection refused|context deadline exceeded|statuscode: \d+|timed out|i/o timeout)",
);
const MEASURE: &str = "seaworthy profile measures the start's time and its CPU and memory peaks";

pub(super) const CAUSES: &[Cause] = &[
    Cause {
        id: "oom-killed",
        title: "a container was killed for memory (OOMKilled, exit 137)",
        sender: "the Linux kernel, reported by the kubelet",
        meaning: "The container reached its memory limit, or the node ran out. Within minutes of \
                  a start it is usually the startup peak, which averaged graphs hide.",
        check: &[
            "kubectl describe pod POD -n NAMESPACE, for the limit and the Last State's start and \
             finish",
            MEASURE,
        ],
        fix: &[
            "raise the memory limit above the peak",
            "keep the heap (-Xmx, -XX:MaxRAMPercentage=75.0, --max-old-space-size) to 75% of the \
             limit at most, and to half for a small JVM or a data store; leave it to a buildpack \
             that sizes it",
        ],
        rules: &["limit-below-startup-peak", "heap-exceeds-limit"],
        patterns: &[
            // `docker inspect` and CRI dumps print `OOMKilled: false` for every healthy container,
            // which must not match.
            r#"(?i)\bOOM-?Killed\b\\?"?(?:$|[^:="\\]|[:=]\s*(?:$|[^f\s]))"#,
            r"Memory cgroup out of memory: Kill",
        ],
        ..Cause::BLANK
    },
    Cause {
        id: "exit-137",
        title: "a container was killed with SIGKILL (exit 137)",
        sender: "the kernel or the kubelet; the code alone does not say which",
        meaning: "137 is 128 + 9. With the reason OOMKilled it was memory. With the reason Error, \
                  the process usually outlived its grace period after a failed liveness probe, an \
                  eviction or a deletion.",
        check: &["kubectl describe pod POD -n NAMESPACE, for the Last State's reason and for \
                  Killing events"],
        fix: &[
            "for OOMKilled, raise the memory limit above the peak",
            "otherwise add a startupProbe, or handle SIGTERM within terminationGracePeriodSeconds",
        ],
        rules: &["limit-below-startup-peak", "liveness-kills-startup"],
        patterns: &[r#"(?i)\bexit(?:ed)?(?: with)?[ _-]?(?:code|status)?\\?"?[ :=(]{1,8}137\b"#],
        fragments: &[r#"^\s*"?(?:Exit Code|exitCode)"?:\s+137,?\s*$"#],
        context_lines: 3,
        superseded_by: &["oom-killed"],
        ..Cause::BLANK
    },
    Cause {
        id: "probe-startup",
        title: "a startup probe failed",
        meaning: "A few failures are normal while a container starts. After failureThreshold of \
                  them it is killed and starts again from nothing, and a low CPU limit makes \
                  every start that slow.",
        check: &["whether the restart count rises", MEASURE],
        fix: &["raise failureThreshold until failureThreshold × periodSeconds covers the start, \
                or raise the CPU limit"],
        rules: &["liveness-kills-startup", "startup-cpu-starved"],
        patterns: &[
            r"(?i)startup probe (?:failed|errored)|failed startup probe",
            r#"Probe failed.*probeType\W+Startup"#,
        ],
        details: &[PROBE_SAW, Detail::quote("container", r"Container ([\w-]+) failed")],
        ..KUBELET
    },
    Cause {
        id: "probe-liveness",
        title: "a liveness probe failed",
        meaning: "After failureThreshold failures the container is restarted. With default \
                  settings and no startupProbe that is 20 to 31 seconds after it starts, so a \
                  slower start never finishes.",
        check: &[
            "whether it fails soon after each start (too impatient) or later (a hang, or CPU \
             throttling)",
            MEASURE,
        ],
        fix: &[
            "at start: add a startupProbe that covers the slowest start, and raise a low CPU limit",
            "later: raise timeoutSeconds, and keep other services out of the check",
        ],
        rules: &["liveness-kills-startup", "startup-cpu-starved"],
        patterns: &[
            r"(?i)liveness probe (?:failed|errored)|failed liveness probe",
            r"Probe failed.*probeType\W+Liveness",
        ],
        details: &[PROBE_SAW, Detail::quote("container", r"Container ([\w-]+) failed")],
        ..KUBELET
    },
    Cause {
        id: "probe-readiness",
        title: "a readiness probe failed",
        meaning: "The pod gets no traffic and counts as unhealthy for its disruption budget, but \
                  is not restarted. That is normal while it starts or stops.",
        check: &["whether the pod becomes Ready; if not, the probe's port and path, and the \
                  container's log"],
        fix: &["correct the probe or the application; for a slow start, raise the CPU limit"],
        rules: &["probe-port-unknown", "startup-stalls-rollout"],
        patterns: &[
            r"(?i)readiness probe (?:failed|errored)",
            r"Probe failed.*probeType\W+Readiness",
        ],
        details: &[PROBE_SAW],
        ..KUBELET
    },
    Cause {
        id: "node-pressure",
        title: "a node ran short and evicted a pod",
        meaning: "This eviction ignores disruption budgets. Pods that use more than they request \
                  go first.",
        check: &["the pod's requests beside its use, and kubectl describe node NODE"],
        fix: &["request what the pod really uses, and set limits on its neighbours"],
        rules: &["requests-missing", "memory-limit-missing"],
        patterns: &[r"The node was low on resource"],
        details: &[Detail::quote("resource", r"low on resource: \[?([\w-]+)")],
        ..KUBELET
    },
    Cause {
        id: "crash-loop",
        is_symptom: true,
        title: "a container keeps exiting (CrashLoopBackOff)",
        meaning: "This is the symptom: the kubelet is waiting before the next restart. Meanwhile \
                  the pod is unhealthy for its disruption budget and can hold up a drain.",
        check: &[
            "kubectl logs POD -n NAMESPACE --previous, and the Last State in kubectl describe pod",
        ],
        fix: &["repair what the last run reports; unhealthyPodEvictionPolicy: AlwaysAllow keeps \
                drains moving"],
        rules: &["pdb-unhealthy-pods-stuck"],
        patterns: &[r"\bCrashLoopBackOff\b", r"(?i)back-off (?:\S+ )?restarting failed container"],
        superseded_by: &["oom-killed", "probe-startup", "probe-liveness"],
        ..KUBELET
    },
    Cause {
        id: "rollout-stalled",
        is_symptom: true,
        title: "a rollout made no progress before its deadline",
        sender: "the Deployment controller",
        meaning: "This is the symptom: new pods are Pending, failing, or slower to start than \
                  progressDeadlineSeconds. Nothing is rolled back.",
        check: &["seaworthy triage --cluster -n NAMESPACE, for what holds the new pods"],
        fix: &["repair the new pods, or kubectl rollout undo"],
        rules: &["rollout-deadlock", "startup-stalls-rollout"],
        patterns: &[r"exceeded its progress deadline", r"\bProgressDeadlineExceeded\b"],
        superseded_by: &["scheduling-"],
        ..Cause::BLANK
    },
];
