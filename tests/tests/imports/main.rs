//! Imports run one way, in the source of the rules and of both programs.
#![cfg(test)]

mod cycles;
mod examples;
mod graph;
mod modules;

use std::fs;
use std::path::Path;

use crate::graph::Graph;

/// A module of `policies` may use only those in earlier rows.
const LAYERS: [&[&str]; 4] =
    [&["model"], &["index"], &["behavior"], &["rules", "simulate", "diagnose"]];

/// Cargo runs a test in its package's folder, which is beside the other crates.
fn graph_of(name: &str) -> Graph {
    let source = Path::new("..").join(name).join("src");
    Graph::read(&|file| fs::read_to_string(source.join(file)).ok())
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

fn assert_one_way(name: &str) {
    let graph = graph_of(name);
    assert!(graph.imports().next().is_some(), "no import was found in {name}");
    assert_none(&[cycles::mutual_imports(&graph), cycles::module_cycles(&graph)].concat());
}

#[test]
fn imports_run_one_way_in_lint() {
    assert_one_way("lint");
}

#[test]
fn imports_run_one_way_in_policies() {
    assert_one_way("policies");
}

#[test]
fn each_layer_of_policies_uses_only_earlier_ones() {
    assert_none(&cycles::layer_faults(&graph_of("policies"), &LAYERS));
}

#[test]
fn imports_run_one_way_in_webhook() {
    assert_one_way("webhook");
}
