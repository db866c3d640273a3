//! Follows Flux and Argo CD objects to what they deploy.

mod application_set;
mod substitution;
