//! placement

pub(super) const RULES: &[crate::Rule] = &[];
