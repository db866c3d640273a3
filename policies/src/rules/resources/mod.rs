//! resources

pub(super) const RULES: &[crate::Rule] = &[];
