use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "vpa-hpa-conflict",
    &[Warning],
    include_str!("vpa_hpa_conflict.md"),
    Check::Autoscaler(check),
);

fn check<'a>(scope: &Scope<'a>, autoscaler: Of<'a, Autoscaler>, out: &mut Findings<'a>) {
    let target = scope.target_of(autoscaler);
    if is_placeholder(&autoscaler.target.name) || target.is_some_and(|it| !runs_pods(scope, it)) {
        return;
    }
    let near = scope.autoscalers_near(&autoscaler.target.name).into_iter();
    let vertical = near.filter_map(Object::downcast::<VerticalAutoscaler>).find(|it| {
        let workload = target.map_or(it.object, |target| target.object);
        it.target == autoscaler.target
            && scope.is_meant_for(it.object, workload)
            && scope.are_applied_together([autoscaler.object, it.object], workload)
    });
    let Some(vertical) = vertical else { return };
    let shared: Vec<_> =
        autoscaler.metrics.iter().filter(|it| is_moved(it, &vertical, target)).collect();
    let Some(first) = shared.first() else { return };
    let has = |resource| shared.iter().any(|metric| metric.resource == resource);
    let (resources, way_out) = match (has(CPU), has(MEMORY)) {
        (true, false) => (CPU, "set controlledResources: [memory] in its container policies"),
        (false, true) => (MEMORY, "set controlledResources: [cpu] in its container policies"),
        _ => ("cpu and memory", "set its updateMode to \"Off\""),
    };
    let message = format!(
        "utilisation is a share of the {resources} request, which {vertical} keeps changing, so the \
         two autoscalers undo each other's work"
    );
    out.raise(Warning, &first.pointer, message)
        .because(vertical.object, "/spec/targetRef", format!("changes the {resources} request"))
        .help(format!("leave {resources} out of the VerticalPodAutoscaler: {way_out}"));
}

/// Whether the metric divides by a request that the vertical autoscaler changes.
fn is_moved(
    metric: &Metric,
    vertical: &VerticalAutoscaler,
    target: Option<Of<'_, Workload>>,
) -> bool {
    let resource = metric.resource.as_str();
    if !matches!(metric.target, MetricTarget::Utilization(_)) || ![CPU, MEMORY].contains(&resource)
    {
        return false;
    }
    match (&metric.container, target) {
        (Some(name), _) => vertical.controls(name, resource),
        (None, Some(target)) => {
            let mut apps = target.pod.containers.iter().filter(|it| it.role == Role::App);
            apps.any(|container| vertical.controls(&container.name, resource))
        }
        (None, None) => vertical.controls_all(resource),
    }
}
