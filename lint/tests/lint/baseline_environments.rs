//! A baseline entry covers only the environments that had its finding.

use std::fs;

use seaworthy_builders::yaml::{blocking, budget};
use serde_json::{Value, json};

use crate::project::{Project, Run, assert_has, command_in};

const WRITE: &str = "--write-baseline baseline.json";
const READ: &str = "--baseline baseline.json";

fn sound() -> String {
    budget("cart", "maxUnavailable: 1")
}

fn entries(project: &Project) -> Value {
    serde_json::from_str::<Value>(&project.read("baseline.json")).unwrap()["findings"].take()
}

fn rename(project: &Project, from: &str, to: &str) {
    fs::rename(project.path(from), project.path(to)).unwrap();
}

/// `dev` blocks eviction, and is in the baseline. `prod` is sound.
fn plain_folders() -> Project {
    let project = Project::of(&[("dev/pdb.yaml", &blocking("cart")), ("prod/pdb.yaml", &sound())]);
    assert_eq!(project.budgets(WRITE).code, 0);
    project
}

const BLOCK: &str = "resources: [../../base]\npatches:\n- target: {name: cart}\n  \
                     patch: '- {op: replace, path: /spec/maxUnavailable, value: 0}'\n";

/// The same with two overlays.
fn overlays() -> Project {
    let project = Project::of(&[
        ("base/kustomization.yaml", "resources: [pdb.yaml]"),
        ("base/pdb.yaml", &sound()),
        ("overlays/dev/kustomization.yaml", BLOCK),
        ("overlays/prod/kustomization.yaml", "resources: [../../base]"),
    ]);
    assert_eq!(project.budgets(WRITE).code, 0);
    project
}

#[test]
fn a_plain_file_of_dev_does_not_cover_one_of_prod() {
    let project = plain_folders();
    project.write("prod/pdb.yaml", blocking("cart"));
    for paths in [".", "prod", "prod dev", "--with . prod/pdb.yaml"] {
        let run = project.budgets(&format!("{READ} {paths}"));
        assert_eq!(run.places(), ["prod/pdb.yaml:6:19"], "{paths}");
        assert_eq!(run.remarks("notices"), "", "{paths}");
    }
    // Neither mending dev nor deleting it passes its entry on.
    project.write("dev/pdb.yaml", sound());
    assert_eq!(project.budgets(READ).code, 1);
    fs::remove_dir_all(project.path("dev")).unwrap();
    assert_eq!(project.budgets(READ).code, 1);
}

#[test]
fn a_move_is_covered_and_a_copy_is_not() {
    let project = plain_folders();
    project.write("staging/pdb.yaml", blocking("cart"));
    for paths in [".", "staging"] {
        assert_eq!(project.budgets(&format!("{READ} {paths}")).places(), ["staging/pdb.yaml:6:19"]);
    }
    project.write("dev/pdb.yaml", budget("other", "maxUnavailable: 1"));
    project.write("dev/pdbs.yaml", blocking("cart"));
    assert_eq!(project.budgets(READ).places(), ["staging/pdb.yaml:6:19"]);
    for paths in ["dev", "--with . dev/pdbs.yaml"] {
        let run = project.budgets(&format!("{READ} {paths}"));
        assert_eq!((run.code, run.remarks("notices")), (0, String::new()), "{paths}");
    }
}

#[test]
fn an_entry_with_no_environments_covers_all() {
    let project = plain_folders();
    let mut entry = entries(&project)[0].take();
    entry.as_object_mut().unwrap().retain(|key, _| key != "environments" && key != "cleanIn");
    project.write("baseline.json", json!({"version": 1, "findings": [entry]}).to_string());
    project.write("prod/pdb.yaml", blocking("cart"));
    let run = project.budgets(READ);
    assert_eq!((run.code, run.count("baselined"), run.remarks("notices")), (0, 2, String::new()));
}

#[test]
fn each_environment_is_accepted_at_its_own_severity() {
    let project = Project::of(&[
        ("dev/pdb.yaml", &blocking("cart")),
        ("prod/pdb.yaml", &blocking("cart")),
        ("dev/seaworthy.yaml", "rules: {disruption: warning}"),
    ]);
    project.budgets(WRITE);
    assert_eq!(project.budgets(READ).code, 0);
    project.write("dev/seaworthy.yaml", "{}");
    assert_eq!(project.budgets(READ).places(), ["dev/pdb.yaml:6:19"]);
}

