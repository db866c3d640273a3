use crate::behavior::node_fit::{matches_node, untolerated};
use crate::behavior::replicas::is_long_running;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule::new(
    "requests-pin-node",
    &[Note],
    include_str!("requests_pin_node.md"),
    Check::Pods(check),
)
.needing(&[Kind::Node]);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    if scope.nodes().next().is_none() || !is_long_running(workload) {
        return;
    }
    let (pod, defaults) = (&workload.pod, scope.defaults(scope.namespace()));
    let threshold =
        (scope.context.config.simulate.scale_down.utilization_threshold * 100.0).round() as i128;
    let is_open = |node: &Of<'a, Node>| {
        matches_node(&pod.placement, node.object.id().name(), &node.object.labels)
            && untolerated(&pod.placement.tolerations, &node.taints).next().is_none()
    };
    for resource in [CPU, MEMORY] {
        let Some(request) = defaults.pod_request(pod, resource) else { continue };
        let rooms = scope
            .nodes()
            .filter(is_open)
            .filter_map(|node| Some((node.allocatable.get(resource).known()?, node.object)));
        let mut largest = None;
        let pins_all = rooms.filter(|(room, _)| request <= *room).all(|(room, node)| {
            largest = largest.filter(|(most, _)| *most >= room).or(Some((room, node)));
            request > room.scaled(threshold, 100)
        });
        if let Some((room, node)) = largest.filter(|(room, _)| pins_all && *room > Quantity::ZERO) {
            let message = format!(
                "one pod requests {} of {resource}, {}% of its largest node's {}, so its node \
                 never falls to the autoscaler's {threshold}%",
                request.display_for(resource),
                request.millis() * 100 / room.millis(),
                room.display_for(resource),
            );
            out.raise(Note, workload.pod_field("/containers"), message)
                .because(node, "/status/allocatable", "the largest node that it can use")
                .help("check the request against real use, or run more and smaller pods");
            return;
        }
    }
}
