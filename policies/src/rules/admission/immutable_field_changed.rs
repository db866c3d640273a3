use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "immutable-field-changed",
    &[Error],
    include_str!("immutable_field_changed.md"),
    Check::Any(check),
);

fn check<'a>(_scope: &Scope<'a>, _out: &mut Findings<'a>) {}
