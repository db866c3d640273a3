use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "probe-port-unknown",
    &[Error],
    include_str!("probe_port_unknown.md"),
    Check::Pods(check),
);

fn check<'a>(_: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    // A container with no image is a patch, and the container that it patches may declare the port.
    for container in workload.pod.containers.iter().filter(|container| !container.image.is_empty())
    {
        let names =
            || container.ports.iter().map(|port| &port.name).filter(|name| !name.is_empty());
        for (key, probe) in [
            ("startupProbe", &container.startup_probe),
            ("livenessProbe", &container.liveness),
            ("readinessProbe", &container.readiness),
        ] {
            let Some((handler, port)) = probe.as_ref().and_then(|probe| probe.named_port.as_ref())
            else {
                continue;
            };
            if is_placeholder(port) || names().any(|name| name == port || is_placeholder(name)) {
                continue;
            }
            let consequence = if key == "livenessProbe" {
                "the probe never runs"
            } else {
                "the pod never becomes Ready"
            };
            let (message, help) = if port.parse::<u16>().is_ok() {
                (
                    format!(
                        "the quoted port {port:?} is taken as a name, so the API server refuses it"
                    ),
                    "remove the quotes".to_owned(),
                )
            } else {
                let declared = names()
                    .next()
                    .map(|_| format!(", or use one of its own: {}", list(names())))
                    .unwrap_or_default();
                (
                    format!("{container} declares no port named {port}, so {consequence}"),
                    format!("declare it under ports{declared}"),
                )
            };
            out.raise(
                Error,
                workload.container_pointer(container, pointer![key, *handler, "port"]),
                message,
            )
            .part(format!("{}/{key}", container.name))
            .help(help);
        }
    }
}
