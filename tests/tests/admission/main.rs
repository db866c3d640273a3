//! The linter's verdicts beside the answers of a real API server.

#![allow(clippy::unwrap_used)]

mod custom_resources;
mod immutable_fields;
mod mistakes;
mod pod_security;
mod policies;
mod quotas;
mod stored_form;
