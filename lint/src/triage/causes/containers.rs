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
        rules: &["limit-below-startup-peak", "heap-exceeds-limit", "emptydir-exceeds-limit"],
        patterns: &[
            // `docker inspect` and CRI dumps print `OOMKilled: false` for every healthy container,
            // which must not match.
            r#"(?i)\bOOM-?Killed\b\\?"?(?:$|[^:="\\]|[:=]\s*(?:$|[^f\s]))"#,
            r"Memory cgroup out of memory: Kill",
        ],
        superseded_by: &["memory-limit-"],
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
        superseded_by: &["oom-killed", "prestop-"],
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
        rules: &["requests-missing", "memory-limit-missing", "heap-exceeds-request"],
        patterns: &[r"The node was low on resource"],
        details: &[Detail::quote("resource", r"low on resource: \[?([\w-]+)")],
        ..KUBELET
    },
    Cause {
        id: "storage-limit-evicted",
        title: "a pod outgrew its own limit on local storage and was evicted",
        meaning: "Logs, files written in the containers and every emptyDir count against the \
                  ephemeral-storage limit. The node itself may have plenty of room.",
        check: &["what the app writes and where, beside the limits and each emptyDir's sizeLimit"],
        fix: &["raise the limit, clean up, or write to a persistent volume"],
        rules: &["emptydir-exceeds-limit"],
        patterns: &[
            r"Pod ephemeral local storage usage exceeds the total limit",
            r"exceeded its local ephemeral storage limit",
            r#"Usage of EmptyDir volume \S+ exceeds the limit"#,
        ],
        details: &[Detail::quote("limit", r#"limit (?:of containers )?\\*"?(\d\w*)"#)],
        ..KUBELET
    },
    Cause {
        id: "memory-limit-too-low-to-start",
        title: "a memory limit is too low for the container even to be made",
        sender: "the container runtime",
        meaning: "The runtime's own set-up needs several mebibytes. A limit such as 512m is half a \
                  byte, and one with no unit is in bytes.",
        check: &["the unit of the container's memory limit"],
        fix: &["write the limit in Mi or Gi, and allow at least 32Mi"],
        rules: &["quantity-suspicious"],
        patterns: &[
            r"memory\.(?:limit_in_bytes|max)\W+device or resource busy",
            r"memory limit too low\?",
            r"unable to set memory limit to \d+",
            r"(?i)minimum memory limit allowed is|memory limit \d+ too low; should be at least",
        ],
        ..Cause::BLANK
    },
    Cause {
        id: "runtime-option-invalid",
        title: "the program's runtime refused one of its memory settings",
        sender: "Go, the JVM or Node.js, inside the container",
        meaning: "None of them reads sizes as Kubernetes writes them, and a JVM's initial heap may not \
                  be above its maximum.",
        check: &["the variable or option that the line names"],
        fix: &["write MiB for Go, m for a JVM, and a bare number for Node.js"],
        rules: &["runtime-option-invalid"],
        patterns: &[
            r"malformed GOMEMLIMIT",
            r"Invalid (?:maximum|initial) heap size|Initial heap size set to a larger value",
            r"illegal value for flag --max.old.space.size",
        ],
        ..Cause::BLANK
    },
    Cause {
        id: "kubelet-refused-pod",
        title: "a node refused a pod that was sent to it (OutOfcpu and the like)",
        meaning: "The node had less room than the scheduler believed, or the pod set nodeName and \
                  skipped the scheduler. The pod has failed for good, and its controller makes another.",
        check: &[
            "whether the pod sets nodeName, and whether static pods or a second scheduler use that node",
        ],
        fix: &[
            "use a nodeSelector in place of nodeName; otherwise delete the failed pods, as it passes by itself",
        ],
        patterns: &[
            r"\bOutOf(?:cpu|memory|pods|ephemeral-storage)\b",
            r"Node didn't have enough resource",
            r"\bUnexpectedAdmissionError\b",
            r"Predicate (?:NodeAffinity|NodePorts|MatchNodeSelector|TaintToleration) failed",
        ],
        details: &[Detail::quote("resource", r"enough resource: ([\w./-]*\w)")],
        ..KUBELET
    },
    Cause {
        id: "prestop-failed",
        title: "a preStop hook failed or was cut off",
        meaning: "The container then gets SIGTERM without the pause that the hook was for. The image \
                  may have no shell or sleep, the hook may outlast the grace period, or the container \
                  had already ended.",
        check: &["the hook's command and its length, beside terminationGracePeriodSeconds"],
        fix: &[
            "use the sleep action, which needs nothing in the image, and a grace period that covers it",
        ],
        rules: &["prestop-exceeds-grace"],
        patterns: &[
            r"\bFailedPreStopHook\b",
            r"(?i)preStop ?hook (?:for container \S+ )?(?:failed|not completed|did not complete)",
        ],
        details: &[Detail::quote("container", r#"(?i)for container \\*"([\w-]+)"#)],
        ..KUBELET
    },
    Cause {
        id: "job-deadline",
        title: "a Job ran past its activeDeadlineSeconds",
        sender: "the Job controller",
        meaning: "Its pods were deleted, with their logs. The time includes waiting for a node and an \
                  image, and a pod is not done until every container has ended.",
        check: &["whether its pods were Pending, slow, or done but for a sidecar"],
        fix: &["make any proxy a native sidecar, or raise the deadline"],
        rules: &["job-sidecar-never-exits"],
        patterns: &[
            r"Job was active longer than specified deadline",
            r"(?i)\bjob (?:\S+ )?failed: DeadlineExceeded",
        ],
        ..Cause::BLANK
    },
    Cause {
        id: "container-not-made",
        is_symptom: true,
        title: "the kubelet cannot make or start a container",
        meaning: "This is the symptom. The program has not run, so it has no log; the message of the \
                  Failed event is the cause.",
        check: &["kubectl describe pod POD -n NAMESPACE, and give that event to triage"],
        fix: &["correct the reference, the command or the security context that it names"],
        rules: &["reference-missing"],
        patterns: &[r"\b(?:CreateContainerConfigError|CreateContainerError|RunContainerError)\b"],
        superseded_by: &["reference-", "memory-limit-"],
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
        superseded_by: &["oom-killed", "probe-startup", "probe-liveness", "runtime-option-"],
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
