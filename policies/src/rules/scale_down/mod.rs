//! scale_down

pub(super) const RULES: &[crate::Rule] = &[];
