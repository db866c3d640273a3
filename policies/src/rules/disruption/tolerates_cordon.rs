use crate::behavior::node_fit::{cordon_toleration, is_held_to_one_node};
use crate::behavior::replicas::is_long_running;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "tolerates-cordon",
    &[Warning],
    include_str!("tolerates_cordon.md"),
    Check::Pods(check),
);

fn check<'a>(_: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let placement = &workload.pod.placement;
    // Nothing replaces a bare Pod, and a Job that upgrades nodes has to run on a cordoned one.
    if matches!(workload.object.kind, Kind::DaemonSet | Kind::Pod)
        || !is_long_running(workload)
        || is_held_to_one_node(placement)
    {
        return;
    }
    let Some(at) = cordon_toleration(placement) else { return };
    let (cause, help) = if placement.tolerations[at].key.is_empty() {
        (
            "a toleration with no key covers the cordon",
            "list the keys of the taints that the pods need to tolerate",
        )
    } else {
        ("the pods tolerate the cordon", "remove this toleration")
    };
    let message = format!(
        "{cause}, so an evicted pod's replacement can land on the node that is being drained, and \
         go down with it"
    );
    out.raise(Warning, workload.pod_spec_pointer(pointer!["tolerations", at]), message).help(help);
}
