//! Will the pull succeed?

mod image_pull_rate_limited;
mod image_tag_floating;

use super::definition::Definition;

pub(super) const RULES: &[Definition] = &[image_pull_rate_limited::RULE, image_tag_floating::RULE];
