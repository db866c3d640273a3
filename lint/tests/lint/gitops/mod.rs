//! What Flux and Argo CD deploy, rendered by the real Kustomize and Helm.

mod argo;
mod environments;
mod flux;
mod repository;
mod settings;
