use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "pod-security-violated",
    &[Error, Warning],
    include_str!("pod_security_violated.md"),
    Check::Any(check),
);

fn check<'a>(_scope: &Scope<'a>, _out: &mut Findings<'a>) {}
