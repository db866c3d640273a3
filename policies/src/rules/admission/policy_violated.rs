use crate::behavior::apiserver::policy::{Decision, decide};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "policy-violated",
    &[Error, Warning, Note],
    include_str!("policy_violated.md"),
    Check::Any(check),
)
.for_files_only();

/// The failures of one policy that a finding spells out, and the characters of each.
const MOST_SHOWN: usize = 5;
const LONGEST_SHOWN: usize = 300;

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    let mut decisions = decide(scope);
    // A policy gets one finding, from the binding that does the most.
    decisions.sort_by_key(|it| (it.policy.object.id(), std::cmp::Reverse(it.action)));
    decisions.dedup_by_key(|it| it.policy.object.id());
    for decision in decisions {
        report(scope.subject, &decision, out);
    }
}

fn report<'a>(subject: &Object, decision: &Decision<'a>, out: &mut Findings<'a>) {
    let Decision { policy, binding, action, failures } = decision;
    let name = policy.object.id().name();
    let (severity, outcome) = match action {
        Action::Deny => (Error, "denies it"),
        Action::Warn => (Warning, "warns of it"),
        Action::Audit => (Note, "audits it"),
    };
    let mut said: Vec<_> =
        failures.iter().take(MOST_SHOWN).map(|it| one_line(&it.message)).collect();
    said.dedup();
    let mut message = format!("policy {name} {outcome}: {}", said.join("; "));
    let is_about_namespace =
        policy.validations.iter().any(|it| it.expression.contains("namespace"))
            || !policy.constraints.namespaces.is_empty()
            || !binding.resources.namespaces.is_empty();
    if subject.namespace_assumed && is_about_namespace {
        message += &format!(" (if it goes to namespace {})", subject.id().namespace());
    }
    let help = if failures.iter().all(|failure| failure.is_error) {
        "give the policy what it reads, or guard the expression with has() or .?"
    } else {
        "change the object to meet the policy, or exempt it in the binding"
    };

    let finding = out.raise(severity, "/kind", message);
    finding.part(name).help(help);
    for failure in failures.iter().take(MOST_SHOWN) {
        finding.because(policy.object, &failure.pointer, "this fails");
    }
    finding.because(binding.object, "/spec/validationActions", "this puts it in force");
    if let Some(params) = failures[0].params {
        finding.because(params, "/metadata/name", "its params");
    }
}

fn one_line(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    match line.char_indices().nth(LONGEST_SHOWN) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}
