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
    let (pod, defaults) = (&workload.spec.pod, Defaults::of(scope, scope.namespace()));
    for metric in autoscaler
        .metrics
        .iter()
        .filter(|metric| matches!(metric.target, MetricTarget::Utilization(_)))
    {
        let resource = metric.resource.as_str();
        let has_pod_request = !pod
            .resources
            .requests
            .get(resource)
            .or_else(pod.resources.limits.get(resource))
            .is_unset();
        let counted = pod.long_running().filter(|container| {
            metric.container.as_ref().map_or(!has_pod_request, |name| *name == container.name)
        });
        let lacking: Vec<_> =
            counted.filter(|container| defaults.request(container, resource).is_unset()).collect();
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
        for container in lacking {
            finding.because(
                workload.object,
                workload.container_pointer(container, "/resources/requests"),
                format!("no {resource} request"),
            );
        }
    }
}
