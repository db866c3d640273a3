//! The rules: one folder for each family, one file for each rule, and its page beside it.

mod api_client;
mod disruption;
mod images;
mod near_miss;
mod placement;
mod resources;
mod scale_down;
mod startup;
mod wiring;

use crate::Rule;

pub(crate) const FAMILIES: &[(&str, &[Rule])] = &[
    ("disruption", disruption::RULES),
    ("placement", placement::RULES),
    ("resources", resources::RULES),
    ("startup", startup::RULES),
    ("api-client", api_client::RULES),
    ("scale-down", scale_down::RULES),
    ("images", images::RULES),
    ("wiring", wiring::RULES),
];

/// What nearly every rule needs.
mod prelude {
    pub(super) use crate::Severity::{Error, Note, Warning};
    pub(super) use crate::finding::{Edit, Findings};
    pub(super) use crate::model::*;
    pub(super) use crate::rule::Check;
    pub(super) use crate::scope::Scope;
    pub(super) use crate::wording::{count, list};
    pub(super) use crate::{Rule, View};
}
