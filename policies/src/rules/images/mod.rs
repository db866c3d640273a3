//! Will the pull succeed?

mod image_pull_rate_limited;
mod image_tag_floating;

pub(super) const RULES: &[crate::Rule] = &[image_pull_rate_limited::RULE, image_tag_floating::RULE];
