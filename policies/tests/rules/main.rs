//! The rules, through the crate's public interface.

#![allow(clippy::unwrap_used)]

mod admission;
mod api_client;
mod applying;
mod controllers;
mod crowds;
mod custom_resources;
mod disruption;
mod engine;
mod environments;
mod examples;
mod field_schemas;
mod field_validation;
mod fixes;
mod generated;
mod heap;
mod hidden_items;
mod host;
mod images;
mod immutable_fields;
mod jvm_images;
mod node_labels;
mod placement;
mod pod_level_resources;
mod pod_security;
mod policies;
mod profile_entries;
mod promises;
mod quotas;
mod reading;
mod real_java;
mod resources;
mod scale_down;
mod selectors;
mod startup;
mod startup_advice;
mod support;
mod unstable;
mod volumes;
mod wiring;
