//! `seaworthy lint`, run as its users run it. `INSTA_UPDATE=always` rewrites snapshots and generated docs.
#![cfg(test)]

mod absence;
mod absent_fields;
mod admission;
mod application_sets;
mod baseline;
mod baseline_environments;
mod cases;
mod charts_as_kept;
mod command_line;
mod compatibility;
mod corpus;
mod exclusions;
mod fetch;
mod first_screen;
mod fixing_overlays;
mod flux_build;
mod formats;
mod gitops;
mod hard_to_break;
mod helm;
mod helm_offline;
mod helmfile;
mod init;
mod input;
mod integrations;
mod kustomize;
mod left_out;
mod markdown;
mod nearest_config;
mod offline;
mod overlaps;
mod project;
mod render_cache;
mod rendered_copies;
mod rule_pages;
mod ruleset;
mod scopes;
mod server;
mod shared_settings;
mod since;
mod suppression;
mod unchecked;
#[cfg(unix)]
mod untrusted;
mod verdicts;
