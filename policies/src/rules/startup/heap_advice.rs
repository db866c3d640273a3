//! A heap that fits a memory limit, in the words of the setting that it replaces.

use crate::Quantity;
use crate::behavior::startup::heap::{Heap, Notation, Runtime};
use crate::behavior::startup::jvm::Jvm;

/// What a JVM service needs beside its heap, for classes, compiled code and stacks. A quarter of a
/// small limit is less than this.
const JVM_OVERHEAD: Quantity = Quantity::mebibytes(256);

/// The change that makes `heap` fit under `limit`.
pub(super) fn advice(heap: &Heap<'_>, limit: Quantity) -> String {
    if heap.is_under_buildpack {
        return format!("remove {}, so that the buildpack sizes the heap", heap.setting);
    }
    let size = advised_heap(heap.runtime, heap.advised_percent, limit);
    let mut setting = written(&heap.notation, size, limit);
    match &heap.initial {
        Some((initial, notation)) if *initial > size => {
            setting += &format!(" and {}", written(notation, size, limit));
        }
        // An initial heap may be set in the image.
        None if setting.starts_with("-Xmx") => setting += ", with -Xms no higher",
        _ => {}
    }
    let is_fixed_size =
        matches!(heap.notation, Notation::Mebibytes(..) | Notation::HexadecimalBytes);
    if !is_fixed_size || heap.node_memory_to_exceed.is_some() {
        return format!("set {setting}");
    }
    let raise = format!("raise the limit to {}", enough_memory(heap).as_memory());
    let least = Quantity::mebibytes(if heap.runtime == Runtime::Jvm { 32 } else { 8 });
    if size < least { raise } else { format!("set {setting}, or {raise}") }
}

/// The option that gives a JVM with no heap setting a heap that fits under `limit`.
pub(super) fn first_jvm_option(jvm: &Jvm<'_>, limit: Quantity) -> String {
    let notation = if jvm.predates_percentages {
        Notation::Mebibytes("-Xmx".to_owned(), "m")
    } else {
        Notation::JvmPercent("-XX:MaxRAMPercentage=")
    };
    written(&notation, advised_heap(Runtime::Jvm, jvm.heap_percent(), limit), limit)
}

fn advised_heap(runtime: Runtime, percent: i128, limit: Quantity) -> Quantity {
    let share = limit.scaled(percent, 100);
    if runtime != Runtime::Jvm {
        return share;
    }
    share.min((limit - JVM_OVERHEAD).max(limit.scaled(1, 2)))
}

/// The limit under which `heap` is no larger than advised.
fn enough_memory(heap: &Heap<'_>) -> Quantity {
    let mut enough = heap.size.scaled(100, heap.advised_percent);
    if heap.runtime == Runtime::Jvm {
        enough = enough.max(heap.size + heap.size.min(JVM_OVERHEAD));
    }
    round_limit(enough)
}

pub(super) fn round_limit(amount: Quantity) -> Quantity {
    amount.rounded_up_to(Quantity::mebibytes(64))
}

fn written(notation: &Notation, size: Quantity, limit: Quantity) -> String {
    let mebibytes = size.units() >> 20;
    let percent = size.millis().saturating_mul(100) / limit.millis().max(1) / 5 * 5;
    match notation {
        Notation::Mebibytes(before, after) => format!("{before}{mebibytes}{after}"),
        Notation::Percent(option) => format!("{option}={percent}"),
        Notation::JvmPercent(before) => format!("{before}{percent}.0"),
        Notation::HexadecimalBytes => format!("it to {:X}", mebibytes << 20),
        Notation::HexadecimalPercent => format!("it to {percent:X}, which is {percent}%"),
    }
}
