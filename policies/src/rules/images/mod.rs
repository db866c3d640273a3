//! images

pub(super) const RULES: &[crate::Rule] = &[];
