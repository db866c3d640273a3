//! Follows Flux and Argo CD objects to what they deploy.
//!
//! `roots` finds the objects that nothing else deploys. From each group of them, `tree` asks `flux`
//! or `argo` what an object would render, renders it, and goes on with the objects that this reveals.

mod application_set;
mod argo;
mod candidates;
mod catalog;
mod failures;
mod flux;
mod job;
mod json;
mod pending;
mod plan;
mod repository;
mod roots;
mod step;
mod substitution;
mod tree;
mod values;

pub(crate) use candidates::{configured_environment, main_path, project_targets};
pub(crate) use catalog::DeployerKind;
pub(crate) use job::Follower;
pub(crate) use roots::{Followed, follow};
