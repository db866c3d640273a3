use crate::behavior::startup::heap::Caveat;
use crate::behavior::startup::process::Process;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "runtime-option-invalid",
    &[Error, Warning],
    include_str!("runtime_option_invalid.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for container in scope.until_stopped(&workload.spec.pod.containers) {
        let Some(option) = Process::of(scope, workload, container).invalid_option() else {
            continue;
        };
        let severity = if option.caveat.is_none() { Error } else { Warning };
        let proviso = option.caveat.as_ref().map(Caveat::proviso).unwrap_or_default();
        let field = workload.container_pointer(container, option.origin.pointer());
        let finding =
            out.raise(severity, &field, format!("in {container}, {}{proviso}", option.complaint));
        finding
            .part(format!("{}/{}", container.name, option.name))
            .help(option.help)
            .unsafe_fix(option.correction.map(|text| Edit::replace(&field, text)));
        if let Some(config_map) = option.config_map {
            finding.because(config_map, "/data", format!("sets {}", option.name));
        }
    }
}
