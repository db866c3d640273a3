use crate::rules::near_miss::selects_nothing;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "service-selects-nothing",
    &[Warning, Note],
    include_str!("service_selects_nothing.md"),
    Check::Service(check),
)
.needing(&[Kind::Deployment]);

fn check<'a>(scope: &Scope<'a>, service: Of<'a, Service>, out: &mut Findings<'a>) {
    let Some(selector) = &service.spec.selector else { return };
    let sees_all =
        [Kind::Pod, Kind::Service].iter().all(|kind| scope.view(*kind) == View::Complete);
    let severity = if sees_all { Warning } else { Note };
    selects_nothing(
        scope,
        selector,
        (severity, "the Service has no endpoints"),
        |workload| !scope.services_of(workload).is_empty(),
        out,
    );

    for (at, name) in service.named_targets.iter().filter(|(_, name)| !is_placeholder(name)) {
        let backends = || {
            scope
                .matching(scope.namespace(), selector)
                .map(|(workload, _)| workload)
                .filter(|workload| !workload.pod.containers.is_empty())
        };
        let serves = |workload: Of<'a, Workload>| {
            workload
                .pod
                .long_running()
                .flat_map(|container| &container.ports)
                .any(|port| port.name == *name || is_placeholder(&port.name))
        };
        if backends().any(serves) {
            continue;
        }
        let Some(first) = backends().min_by_key(|workload| workload.object.id()) else {
            continue;
        };
        out.raise(
            Warning,
            pointer!["spec", "ports", *at, "targetPort"],
            format!("no selected pod has a port named {name}, so this port has no endpoints"),
        )
        .part(name.as_str())
        .because(
            first.object,
            first.pod_spec_pointer("/containers"),
            format!("no port named {name}"),
        )
        .help("name the container's port so, or use its number");
    }
}
