use super::heap_advice::first_jvm_option;
use super::limit::Limit;
use crate::behavior::startup::ergonomics::JvmHeap;
use crate::behavior::startup::jvm::Jvm;
use crate::behavior::startup::process::Process;
use crate::rules::prelude::*;

pub(super) const RULE: Definition =
    Definition::new("heap-unset", &[Note], include_str!("heap_unset.md"), Check::Pods(check));

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for container in workload.spec.pod.long_running() {
        let Some(limit) = Limit::of(scope, workload, container, MEMORY).known() else { continue };
        let jvm = Jvm::of(&Process::of(scope, workload, container));
        let (Some(evidence), JvmHeap::Default(size)) = (&jvm.evidence, jvm.heap(limit.amount))
        else {
            continue;
        };
        // Under a small limit the default heap is already half of it, and the JVM needs the rest.
        if size >= limit.amount.scaled(1, 2) {
            continue;
        }
        let proviso = match jvm.unread_variable {
            Some(name) => format!("; the JVM does not read {name}"),
            None if jvm.is_run_directly() => String::new(),
            None => ", unless the image's launch script sizes it".to_owned(),
        };
        let message = format!(
            "{container} is a JVM with no heap setting, so its heap stops at {} of its {}{proviso}",
            size.as_memory(),
            limit.phrase()
        );
        let finding = out.raise(Note, &limit.pointer, message).part(container.name.as_str());
        let option = first_jvm_option(&jvm, limit.amount);
        finding.help(format!("add {option} to JAVA_TOOL_OPTIONS")).since_ruleset(evidence.ruleset);
        limit.explain(finding.see(
            workload.object,
            workload.container_pointer(container, &evidence.pointer),
            &evidence.message,
        ));
    }
}
