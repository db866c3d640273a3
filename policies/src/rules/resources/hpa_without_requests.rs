use super::dropped_pod_resources;
use crate::behavior::autoscaling::others_under_selector;
use crate::behavior::replicas::is_long_running;
use crate::rules::immutable::is_created_anew;
use crate::rules::prelude::*;
use crate::wording::is_typo;

pub(super) const RULE: Definition = Definition::new(
    "hpa-without-requests",
    &[Error, Warning],
    include_str!("hpa_without_requests.md"),
    Check::Autoscaler(check),
)
.needing(&[Kind::Deployment, Kind::LimitRange]);

/// Containers that a mutating webhook adds, and no manifest shows.
const INJECTED: [&str; 5] = ["istio-proxy", "linkerd-proxy", "envoy", "daprd", "vault-agent"];

fn check<'a>(scope: &Scope<'a>, autoscaler: Of<'a, Autoscaler>, out: &mut Findings<'a>) {
    let Some(workload) = scope.target_of(autoscaler).filter(|workload| runs_pods(scope, *workload))
    else {
        return;
    };
    for metric in &autoscaler.metrics {
        check_container_name(workload, metric, out);
    }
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
        if ![CPU, MEMORY].contains(&resource) {
            continue;
        }
        if lacking.is_empty() {
            check_other_pods(scope, workload, metric, out);
            continue;
        }
        let message = format!(
            "utilisation is a share of the {resource} request, and {workload} has none in {}, so \
             this metric fails and cannot scale it",
            list(&lacking),
        );
        let finding = out.raise(Error, &metric.pointer, message);
        finding.part(part_of(metric));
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

fn part_of(metric: &Metric) -> String {
    let resource = &metric.resource;
    metric.container.as_ref().map_or(resource.to_string(), |name| format!("{name}/{resource}"))
}

fn check_container_name<'a>(workload: Of<'a, Workload>, metric: &Metric, out: &mut Findings<'a>) {
    let Some(name) = metric.container.as_deref() else { return };
    let names = || workload.spec.pod.long_running().map(|container| container.name.as_str());
    if name.is_empty()
        || INJECTED.contains(&name)
        || names().chain([name]).any(is_placeholder)
        || names().any(|it| it == name)
    {
        return;
    }
    // Any other name may be that of a container which a webhook adds.
    let meant = names().find(|it| is_typo(it, name) || it.starts_with(name));
    let severity = if meant.is_some() { Error } else { Warning };
    let message =
        format!("{workload} has no container {name}, so this metric fails and cannot scale it");
    out.raise(severity, &metric.pointer, message)
        .part(part_of(metric))
        .because(
            workload.object,
            workload.pod_spec_pointer("/containers"),
            format!("has {}", list(names())),
        )
        .help(
            meant.map_or("name one of its containers".to_owned(), |it| {
                format!("did you mean {it}?")
            }),
        )
        .since_ruleset(2);
}

/// The controller needs the request in every pod that the target's selector lists, whoever owns it.
fn check_other_pods<'a>(
    scope: &Scope<'a>,
    target: Of<'a, Workload>,
    metric: &Metric,
    out: &mut Findings<'a>,
) {
    for other in others_under_selector(scope, target) {
        // Helm makes the Pod of a chart's test only when someone runs the test.
        if other.object.kind == Kind::Pod && is_created_anew(other.object) {
            continue;
        }
        let (pod, defaults) = (&other.spec.pod, Defaults::of_workload(scope, other.object));
        let Some(&container) = lacking(&defaults, pod, defaults.pod_resources(pod), metric).first()
        else {
            continue;
        };
        let (severity, period) = if is_long_running(other) && other.object.kind != Kind::Pod {
            (Error, "")
        } else {
            (Warning, " while such a pod exists, even a finished one,")
        };
        let resource = &metric.resource;
        let message = format!(
            "the selector of {target} also matches the pods of {other}, whose {container} has no \
             {resource} request, so{period} this metric fails"
        );
        out.raise(severity, &metric.pointer, message)
            .part(format!("{}/{}/{}", other.object.id().kind(), other.object.id().name(), part_of(metric)))
            .because(other.object, other.pod_metadata_pointer("/labels"), "match the target's selector")
            .help(format!("change the labels of the pods of {other}, so that their use is not averaged in either"))
            .since_ruleset(2);
        return;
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
