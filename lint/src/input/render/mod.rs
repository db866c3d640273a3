//! Overlays and charts, rendered by the real Kustomize and Helm.

pub(super) mod helm;
pub(super) mod kustomization;
pub(super) mod kustomize;
pub(super) mod overlay;
mod patches;
mod process;
pub(super) mod steps;
pub(super) mod trace;
