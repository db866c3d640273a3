use super::boost_advice;
use super::limit::Limit;
use crate::behavior::replicas::is_long_running;
use crate::behavior::startup::jvm::{Jvm, JvmEvidence, estimated_start_seconds};
use crate::behavior::startup::measurement::Measurement;
use crate::behavior::startup::process::Process;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "startup-cpu-starved",
    &[Warning],
    include_str!("startup_cpu_starved.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    if !is_long_running(workload) {
        return;
    }
    for container in workload.spec.pod.long_running() {
        let Some((limit, evidence)) = starved_jvm(scope, workload, container) else { continue };
        let message = format!(
            "{container} is a JVM with a {}, which throttles class loading and compilation: each \
             start may take {}s or more (an estimate)",
            limit.phrase(),
            estimated_start_seconds(limit.amount)
        );
        let finding = out.raise(Warning, &limit.pointer, message).part(container.name.as_str());
        let change = match limit.removal(scope) {
            Some(removal) => format!("{removal}, or set it"),
            None => "set a higher limit,".to_owned(),
        };
        finding.help(format!("{change} from `seaworthy profile`{}", boost_advice(scope)));
        finding.since_ruleset(evidence.ruleset);
        limit.explain(finding.see(
            workload.object,
            workload.container_pointer(container, &evidence.pointer),
            evidence.message,
        ));
    }
}

/// The CPU limit of a JVM that has too little of it and no measured peak.
pub(super) fn starved_jvm<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    container: &'a Container,
) -> Option<(Limit<'a>, JvmEvidence)> {
    let limit = Limit::of(scope, workload, container, CPU).known()?;
    let is_measured = || {
        Measurement::of(scope, workload, container)
            .is_some_and(|measured| measured.startup.cpu.is_some())
    };
    if limit.amount >= scope.context.config.options.jvm_min_cpu || is_measured() {
        return None;
    }
    let process = Process::of(scope, workload, container);
    let evidence = Jvm::of(&process).evidence?;
    (!process.is_small_jvm_tool()).then_some((limit, evidence))
}
