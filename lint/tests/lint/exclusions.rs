//! What `exclude` and comments cover when a finding rests on several files.

use seaworthy_builders::yaml::{blocking, budget, deployment};
use serde_json::{Value, json};

use crate::project::Project;

const SCALED_DOWN: &str = "resources: [../base]\nreplicas:\n- name: cart\n  count: 1\n";

/// Both overlays scale down to where the base's budget blocks eviction.
fn overlays() -> Project {
    Project::of(&[
        ("base/kustomization.yaml", "resources: [app.yaml, pdb.yaml]"),
        ("base/app.yaml", &deployment("cart", 3)),
        ("base/pdb.yaml", &budget("cart", "minAvailable: 1")),
        ("dev/kustomization.yaml", SCALED_DOWN),
        ("prod/kustomization.yaml", SCALED_DOWN),
    ])
}

fn environments(project: &Project) -> Value {
    let run = project.budgets("");
    assert_eq!(run.remarks("notices"), "");
    run.list("findings").iter().map(|finding| finding["environments"].clone()).collect()
}

fn exclude(project: &Project, pattern: &str) {
    let entry = format!("{{paths: [{pattern}], rules: [pdb-blocks-eviction]}}");
    project.write("seaworthy.yaml", format!("exclude: [{entry}]"));
}

#[test]
#[ignore = "needs kustomize"]
fn paths_and_rules_cover_the_findings_of_one_overlay() {
    let project = overlays();
    for pattern in ["'dev/**'", "dev", "dev/kustomization.yaml"] {
        exclude(&project, pattern);
        assert_eq!(environments(&project), json!([["prod"]]), "{pattern}");
    }
    project.write("eu/kustomization.yaml", "resources: [../dev]");
    assert_eq!(environments(&project), json!([["prod"]]));
    exclude(&project, "'base/**'");
    assert_eq!(environments(&project), json!([]));
}

#[test]
#[ignore = "needs kustomize"]
fn a_file_that_a_pattern_takes_back_is_not_covered_through_its_overlay() {
    let project = Project::of(&[
        ("dev/kustomization.yaml", "resources: [a.yaml, b.yaml]"),
        ("dev/a.yaml", &blocking("a")),
        ("dev/b.yaml", &blocking("b")),
    ]);
    exclude(&project, "'dev/*', '!dev/b.yaml'");
    assert_eq!(project.budgets("").places(), ["dev/b.yaml:6:19"]);
}

#[test]
#[ignore = "needs helm"]
fn paths_and_rules_cover_the_findings_of_one_values_file() {
    let project = Project::of(&[
        ("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"),
        ("chart/templates/pdb.yaml", &blocking("cart")),
        ("dev/values.yaml", "{}"),
        ("prod/values.yaml", "{}"),
    ]);
    exclude(&project, "'dev/**'");
    let code = |name| project.budgets(&format!("chart --values {name}/values.yaml")).code;
    assert_eq!((code("dev"), code("prod")), (0, 1));
}

#[test]
#[ignore = "needs kustomize"]
fn a_comment_on_the_quoted_line_of_one_overlay_suppresses_only_there() {
    let project = overlays();
    let commented = SCALED_DOWN.replace("1\n", "1 # seaworthy: ignore[pdb-blocks-eviction]\n");
    project.write("dev/kustomization.yaml", commented);
    assert_eq!(environments(&project), json!([["prod"]]));
}

#[test]
fn a_comment_on_the_quoted_line_of_another_file_suppresses() {
    let commented = "replicas: 1 # seaworthy: ignore[disruption]";
    let project = Project::of(&[
        ("app.yaml", &deployment("cart", 1).replace("replicas: 1", commented)),
        ("pdb.yaml", &budget("cart", "minAvailable: 1")),
    ]);
    let run = project.budgets("");
    assert_eq!((run.code, run.count("suppressed")), (0, 1));
}

#[test]
fn an_entry_that_matches_nothing_gets_a_notice_if_the_run_could_know() {
    let config = "exclude:
- paths: [old]
- paths: [gone]
- {paths: [shop], rules: [pdb-blocks-eviction]}
- {paths: [shop], rules: [pdb-invalid]}
- {names: [search], rules: [disruption]}
- {names: [search], rules: [pdb-invalid]}
- namespaces: [nowhere]
";
    let project = Project::of(&[
        ("seaworthy.yaml", config),
        ("old/pdb.yaml", &blocking("old")),
        ("shop/pdb.yaml", &blocking("cart")),
        ("search/pdb.yaml", &blocking("search")),
    ]);
    let lines = |arguments: &str| {
        let notices = project.run(&format!("lint --format json {arguments}")).list("notices");
        let is_unused = |it: &&Value| it["message"].as_str().unwrap().starts_with("unused exclu");
        notices.iter().filter(is_unused).map(|it| it["line"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(lines(""), [3, 5, 7, 8]);
    assert_eq!(lines("--ignore pdb-invalid"), [3]);
    for partial in ["shop", "--with . shop/pdb.yaml", ". absent.yaml"] {
        assert_eq!(lines(partial), [0; 0], "{partial}");
    }
}
