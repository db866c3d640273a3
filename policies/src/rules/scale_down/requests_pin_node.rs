use crate::behavior::admission::AdmittedPod;
use crate::behavior::node_fit::NodeInfo;
use crate::behavior::replicas::is_long_running;
use crate::behavior::scale_down::is_expendable;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "requests-pin-node",
    &[Note],
    include_str!("requests_pin_node.md"),
    Check::Pods(check),
)
.needing(&[Kind::Node]);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    if scope.nodes().next().is_none()
        || !is_long_running(workload)
        || is_expendable(scope, workload)
    {
        return;
    }
    let defaults = Defaults::of(scope, scope.namespace());
    let threshold_percent =
        (scope.context.config.simulate.scale_down.utilization_threshold * 100.0).round() as i128;
    let fit = AdmittedPod::of(scope, workload).node_fit();
    // Devices are left out of the fit. They would narrow it to nodes with GPUs, which the
    // autoscaler does not judge by CPU and memory.
    let requests =
        [CPU, MEMORY].map(|name| Some((name, defaults.pod_request(&workload.pod, name)?)));
    let requests = requests.into_iter().flatten();
    'resources: for (resource, request) in requests.clone() {
        let mut largest: Option<(Quantity, &Object)> = None;
        for node in scope.nodes() {
            let info = NodeInfo::recovered(node);
            let Some(allocatable) = info.allocatable(resource) else { continue };
            if !fit.is_feasible(&info, requests.clone()) {
                continue;
            }
            if request <= allocatable.scaled(threshold_percent, 100) {
                continue 'resources;
            }
            if largest.is_none_or(|(most, _)| allocatable > most) {
                largest = Some((allocatable, node.object));
            }
        }
        let Some((allocatable, node)) = largest.filter(|(most, _)| *most > Quantity::ZERO) else {
            continue;
        };
        let message = format!(
            "one pod requests {} of {resource}, {}% of its largest node's {}, so its node never \
             falls to the autoscaler's {threshold_percent}%",
            request.display_for(resource),
            request.millis() * 100 / allocatable.millis(),
            allocatable.display_for(resource),
        );
        out.raise(Note, workload.pod_spec_pointer("/containers"), message)
            .because(node, "/status/allocatable", "the largest node that it can use")
            .help("check the request against real use, or run more and smaller pods");
        return;
    }
}
