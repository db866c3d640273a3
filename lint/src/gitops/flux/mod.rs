//! What Flux's kustomize-controller and helm-controller would render.

mod artifact;
mod generate;
mod helm_release;
mod helm_values;
mod kustomization;
mod metadata;
mod secrets;
mod source;
mod variables;

pub(super) use helm_release::plan as plan_helm_release;
pub(super) use kustomization::plan as plan_kustomization;
pub(super) use metadata::cluster;
