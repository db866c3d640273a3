use super::quantity_suspicious::is_absurd;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "requests-exceed-limits",
    &[Error],
    include_str!("requests_exceed_limits.md"),
    Check::Workload(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let (pod, defaults) = (&workload.pod, Defaults::of(scope, scope.namespace()));
    for container in &pod.containers {
        for resource in container.resources.requests.names() {
            let Some(excess) =
                excess(&container.resources, defaults.limit(container, resource), resource)
            else {
                continue;
            };
            let field = |list: &str| {
                workload.container_pointer(container, pointer!["resources", list, resource])
            };
            let is_defaulted = container.resources.limits.get(resource).is_unset();
            let limit_range = if is_defaulted { defaults.limit_source(resource) } else { None };
            let finding = match limit_range {
                None => out
                    .raise(
                        Error,
                        field("requests"),
                        format!("{container} {excess}, so the API server refuses it"),
                    )
                    .because(workload.object, field("limits"), "the limit")
                    .help("raise the limit or lower the request"),
                Some(_) if !runs_pods(scope, workload) => continue,
                Some((range, pointer)) => out
                    .raise(
                        Error,
                        field("requests"),
                        format!(
                            "{container} {excess} from {}, so every pod is refused",
                            range.id()
                        ),
                    )
                    .because(range, pointer, "gives the default limit")
                    .help("give the container a limit of its own, or lower the request"),
            };
            finding.part(format!("{}/{resource}", container.name));
        }
    }
    let of_pod = defaults.pod_resources(pod);
    for resource in of_pod.requests.names() {
        if let Some(excess) = excess(of_pod, of_pod.limits.get(resource), resource) {
            let pointer = workload.pod_spec_pointer(pointer!["resources", "requests", resource]);
            out.raise(Error, pointer, format!("the pod {excess}, so the API server refuses it"))
                .part(resource)
                .help("raise the limit or lower the request");
        }
    }
}

/// Says by how much the request is over the limit. It is `None` if either has the wrong unit,
/// which `quantity-suspicious` reports.
fn excess(resources: &Resources, limit: Setting<Quantity>, resource: &str) -> Option<String> {
    let (request, limit) = (resources.requests.get(resource).known()?, limit.known()?);
    if request <= limit || is_absurd(resource, request) || is_absurd(resource, limit) {
        return None;
    }
    let [request, over, limit] =
        [request, request - limit, limit].map(|amount| amount.display_for(resource));
    Some(format!("requests {request} of {resource}, {over} over its limit of {limit}"))
}
