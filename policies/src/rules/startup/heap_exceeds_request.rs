use super::heap_advice::round_limit;
use super::heap_exceeds_limit::has_fault;
use crate::behavior::launch::Origin;
use crate::behavior::startup::heap::Caveat;
use crate::behavior::startup::jvm::Jvm;
use crate::behavior::startup::process::Process;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "heap-exceeds-request",
    &[Warning],
    include_str!("heap_exceeds_request.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let pod = &workload.spec.pod;
    let defaults = Defaults::of_workload(scope, workload.object);
    // The pod's own request may cover what a container's does not.
    if defaults.pod_resources(pod).has_request(MEMORY) {
        return;
    }
    for container in pod.long_running() {
        let limit = defaults.binding_limit(pod, container, MEMORY).known();
        // Where there is no request, or it has the wrong unit, other rules say so.
        let request = defaults.request(container, MEMORY).known();
        let Some(request) =
            request.filter(|it| *it >= Quantity::mebibytes(1) && Some(*it) != limit)
        else {
            continue;
        };
        let process = Process::of(scope, workload, container);
        let jvm = Jvm::of(&process);
        let Some(heap) = jvm.initial_heap(limit).filter(|heap| heap.size > request) else {
            continue;
        };
        let is_doubtful = matches!(heap.origin, Origin::EnvFrom(_)) && jvm.evidence.is_none();
        if is_doubtful
            || has_fault(scope, workload, container)
            || process.invalid_option().is_some()
        {
            continue;
        }
        let (size, reserved) = (heap.size.as_memory(), request.as_memory());
        let message = format!(
            "{} gives {container} a heap of {size} from the start and it requests {reserved}, so its \
             node can be overfilled and this pod is among the first to be evicted{}",
            heap.setting,
            heap.caveat.as_ref().map(Caveat::proviso).unwrap_or_default()
        );
        let enough = round_limit(heap.size.scaled(5, 4));
        let enough = limit.map_or(enough, |limit| enough.min(limit));
        let finding = out.raise(
            Warning,
            workload.container_pointer(container, heap.origin.pointer()),
            message,
        );
        finding
            .part(container.name.as_str())
            .because(
                workload.object,
                workload.container_pointer(container, "/resources/requests/memory"),
                format!("the scheduler reserves {reserved}"),
            )
            .help(format!("request at least {}, or lower the initial heap", enough.as_memory()));
        if let Some(config_map) = heap.config_map {
            finding.because(config_map, "/data", format!("sets {}", heap.setting));
        }
    }
}
