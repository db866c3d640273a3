//! Follows Flux and Argo CD objects to what they deploy.
//!
//! `roots` finds the objects that nothing else deploys. From each group of them, `tree` goes on
//! round by round: `step` asks `flux` or `argo` what an object would render and renders it, which may
//! reveal more objects.

mod application_set;
mod argo;
mod candidates;
mod catalog;
mod failures;
mod flux;
mod job;
mod json;
mod mentions;
mod pending;
mod plan;
mod renderers;
mod repository;
mod roots;
mod sops;
mod step;
mod substitution;
mod targets;
mod tree;
mod undeployed;
mod values;

pub(crate) use application_set::{Surroundings, expand as expand_application_set};
pub(crate) use catalog::DeployerKind;
pub(crate) use job::Follower;
pub(crate) use mentions::project_targets;
pub(crate) use renderers::Renderers;
pub(crate) use roots::{Followed, follow};
pub use substitution::{Variable, substitute};
pub(crate) use targets::{configured_environment, main_path, own_environment};
