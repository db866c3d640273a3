use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "quota-rejects-pod",
    &[Error, Warning],
    include_str!("quota_rejects_pod.md"),
    Check::Any(check),
);

fn check<'a>(_scope: &Scope<'a>, _out: &mut Findings<'a>) {}
