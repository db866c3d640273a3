//! The case of `rollout-deadlock` in which a DaemonSet's new pod must run beside the old one.

use serde_json::json;

use super::exclusion::first_host_port;
use crate::rules::prelude::*;

pub(super) fn check<'a>(workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    const BOUNDS: &str = "/spec/updateStrategy/rollingUpdate";
    let (Strategy::Rolling, Setting::Is(surge)) =
        (workload.update.strategy, workload.update.max_surge)
    else {
        return;
    };
    if surge.is_zero() {
        return;
    }
    let (severity, field, condition) = match first_host_port(&workload) {
        Some((field, number)) => {
            (Warning, field, format!("both need host port {number}, so the new pod stays Pending and the rollout stalls"))
        }
        // The scheduler knows of no port here, and the program may open none.
        None if workload.pod.host_network => (
            Note,
            workload.pod_spec_pointer("/hostNetwork"),
            "both are on the host's network, so if the program listens on a port the new pod cannot start".to_owned(),
        ),
        None => return,
    };
    let message = format!(
        "maxSurge {surge} keeps the old pod on its node until the new one is Ready; {condition}"
    );
    out.raise(severity, pointer!["spec", "updateStrategy", "rollingUpdate", "maxSurge"], message)
        .because(workload.object, field, "one pod for each node, old or new")
        .help("set maxSurge: 0 and maxUnavailable: 1, which leaves each node without the pod for a moment")
        .unsafe_fix((severity == Warning).then(|| Edit::replace(BOUNDS, json!({"maxSurge": 0, "maxUnavailable": 1}))))
        .since_ruleset(2);
}
