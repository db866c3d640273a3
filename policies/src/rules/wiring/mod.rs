//! wiring

pub(super) const RULES: &[crate::Rule] = &[];
