//! Why a pod that has a node does not get its volumes.

use super::{Cause, Detail};

const VOLUME: Detail = Detail::quote("volume", r#"for volume \\*"([^"\\]+)"#);

pub(super) const CAUSES: &[Cause] = &[
    Cause {
        id: "volume-multi-attach",
        title: "a ReadWriteOnce volume is attached to another node",
        sender: "the attach/detach controller",
        meaning: "Another pod has the disk on another node. That passes in a minute or so if that \
                  pod has ended, and in six if its node died. It never passes while the old pod \
                  waits for this one, as in a rolling update.",
        check: &["whether the pod that holds it is an old revision, a sibling, or on a dead node"],
        fix: &[
            "for a rollout, delete the old pod now, and use the strategy Recreate or a StatefulSet",
            "for replicas, give each its own claim, or use a ReadWriteMany one",
        ],
        rules: &["volume-single-node-shared", "rollout-deadlock"],
        patterns: &[
            r"Multi-Attach error",
            r"Volume is already (?:used by (?:pod\(s\)|\d+ pod)|exclusively attached to one node)",
        ],
        details: &[VOLUME, Detail::quote("held by", r"used by pod\(s\) ([\w.-]*\w)")],
        ..Cause::BLANK
    },
    Cause {
        id: "volume-not-mounted",
        is_symptom: true,
        title: "a volume could not be attached or mounted",
        sender: "the kubelet or the attach/detach controller",
        meaning: "The pod has a node and waits in ContainerCreating. The storage driver's own words, \
                  in the first such event, are the cause.",
        check: &["kubectl describe pod POD -n NAMESPACE, and the driver's pod on that node"],
        fix: &["repair what the driver reports"],
        patterns: &[
            r"\b(?:FailedMount|FailedAttachVolume)\b",
            r"Unable to (?:attach or )?mount volumes",
            r"(?:MountVolume|AttachVolume)\.\w+ failed for volume",
        ],
        superseded_by: &["volume-", "reference-"],
        details: &[VOLUME],
        ..Cause::BLANK
    },
];
