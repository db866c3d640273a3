//! `seaworthy init`.

use seaworthy_builders::yaml::{blocking, deployment};

use crate::project::{Project, assert_has};

#[test]
fn the_config_opts_in_and_nothing_is_overwritten() {
    let misspelt = deployment("web", 2).replace("replicas", "replica");
    let project = Project::of(&[("web.yaml", &misspelt), ("taken.json", "mine")]);
    assert_eq!(project.run("init --baseline taken.json").code, 2);
    assert!(!project.path("seaworthy.yaml").exists());
    assert_eq!(project.read("taken.json"), "mine");

    assert_eq!(project.run("init").code, 0);
    assert!(project.run("lint --format json").fires("field-unknown"));
    let config = project.read("seaworthy.yaml");
    insta::assert_snapshot!(config);
    let again = project.run("init");
    assert_eq!((again.code, project.read("seaworthy.yaml")), (2, config.clone()));
    assert_has(&again.stderr, "overwrites nothing");

    let mut uncommented = config;
    for key in ["kubeVersion:", "rules:", "exclude:"] {
        uncommented = uncommented.replace(&format!("# {key}"), key);
    }
    project.write("seaworthy.yaml", uncommented);
    let run = project.run("lint --format json");
    assert!(run.code == 1 && !run.fires("requests-missing"), "{run:?}");
}

#[test]
fn with_a_baseline_only_later_findings_fail() {
    let project = Project::of(&[("pdb.yaml", &blocking("web"))]);
    assert_has(&project.run("init --baseline").stdout, "seaworthy-baseline.json with 1 finding");
    assert_eq!(project.run("lint").code, 0);
    project.write("cart.yaml", blocking("cart"));
    assert_eq!(project.budgets("").places(), ["cart.yaml:6:19"]);
}

#[test]
#[ignore = "needs kustomize"]
fn the_environments_that_it_lists_take_settings() {
    let project = Project::of(&[
        ("base/kustomization.yaml", "resources: [pdb.yaml]"),
        ("base/pdb.yaml", &blocking("web")),
        ("overlays/dev/kustomization.yaml", "resources: [../../base]"),
        ("no: #/kustomization.yaml", "resources: [../base]"),
    ]);
    assert_eq!(project.run("init").code, 0);
    let config = project.read("seaworthy.yaml");
    project.write("seaworthy.yaml", config.replace("dev: {}", "dev: {rules: {disruption: off}}"));
    let run = project.budgets("");
    assert_eq!(run.remarks("notices"), "");
    assert_eq!(run.list("findings")[0]["environments"], serde_json::json!(["no: #"]));
}

#[test]
#[ignore = "needs helm"]
fn a_charts_values_files_become_its_environments_and_the_baseline_covers_them() {
    let template = blocking("web").replace(": 0", ": {{ required \"set it\" .Values.spare }}");
    let project = Project::of(&[
        ("shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0"),
        ("shop/templates/pdb.yaml", &template),
        ("shop/values-dev.yaml", "spare: 1"),
        ("shop/values-no.yaml", "spare: 0"),
    ]);
    assert_eq!(project.run("init --baseline").stderr, "");
    let run = project.budgets("");
    assert_eq!((run.code, run.count("baselined"), run.list("environments").len()), (0, 1, 2));
}
