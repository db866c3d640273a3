//! The linter's verdicts beside the answers of a real API server.

#![allow(clippy::unwrap_used)]

mod answers;
mod custom_resources;
mod expressions;
mod immutable_fields;
mod linter;
mod mistakes;
mod mutation;
mod pod_security;
mod policies;
mod quotas;
mod samples;
mod server;
mod stored_form;
