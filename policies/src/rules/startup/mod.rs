//! startup

pub(super) const RULES: &[crate::Rule] = &[];
