use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "daemonset-priority-missing",
    &[Note],
    include_str!("daemonset_priority_missing.md"),
    Check::Pods(check),
);

fn check<'a>(_: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    // A default class would not help, since the pods that fill the node have it too.
    if workload.object.kind != Kind::DaemonSet || !workload.pod.placement.priority_class.is_empty()
    {
        return;
    }
    out.raise(
        Note,
        workload.pod_spec_pointer("/priorityClassName"),
        "each pod can use only its own node and outranks no other, so on a full node it stays Pending",
    )
    .help("name a PriorityClass above that of your apps; system-node-critical suits what a node cannot work without");
}
