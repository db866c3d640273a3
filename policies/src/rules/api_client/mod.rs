//! api_client

pub(super) const RULES: &[crate::Rule] = &[];
