use super::limit::Limit;
use crate::Quantity;
use crate::behavior::startup::heap::{Caveat, Heap, Runtime};
use crate::behavior::startup::process::Process;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "heap-exceeds-limit",
    &[Error, Warning],
    include_str!("heap_exceeds_limit.md"),
    Check::Pods(check),
);

/// A heap leaves too little when it takes over this share of the limit and leaves less than
/// `AMPLE`.
const MOST_PERCENT: i128 = 85;
const AMPLE: Quantity = Quantity::mebibytes(1024);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for container in &workload.spec.pod.containers {
        let Some((heap, limit)) = heap_and_limit(scope, workload, container) else { continue };
        let Some(consequence) = consequence(&heap, &limit) else { continue };
        let message = format!(
            "{} lets the heap of {container} reach {}{consequence}{}",
            heap.setting,
            heap.size.as_memory(),
            proviso(&heap)
        );
        let pointer = workload.container_pointer(container, heap.origin.pointer());
        let finding =
            out.raise(if is_fatal(&heap, &limit) { Error } else { Warning }, pointer, message);
        limit.explain(finding.part(container.name.as_str()).help(help(&heap, limit.amount)));
        if let Some(config_map) = heap.config_map {
            finding.because(config_map, "/data", format!("sets {}", heap.setting));
        }
    }
}

/// The field of the first heap setting that is sure to get its container OOMKilled.
pub(super) fn fatal_heap_setting<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
) -> Option<PointerBuf> {
    workload.spec.pod.containers.iter().find_map(|container| {
        let (heap, limit) = heap_and_limit(scope, workload, container)?;
        is_fatal(&heap, &limit)
            .then(|| workload.container_pointer(container, heap.origin.pointer()))
    })
}

fn heap_and_limit<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    container: &'a Container,
) -> Option<(Heap<'a>, Limit<'a>)> {
    let limit = Limit::of(scope, workload, container, MEMORY).known()?;
    // A smaller limit has the wrong unit, which `quantity-suspicious` reports.
    if limit.amount < Quantity::mebibytes(1) {
        return None;
    }
    Some((Process::of(scope, workload, container).heap(limit.amount)?, limit))
}

fn is_fatal(heap: &Heap<'_>, limit: &Limit<'_>) -> bool {
    heap.size >= limit.amount && heap.runtime != Runtime::Go && heap.caveat.is_none()
}

fn consequence(heap: &Heap<'_>, limit: &Limit<'_>) -> Option<String> {
    let (left, phrase) = (limit.amount - heap.size, limit.phrase());
    match heap.runtime {
        Runtime::Go if left >= Quantity::ZERO => None,
        Runtime::Go => Some(format!(
            ", over its {phrase}, so it is OOMKilled before Go tries to stay under that"
        )),
        _ if left <= Quantity::ZERO => {
            Some(format!(" under a {phrase}, so it is OOMKilled (exit 137) as the heap grows"))
        }
        _ if left >= AMPLE || heap.size <= limit.amount.scaled(MOST_PERCENT, 100) => None,
        _ => Some(format!(
            ", which leaves {} of its {phrase} for code, stacks and buffers, so a full heap can \
             get it OOMKilled",
            left.as_memory()
        )),
    }
}

fn proviso(heap: &Heap<'_>) -> String {
    match &heap.caveat {
        None => String::new(),
        Some(Caveat::PassedOn(source)) => {
            format!(", if the image's launch script passes {source} on")
        }
        Some(Caveat::SharedEnvironment) => ", if the image runs a program that reads it".to_owned(),
        Some(Caveat::OutOfRange) => ", unless .NET ignores the value as out of range".to_owned(),
    }
}

fn help(heap: &Heap<'_>, limit: Quantity) -> String {
    let mebibytes = (limit.units() * 3 / 4) >> 20;
    let setting = match heap.runtime {
        Runtime::Jvm if heap.setting.contains("RAM") => {
            return "set -XX:MaxRAMPercentage=75".to_owned();
        }
        Runtime::DotNet if heap.setting.contains("Percent") => {
            return "set it to 4B, which is 75%".to_owned();
        }
        Runtime::Jvm if heap.setting.starts_with("-Xms") => format!("-Xms{mebibytes}m"),
        Runtime::Jvm => format!("-Xmx{mebibytes}m, with -Xms no higher"),
        Runtime::Node => format!("--max-old-space-size={mebibytes}"),
        Runtime::DotNet => format!("it to {:X}", mebibytes << 20),
        Runtime::Go => format!("GOMEMLIMIT={}MiB", (limit.units() * 9 / 10) >> 20),
    };
    let enough = heap.size.scaled(4, 3).rounded_up_to(Quantity::mebibytes(64));
    format!("set {setting}, or raise the limit to {}", enough.as_memory())
}