#[test]
fn the_counts_explain_themselves_and_a_stale_environment_is_named() {
    let project = plain_folders();
    assert_eq!(project.budgets(WRITE).remarks("notices"), "baseline.json: wrote 1 finding\n");
    project.write("prod/pdb.yaml", blocking("cart"));
    let run = project.budgets(WRITE);
    assert_has(&run.remarks("notices"), "wrote 2 findings as 1 entry: ");
    assert_eq!(run.count("baselined"), 2);

    project.write("dev/pdb.yaml", sound());
    assert_has(&project.budgets(READ).remarks("notices"), "default/cart in dev/pdb.yaml\n");
    assert_eq!(project.budgets(&format!("{READ} prod")).remarks("notices"), "");
}

#[test]
fn standard_input_could_be_any_environment() {
    let project = plain_folders();
    let mut command = project.command(&format!("lint --select pdb-blocks-eviction {READ} -"));
    let run = Run::of(command.stdin(fs::File::open(project.path("dev/pdb.yaml")).unwrap()));
    assert_eq!(run.code, 0, "{run:?}");
}

#[test]
#[ignore = "needs kustomize"]
fn an_overlay_is_known_from_any_folder_and_in_any_partial_run() {
    let project = overlays();
    assert_eq!(entries(&project)[0]["environments"], json!(["overlays/dev"]));
    project.write("overlays/prod/kustomization.yaml", BLOCK);
    for (folder, arguments, code) in [
        (".", "overlays/dev", 0),
        (".", "overlays/prod", 1),
        (".", "--environment overlays/dev", 0),
        (".", "--environment overlays/prod", 1),
        (".", "--with . overlays/dev/kustomization.yaml", 0),
        (".", "--with . overlays/prod/kustomization.yaml", 1),
        ("overlays/dev", ".", 0),
        ("overlays/prod", ".", 1),
    ] {
        let line =
            format!("lint --format json --select pdb-blocks-eviction {arguments} --baseline");
        let run =
            Run::of(command_in(&project.path(folder), &line).arg(project.path("baseline.json")));
        assert_eq!(
            (run.code, run.remarks("notices")),
            (code, String::new()),
            "{folder} {arguments}"
        );
    }
    assert_eq!(project.budgets(READ).list("findings")[0]["environments"], json!(["overlays/prod"]));
}

#[test]
#[ignore = "needs kustomize"]
fn an_overlay_stays_covered_when_it_is_renamed_or_given_a_name() {
    let project = overlays();
    project.write("seaworthy.yaml", "environments: {test: {paths: [overlays/dev]}}");
    assert_eq!(project.budgets(READ).code, 0);
    project.write("seaworthy.yaml", "{}");
    rename(&project, "overlays/dev", "overlays/test");
    let run = project.budgets(READ);
    assert_eq!((run.code, run.count("baselined"), run.remarks("notices")), (0, 1, String::new()));
}

#[test]
#[ignore = "needs kustomize"]
fn a_name_from_the_config_is_not_taken_for_a_folder_that_has_gone() {
    let project = overlays();
    project.write("seaworthy.yaml", "environments: {dev: {paths: [overlays/dev]}}");
    project.budgets(WRITE);
    assert_eq!(entries(&project)[0]["environments"], json!(["dev"]));
    project.write("overlays/new/kustomization.yaml", BLOCK);
    assert_eq!(project.budgets(&format!("{READ} overlays/new")).code, 1);
}

#[test]
#[ignore = "needs kustomize"]
fn a_base_by_itself_is_covered_by_an_overlay_that_includes_it() {
    let project = overlays();
    project.write("base/pdb.yaml", blocking("cart"));
    project.budgets(WRITE);
    assert_eq!(project.budgets(&format!("{READ} base")).code, 0);
}

#[test]
#[ignore = "needs helm"]
fn the_values_of_dev_do_not_cover_those_of_prod() {
    let project = Project::of(&[
        ("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"),
        ("chart/values.yaml", "most: 1"),
        ("chart/templates/pdb.yaml", &budget("cart", "maxUnavailable: {{ .Values.most }}")),
        ("dev.yaml", "most: 0"),
        ("prod.yaml", "most: 0"),
    ]);
    project.budgets(&format!("{WRITE} chart --values dev.yaml"));
    let code = |values| project.budgets(&format!("{READ} chart --values {values}")).code;
    assert_eq!((code("dev.yaml"), code("prod.yaml")), (0, 1));

    let config = |prod| {
        let environments = format!("dev: {{set: [most=0]}}, prod: {{set: [most={prod}]}}");
        format!("render: {{charts: {{chart: {{environments: {{{environments}}}}}}}}}")
    };
    project.write("seaworthy.yaml", config(1));
    project.budgets(WRITE);
    project.write("seaworthy.yaml", config(0));
    assert_eq!(project.budgets(READ).list("findings")[0]["environments"], json!(["chart (prod)"]));
}
