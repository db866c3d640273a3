//! What keeps two pods of one workload off the same node or zone.

use crate::behavior::node_fit::host_port;
use crate::model::pod_labels::{Coverage, coverage};
use crate::rules::prelude::*;

/// Whether an anti-affinity term allows only one pod of a revision in each domain.
pub(super) fn repels_own_pods(workload: Of<'_, Workload>, term: &PodTerm) -> bool {
    let Some(selector) = &term.selector else { return false };
    let namespace = workload.object.id().namespace();
    let is_required = term.weight.is_none();
    is_required
        && (term.namespaces.is_empty() || term.namespaces.iter().any(|name| name == namespace))
        && term.mismatch_label_keys.is_empty()
        && coverage(selector, workload) == Some(Coverage::All)
}

/// The field and the number of the first host port that the pods take.
pub(super) fn first_host_port(workload: &Workload) -> Option<(PointerBuf, u32)> {
    for container in workload.pod.long_running() {
        for (at, port) in container.ports.iter().enumerate() {
            if let Some(number) = host_port(&workload.pod, port) {
                return Some((
                    workload.container_pointer(container, pointer!["ports", at]),
                    number,
                ));
            }
        }
    }
    None
}
