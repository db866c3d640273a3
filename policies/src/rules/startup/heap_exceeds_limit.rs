use super::heap_advice::{advice, round_limit};
use super::limit::Limit;
use crate::behavior::launch::Origin;
use crate::behavior::startup::buildpack::{Calculator, Refusal};
use crate::behavior::startup::heap::{Caveat, Heap, Runtime};
use crate::behavior::startup::process::Process;
use crate::rules::prelude::*;
use crate::{Object, Quantity, Severity};

pub(super) const RULE: Definition = Definition::new(
    "heap-exceeds-limit",
    &[Error, Warning, Note],
    include_str!("heap_exceeds_limit.md"),
    Check::Pods(check),
);

/// A heap leaves too little when it takes over this share of the limit and leaves less than
/// `AMPLE`.
const MOST_PERCENT: i128 = 85;
const AMPLE: Quantity = Quantity::mebibytes(1024);
/// A heap that is sized from the node is reported if it reaches the limit on a node of this size.
const LARGE_NODE: Quantity = Quantity::mebibytes(64 * 1024);

/// What is wrong with one container's heap.
struct Fault<'a> {
    severity: Severity,
    ruleset: u32,
    origin: Origin,
    /// The ConfigMap that holds the setting, and the setting as written.
    config_map: Option<(&'a Object, String)>,
    message: String,
    help: String,
}

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for container in &workload.spec.pod.containers {
        let Some((fault, limit)) = fault_and_limit(scope, workload, container) else { continue };
        let pointer = workload.container_pointer(container, fault.origin.pointer());
        let finding = out.raise(fault.severity, pointer, fault.message);
        finding.part(container.name.as_str()).help(fault.help).since_ruleset(fault.ruleset);
        limit.explain(finding);
        if let Some((config_map, setting)) = fault.config_map {
            finding.because(config_map, "/data", format!("sets {setting}"));
        }
    }
}

/// The field of the first heap setting that is sure to get its container OOMKilled.
pub(super) fn fatal_heap_setting<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
) -> Option<PointerBuf> {
    workload.spec.pod.containers.iter().find_map(|container| {
        let (fault, _) = fault_and_limit(scope, workload, container)?;
        (fault.severity == Error && scope.context.config.opts_into(fault.ruleset))
            .then(|| workload.container_pointer(container, fault.origin.pointer()))
    })
}

/// Whether this rule reports the container.
pub(super) fn has_fault<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    container: &'a Container,
) -> bool {
    fault_and_limit(scope, workload, container).is_some()
}

fn fault_and_limit<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    container: &'a Container,
) -> Option<(Fault<'a>, Limit<'a>)> {
    let limit = Limit::of(scope, workload, container, MEMORY).known()?;
    // A smaller limit has the wrong unit, which `quantity-suspicious` reports.
    if limit.amount < Quantity::mebibytes(1) {
        return None;
    }
    let process = Process::of(scope, workload, container);
    let too_large = process.heap(limit.amount).and_then(|it| too_large(&it, container, &limit));
    let refused = Calculator::of(&process).and_then(|it| refused(&it, container, &limit));
    let fault = match (too_large, refused) {
        // The refusal is what happens first, and the setting is at fault with or without it.
        (Some(Fault { severity, ruleset, origin, .. }), Some(refused))
            if origin == refused.origin =>
        {
            Fault { severity, ruleset, ..refused }
        }
        (too_large, refused) => too_large.or(refused)?,
    };
    Some((fault, limit))
}

fn too_large<'a>(heap: &Heap<'a>, container: &Container, limit: &Limit<'_>) -> Option<Fault<'a>> {
    let consequence = consequence(heap, limit);
    let ruleset = if consequence.is_some() { heap.ruleset } else { 2 };
    let message = match heap.node_memory_to_exceed {
        Some(node) if consequence.is_some() || node <= LARGE_NODE => format!(
            "-XX:-UseContainerSupport makes {container} size its heap from the node's memory, so \
             on a node with {} or more a full heap passes its {} and it is OOMKilled",
            node.as_memory(),
            limit.phrase()
        ),
        _ => format!(
            "{} lets the heap of {container} reach {}{}",
            heap.setting,
            heap.size.as_memory(),
            consequence?
        ),
    };
    let is_fatal =
        heap.size >= limit.amount && heap.runtime != Runtime::Go && heap.caveat.is_none();
    Some(Fault {
        severity: if is_fatal { Error } else { Warning },
        ruleset,
        origin: heap.origin,
        config_map: heap.config_map.map(|object| (object, heap.setting.clone())),
        message: message + &heap.caveat.as_ref().map(Caveat::proviso).unwrap_or_default(),
        help: advice(heap, limit.amount),
    })
}

/// That a buildpack made the image is a guess, so this alone is never an error.
fn refused<'a>(
    calculator: &Calculator<'a>,
    container: &Container,
    limit: &Limit<'_>,
) -> Option<Fault<'a>> {
    let Refusal { reserved, threads, assumes_threads } = calculator.refusal(limit.amount)?;
    let option = calculator.heap.as_ref().map(|heap| &heap.word);
    let with_heap = option.map_or_else(String::new, |word| format!("with {}, ", word.text));
    let message = format!(
        "a buildpack's memory calculator reserves at least {} outside the heap, for compiled \
         code, classes and the stacks of {}; {with_heap}that is over the {} of {container}, so it does \
         not start{}",
        reserved.rounded_up_to(Quantity::mebibytes(1)).as_memory(),
        count(threads, "thread"),
        limit.phrase(),
        if assumes_threads { ", unless the image lowers BPL_JVM_THREAD_COUNT" } else { "" }
    );
    let raise =
        format!("raise the limit to {}", round_limit(calculator.enough_memory()).as_memory());
    let help = match option {
        Some(word) if calculator.can_size_heap(limit.amount) => {
            let and_initial = if word.text.starts_with("-Xmx") { " and any -Xms" } else { "" };
            format!("remove {}{and_initial}, so that it sizes the heap, or {raise}", word.text)
        }
        _ => raise,
    };
    let is_doubtful = assumes_threads || matches!(calculator.evidence, Origin::EnvFrom(_));
    Some(Fault {
        severity: if is_doubtful { Note } else { Warning },
        ruleset: 2,
        origin: option.map_or(calculator.evidence, |word| word.origin),
        config_map: option.and_then(|word| Some((word.config_map?, word.text.to_string()))),
        message,
        help,
    })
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
