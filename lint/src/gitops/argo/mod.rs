//! What Argo CD would render for an Application, and the Applications of an ApplicationSet.

mod application;
mod directory;
mod generated;
mod helm;
mod kustomize;
mod source;

pub(super) use application::plan as plan_application;
pub(super) use generated::applications;
