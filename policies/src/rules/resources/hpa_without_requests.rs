use super::dropped_pod_resources;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "hpa-without-requests",
    &[Error],
    include_str!("hpa_without_requests.md"),
    Check::Autoscaler(check),
)
.needing(&[Kind::Deployment, Kind::LimitRange]);

fn check<'a>(scope: &Scope<'a>, autoscaler: Of<'a, Autoscaler>, out: &mut Findings<'a>) {
    let Some(workload) = scope.target_of(autoscaler).filter(|workload| runs_pods(scope, *workload))
    else {
        return;
    };
    if scope.has_unread_kind(Kind::LimitRange) {
        return;
    }
    let (pod, defaults) = (&workload.spec.pod, Defaults::of_workload(scope, workload.object));
    for metric in autoscaler
        .metrics
        .iter()
        .filter(|metric| matches!(metric.target, MetricTarget::Utilization(_)))
    {
        let resource = metric.resource.as_str();
        let lacking_with = |of_pod| lacking(&defaults, pod, of_pod, metric);
        let lacking = lacking_with(defaults.pod_resources(pod));
        if lacking.is_empty() || ![CPU, MEMORY].contains(&resource) {
            continue;
        }
        let message = format!(
            "utilisation is a share of the {resource} request, and {workload} has none in {}, so \
             this metric fails and cannot scale it",
            list(&lacking),
        );
        let finding = out.raise(Error, &metric.pointer, message);
        finding.part(
            metric
                .container
                .as_ref()
                .map_or(resource.to_owned(), |name| format!("{name}/{resource}")),
        );
        finding.help(format!(
            "give each container and sidecar a {resource} request, or use an AverageValue target"
        ));
        if lacking_with(&pod.resources).is_empty() {
            dropped_pod_resources::explain(scope, workload, finding);
        }
        for container in lacking {
            finding.because(
                workload.object,
                workload.container_pointer(container, "/resources/requests"),
                format!("no {resource} request"),
            );
        }
    }
}

/// The containers whose want of a request fails the metric. `of_pod` are the pod's own resources.
fn lacking<'p>(
    defaults: &Defaults<'_>,
    pod: &'p Pod,
    of_pod: &Resources,
    metric: &Metric,
) -> Vec<&'p Container> {
    let resource = metric.resource.as_str();
    let lacks = |container: &&Container| defaults.request(container, resource).is_unset();
    if let Some(name) = &metric.container {
        return pod.long_running().filter(|it| it.name == *name).filter(lacks).collect();
    }
    // Any pod-level request makes the controller use the pod's total, to which one container is
    // enough. A pod-level limit gives a request by default.
    let has_any = !of_pod.requests.is_empty() || !of_pod.limits.is_empty();
    let has_this = of_pod.has_request(resource);
    if has_this || (has_any && !pod.containers.iter().all(|container| lacks(&container))) {
        return Vec::new();
    }
    pod.long_running().filter(lacks).collect()
}
