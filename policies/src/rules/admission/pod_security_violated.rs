use crate::behavior::admission::has_been_admitted;
use crate::behavior::pod_security::{Cause, Mode, Policy, Violation};
use crate::pointer::dotted;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "pod-security-violated",
    &[Error, Warning],
    include_str!("pod_security_violated.md"),
    Check::Pods(check),
)
.needing(&[Kind::Namespace]);

/// The further fields of one check that a finding points at.
const MOST_RELATED: usize = 5;

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let Some(namespace) = scope.find(Kind::Namespace, "", scope.namespace()) else { return };
    if has_been_admitted(workload.object) || workload.is_patch() {
        return;
    }
    let mut reported = Vec::new();
    for mode in [Mode::Enforce, Mode::Warn] {
        let Some(policy) = Policy::of(namespace, mode, scope.context.version) else { continue };
        let mut violations = policy.violations(&workload);
        violations.sort_by_key(|violation| violation.check);
        for of_check in violations.chunk_by(|one, other| one.check == other.check) {
            // The two levels name some checks differently, and one field needs only one finding.
            let field = &of_check[0].pointer;
            if reported.iter().any(|(check, other)| *check == of_check[0].check || other == field) {
                continue;
            }
            reported.push((of_check[0].check, field.clone()));
            report(workload, (namespace, mode, policy), of_check, out);
        }
    }
}

fn report<'a>(
    workload: Of<'a, Workload>,
    (namespace, mode, policy): (&'a Object, Mode, Policy),
    violations: &[Violation<'_>],
    out: &mut Findings<'a>,
) {
    let (first, name) = (&violations[0], namespace.id().name());
    let (severity, outcome) = match mode {
        Mode::Enforce if workload.object.kind == Kind::Pod => (Error, "the pod is refused"),
        Mode::Enforce => (Error, "every pod is refused"),
        Mode::Warn => (Warning, "each apply gets a warning"),
    };
    let verb = if mode == Mode::Enforce { "enforces" } else { "warns of" };
    let message = format!(
        "{}, which fails the check {}; namespace {name} {verb} {policy}, so {outcome}",
        describe(workload, first),
        first.check
    );
    let help = match &first.cause {
        Cause::Forbidden(_) => {
            "remove it, or run these pods in a namespace with a lower level".to_owned()
        }
        Cause::Required(container, value) => {
            let field = below(&first.pointer, &workload.container_pointer(container, ""));
            let containers = violations.iter().filter_map(|it| match it.cause {
                Cause::Required(container, _) => Some(container),
                Cause::Forbidden(_) => None,
            });
            format!("set {field}: {value} on {}, if the image can run so", list(containers))
        }
    };
    let label = pointer!["metadata", "labels", mode.label()];
    let finding = out.raise(severity, &first.pointer, message);
    finding.part(first.check).help(help).because(namespace, label, "sets the level");
    for other in violations.iter().skip(1).take(MOST_RELATED) {
        finding.see(workload.object, &other.pointer, describe(workload, other));
    }
}

fn describe(workload: Of<'_, Workload>, violation: &Violation<'_>) -> String {
    match &violation.cause {
        Cause::Forbidden(value) => {
            let field = below(&violation.pointer, &workload.template);
            let field = field.strip_prefix("spec.").unwrap_or(&field);
            if field.ends_with(&format!(".{value}")) {
                return format!("{field} is set");
            }
            format!("{field} is {value}")
        }
        Cause::Required(container, value) => {
            let field = below(&violation.pointer, &workload.container_pointer(container, ""));
            format!("{container} lacks {field}: {value}")
        }
    }
}

fn below(field: &Pointer, holder: &Pointer) -> String {
    dotted(field.strip_prefix(holder).unwrap_or(field).as_str())
}
