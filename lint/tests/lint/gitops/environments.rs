//! Environments: their names, their settings, and which of them a changed file affects.

use seaworthy_builders::yaml::{budget, flow};
use seaworthy_builders::{With, deployment, node};
use serde_json::json;

use super::repository::*;
use crate::project::{Project, assert_has};

/// Both clusters run `apps/api`: `dev` twice, which blocks eviction, and `prod` as given.
fn two_clusters(prod: u32) -> Project {
    repository(&[
        ("clusters/dev/api.yaml", &kustomization("api", "apps/api", &patch_to(2))),
        ("clusters/prod/api.yaml", &kustomization("api", "apps/api", &patch_to(prod))),
    ])
}

#[test]
fn a_node_that_a_walk_finds_is_the_cluster_only_for_its_own_folder() {
    let large = flow(&deployment("large", 2).requests("64", "1Gi"));
    let node = flow(&node("small", "a"));
    let project = Project::of(&[
        ("fixtures/node.yaml", &node),
        ("shop/app.yaml", &large),
        ("fixtures/a/app.yaml", &large),
    ]);
    let places = |paths: &str| {
        let run = project.run(&format!("lint --format json --select pods-unschedulable {paths}"));
        run.list("findings").iter().map(|it| it["file"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(places(""), ["fixtures/a/app.yaml"]);
    assert_eq!(places("shop fixtures/node.yaml"), ["shop/app.yaml"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_finding_that_two_clusters_share_is_reported_once() {
    let findings = two_clusters(2).budgets("").list("findings");
    assert_eq!(findings.len(), 1);
    assert_eq!(findings[0]["environments"], json!(["clusters/dev", "clusters/prod"]));
}

#[test]
#[ignore = "needs helm and kustomize"]
fn dev_can_be_lenient_and_prod_strict() {
    let project = two_clusters(2);
    project.write("seaworthy.yaml", "rules: {pdb-blocks-eviction: error}\nenvironments:\n  dev: {paths: [clusters/dev], rules: {disruption: note}}\n  prod: {paths: [clusters/prod]}\n");
    let findings = project.budgets("").list("findings");
    let found: Vec<_> =
        findings.iter().map(|it| format!("{} {}", it["environments"][0], it["severity"])).collect();
    assert_eq!(found, [r#""dev" "note""#, r#""prod" "error""#]);
    assert_eq!(
        (project.budgets("--environment dev").code, project.budgets("--environment prod").code),
        (0, 1)
    );
    let unknown = project.run("lint --environment staging");
    assert_eq!(unknown.code, 2);
    assert_has(&unknown.stderr, "choose from charts/api, dev, prod");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_environment_has_its_own_version_and_nodes() {
    let project = two_clusters(5);
    project.write(
        "apps/api/pdb.yaml",
        budget("api", "maxUnavailable: 1").replace("policy/v1", "policy/v1beta1"),
    );
    project.write("apps/api/app.yaml", flow(&deployment("api", 3).requests("64", "1Gi")));
    project.write("dev-nodes.txt", flow(&node("small", "a")));
    project.write(
        "seaworthy.yaml",
        "environments:\n  clusters/dev: {kubeVersion: '1.22', nodes: dev-nodes.txt}\n",
    );
    let run = project.run("lint --format json --select api-version-removed,pods-unschedulable");
    let errors = run.list("findings").into_iter().filter(|it| it["severity"] == "error");
    let found: Vec<_> = errors.map(|it| format!("{} {}", it["rule"], it["environments"])).collect();
    assert_eq!(
        found,
        [r#""pods-unschedulable" ["clusters/dev"]"#, r#""api-version-removed" ["clusters/prod"]"#]
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn budgets_of_two_kustomizations_overlap_in_one_cluster() {
    let project = two_clusters(5);
    project.write(
        "policy/pdb.yaml",
        budget("api", "maxUnavailable: 1").replace("name: api", "name: all"),
    );
    project.write("clusters/prod/policy.yaml", kustomization("policy", "policy", ""));
    let findings = project.run("lint --format json --select pdb-overlap").list("findings");
    assert_eq!(
        Vec::from_iter(findings.iter().map(|it| &it["environments"])),
        [&json!(["clusters/prod"])]
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_changed_file_lints_what_it_affects() {
    let project = two_clusters(5);
    project.write(
        "clusters/dev/chart.yaml",
        helm_release("  valuesFrom: [{kind: ConfigMap, name: values}]"),
    );
    project.write(
        "clusters/dev/values.yaml",
        data("ConfigMap", "values", "shop", "data: {values.yaml: 'replicas: 1'}"),
    );
    for (changed, findings, expected) in [
        ("apps/api/app.yaml", 1, "clusters/dev=1 clusters/prod=1"),
        ("clusters/prod/api.yaml", 0, "clusters/prod=1"),
        ("clusters/dev/api.yaml", 1, "clusters/dev=1"),
        ("clusters/dev/values.yaml", 1, "clusters/dev=1"),
        ("charts/api/templates/app.yaml", 1, "clusters/dev=1"),
    ] {
        let run = project.budgets(&format!("--with . {changed}"));
        assert_eq!(
            (counts_set_at(&run).len(), environments(&run).as_str()),
            (findings, expected),
            "{changed}"
        );
    }
    // In a Git repository the rest is found without `--with`.
    project.write(".git/HEAD", "");
    assert_eq!(counts_set_at(&project.budgets("apps/api")), ["clusters/dev/api.yaml:10:52"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_simulation_plays_one_cluster() {
    let project = two_clusters(5);
    let drain = |flags: &str| project.run(&format!("simulate upgrade --zones 3 -f . {flags}"));
    assert_has(&drain("").stderr, "choose one with --environment: clusters/dev, clusters/prod");
    assert_eq!(
        (drain("--environment clusters/dev").code, drain("--environment clusters/prod").code),
        (1, 0)
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_charts_named_environment_passes_to_its_applications() {
    let app = application(
        "api",
        "charts/api",
        "    helm: {valuesObject: {replicas: {{ .Values.count }} }}",
    );
    let project = repository(&[
        ("charts/all/Chart.yaml", "apiVersion: v2\nname: all\nversion: 1.0.0\n"),
        ("charts/all/templates/api.yaml", &app),
        (
            "seaworthy.yaml",
            "render: {charts: {charts/all: {environments: {dev: {set: [count=2]}, prod: {set: [count=5]}}}}}",
        ),
    ]);
    let run = project.budgets("");
    assert_eq!(environments(&run), "apps/api=1 dev=1 prod=1");
    assert_eq!(
        Vec::from_iter(run.list("findings").iter().map(|it| it["environments"].clone())),
        [json!(["dev"])]
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn the_config_can_turn_following_off() {
    let project = two_clusters(2);
    project.write("seaworthy.yaml", "render: {gitops: false}");
    let run = project.budgets("");
    assert_eq!((run.code, environments(&run).as_str()), (0, "apps/api=1 charts/api=1"));
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_environment_is_known_by_its_path_in_the_repository_from_any_folder() {
    let project = two_clusters(2);
    project.write("seaworthy.yaml", "environments: {clusters/dev: {rules: {disruption: note}}}");
    let elsewhere = Project::of(&[]);
    for (name, code) in [("clusters/dev", 0), ("clusters/prod", 1)] {
        let mut command =
            elsewhere.command(&format!("lint --select pdb-blocks-eviction --environment {name}"));
        let run = crate::project::Run::of(command.arg(project.path("")));
        assert_eq!(run.code, code, "{run:?}");
    }
}
