use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "policy-violated",
    &[Error, Warning, Note],
    include_str!("policy_violated.md"),
    Check::Any(check),
);

fn check<'a>(_scope: &Scope<'a>, _out: &mut Findings<'a>) {}
