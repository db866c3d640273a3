//! The rules: one folder for each family, one file for each rule, and its page beside it.

pub(crate) mod admission;
mod api_client;
pub(crate) mod definition;
mod disruption;
mod images;
pub(crate) mod immutable;
mod near_miss;
mod parents;
mod placement;
mod prelude;
pub(crate) mod registry;
mod resources;
pub(crate) mod ruleset;
mod scale_down;
mod shutdown;
mod startup;
mod storage;
mod wiring;
