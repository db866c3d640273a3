use crate::behavior::launch::Launch;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "kubelet-insecure-tls",
    &[Note],
    include_str!("kubelet_insecure_tls.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for container in workload
        .spec
        .pod
        .long_running()
        .filter(|container| container.image.contains("metrics-server"))
    {
        let words = Launch::new(scope, workload, container).commands().concat();
        let last = words
            .iter()
            .rev()
            .find_map(|word| Some((word, word.text.strip_prefix("--kubelet-insecure-tls")?)));
        if let Some((word, "" | "=true")) = last {
            let message = "--kubelet-insecure-tls is meant for tests: metrics-server trusts any \
                           kubelet, and autoscalers act on what it reports";
            out.raise(Note, workload.container_pointer(container, word.origin.pointer()), message)
                .part(container.name.as_str())
                .help(
                    "give the kubelets serving certificates from the cluster's CA, and remove the \
                     flag",
                );
        }
    }
}
