//! Objects with one identity in different files are alternatives.

use seaworthy_policies::Severity::{Error, Warning};

use crate::support::*;

const BLOCKS: &str = "pdb-blocks-eviction";

#[test]
fn the_nearest_copy_is_used_and_copies_are_never_added_up() {
    let repository = World::default()
        .file("envs/dev/budget.yaml", [budget("minAvailable: 2")])
        .file("envs/prod/web.yaml", [deployment("web", 5)])
        .file("envs/dev/web.yaml", [deployment("web", 2)])
        .file("envs/dev/old/web.yaml", [deployment("web", 7)])
        .file("envs/prod/budget.yaml", [budget("minAvailable: 2")]);
    assert_eq!(
        repository.map(BLOCKS, |finding| (finding.object.tag(), finding.related[0].object.tag())),
        [(0, 2)]
    );
    repository.is_silent("pdb-overlap");
    repository.is_silent("object-duplicate");
}

#[test]
fn a_folder_above_is_nearer_than_a_side_folder() {
    let repository = World::default()
        .file("a/b/web.yaml", [deployment("web", 9)])
        .file("a/c/budget.yaml", [budget("minAvailable: 2")])
        .file("a/web.yaml", [deployment("web", 2)])
        .file("web.yaml", [deployment("web", 9)]);
    repository.says(BLOCKS, Error, "2 replicas");
}

#[test]
fn within_one_file_the_last_copy_wins() {
    let file = world([deployment("web", 9), deployment("web", 2), budget("minAvailable: 2")]);
    file.says(BLOCKS, Error, "2 replicas");
    file.says("object-duplicate", Warning, "defined twice");
}

#[test]
fn differently_named_budgets_of_two_environments_do_not_overlap() {
    let named = |name| budget("maxUnavailable: 1").with("/metadata/name", name);
    let twice = World::default()
        .file("dev/app.yaml", [deployment("web", 2), named("dev")])
        .file("prod/app.yaml", [deployment("web", 2), named("prod")]);
    twice.is_silent("pdb-overlap");
    let shared = || {
        World::default()
            .file("base/web.yaml", [deployment("web", 2)])
            .file("dev/pdb.yaml", [named("dev")])
    };
    shared().file("prod/pdb.yaml", [named("prod")]).is_silent("pdb-overlap");
    shared().file("base/pdb.yaml", [named("base")]).says("pdb-overlap", Error, "500");
}

#[test]
fn an_autoscaler_belongs_to_its_own_environment() {
    let repository = World::default()
        .file("dev/web.yaml", [deployment("web", 1)])
        .file("prod/web.yaml", [deployment("web", 3), hpa(3, 9)]);
    assert_eq!(repository.map("hpa-replicas-conflict", |finding| finding.object.tag()), [1]);
}
