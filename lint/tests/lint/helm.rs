//! Charts, rendered by the real Helm.

use seaworthy_builders::yaml::{blocking, budget, deployment};

use crate::project::{Project, Run, assert_has};
use crate::server::Server;

/// A chart under `minAvailable: 2` that runs three replicas by default.
pub(crate) fn shop() -> Project {
    Project::of(&[
        ("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"),
        ("chart/values.yaml", "replicas: 3\n"),
        ("chart/templates/_helpers.tpl", "{{- define \"least\" }}2{{ end }}\n"),
        (
            "chart/templates/app.yaml",
            &deployment("cart", 0).replace("replicas: 0", "replicas: {{ .Values.replicas }}"),
        ),
        ("chart/templates/pdb.yaml", &budget("cart", "minAvailable: {{ include \"least\" . }}")),
    ])
}

#[test]
#[ignore = "needs helm"]
fn a_finding_names_the_template_and_shows_rendered_lines_with_no_number() {
    let project = shop();
    assert_eq!(project.budgets("").code, 0);
    assert_eq!(project.budgets("--set replicas=2").places(), ["chart/templates/pdb.yaml"]);
    project.write("a,b.yaml", "replicas: 2\n");
    insta::assert_snapshot!(
        project.run("lint chart --select pdb-blocks-eviction --values a,b.yaml").screen()
    );
}

#[test]
#[ignore = "needs helm"]
fn each_environment_is_a_scope_and_its_values_file_lints_the_chart() {
    let project = shop();
    project.write("envs/dev.yaml", "replicas: 2\n");
    project.write(
        "seaworthy.yaml",
        "render:\n  charts:\n    chart:\n      environments:\n        dev: {values: [envs/dev.yaml], namespace: dev}\n        \
         test: {set: [replicas=2]}\n        prod: {set: [replicas=5]}\n",
    );
    for arguments in ["", "envs/dev.yaml"] {
        let findings = project.budgets(arguments).list("findings");
        assert_eq!(findings.len(), 1);
        assert_eq!(findings[0]["scopes"].to_string(), r#"["chart (dev)","chart (test)"]"#);
        assert_eq!(findings[0]["object"]["namespace"], "dev");
    }
}

#[test]
#[ignore = "needs helm"]
fn any_changed_file_of_a_chart_lints_that_chart_alone() {
    let project = shop();
    project.write("chart/values.yaml", "replicas: 2\n");
    project.write("other/Chart.yaml", "broken: [");
    for file in
        ["templates/app.yaml", "templates/_helpers.tpl", "templates", "values.yaml", "Chart.yaml"]
    {
        let run = project.budgets(&format!("chart/{file} --with ."));
        assert_eq!(
            (run.code, run.places().len(), run.remarks("notices")),
            (1, 1, String::new()),
            "{file}"
        );
    }
}

#[test]
#[ignore = "needs helm"]
fn a_named_values_file_is_rendered_over_the_defaults() {
    let project = shop();
    project.write("chart/values-dev.yaml", "replicas: 1\n");
    assert_eq!(
        project.budgets("chart/values-dev.yaml").list("findings")[0]["scopes"][0],
        "chart (values-dev.yaml)"
    );
}

#[test]
#[ignore = "needs helm"]
fn subcharts_render_with_their_parent_and_libraries_not_at_all() {
    let project = shop();
    project.write("chart/charts/db/Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0\n");
    project.write("chart/charts/db/templates/pdb.yaml", blocking("db"));
    project.write(
        "common/Chart.yaml",
        "apiVersion: v2\nname: common\nversion: 1.0.0\ntype: library\n",
    );
    let run = project.budgets("");
    assert_eq!(
        (run.code, run.places()),
        (1, vec!["chart/charts/db/templates/pdb.yaml".to_owned()])
    );
    assert_eq!(run.list("findings")[0]["scopes"].to_string(), r#"["chart"]"#);
}

#[test]
#[ignore = "needs helm"]
fn a_comment_in_a_template_suppresses() {
    let project = shop();
    project.write(
        "chart/templates/pdb.yaml",
        budget("cart", "minAvailable: 3 # seaworthy: ignore[pdb-blocks-eviction]"),
    );
    assert_eq!(project.budgets("").count("suppressed"), 1);
}

#[test]
#[ignore = "needs helm"]
fn a_failed_render_carries_its_message_and_the_rest_is_checked() {
    let project = shop();
    project
        .write("chart/templates/key.yaml", "key: {{ required \"a key is needed\" .Values.key }}\n");
    project.write("pdb.yaml", blocking("plain"));
    let run = project.budgets("");
    assert_eq!((run.code, run.places().len()), (2, 1));
    assert_has(&run.remarks("errors"), "a key is needed");
}

#[test]
#[ignore = "needs helm"]
fn a_remote_schema_is_not_fetched() {
    let server = Server::serving("{}".to_owned());
    let project = shop();
    project.write("chart/charts/db/Chart.yaml", "apiVersion: v2\nname: db\nversion: 1.0.0\n");
    for chart in ["chart", "chart/charts/db"] {
        let file = format!("{chart}/values.schema.json");
        project
            .write(&file, format!(r#"{{"$ref": "http://127.0.0.1:{}/schema.json"}}"#, server.port));
        assert_eq!((project.budgets("").code, server.visits()), (0, 0), "{chart}");
        project.write(&file, "{}");
    }
}

#[test]
fn a_missing_helm_is_an_error_unless_rendering_is_off() {
    let project = shop();
    let lint = || Run::of(project.command("lint --format json").env("PATH", project.path("")));
    assert_has(&lint().remarks("errors"), "chart/Chart.yaml: not rendered: helm is not on PATH");
    project.write("seaworthy.yaml", "render: {helm: false}\n");
    assert_eq!((lint().code, lint().count("skipped")), (0, 5));
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_asks_for_a_kind_gets_the_answer_of_the_kube_version() {
    let project = shop();
    let choice = r#"{{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" | ternary "policy/v1" "policy/v1beta1" }}"#;
    project.write("chart/templates/pdb.yaml", blocking("cart").replace("policy/v1", choice));
    for (arguments, version) in [("", "policy/v1"), ("--kube-version 1.20", "policy/v1beta1")] {
        assert_eq!(project.budgets(arguments).list("findings")[0]["object"]["apiVersion"], version);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_finding_in_crds_fails_only_those_who_opted_in() {
    let crd = "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\nmetadata: {name: a.example.com}\n";
    let project = Project::of(&[
        ("Chart.yaml", "apiVersion: v2\nname: old\nversion: 1.0.0\n"),
        ("crds/a.yaml", crd),
    ]);
    for (config, severity, code) in [("{}", "note", 0), ("ruleset: 2", "error", 1)] {
        project.write("seaworthy.yaml", config);
        let run = project.run("lint --format json --min-severity note");
        assert_eq!((&run.list("findings")[0]["severity"], run.code), (&severity.into(), code));
    }
}

#[test]
fn a_password_in_a_remote_bases_url_is_not_printed() {
    let listing = "resources: ['https://ci:hunter2@git.example.com/base.yaml']\n";
    let screen = Project::of(&[("kustomization.yaml", listing)]).run("lint").screen();
    assert!(
        screen.contains("git.example.com/base.yaml") && !screen.contains("hunter2"),
        "{screen}"
    );
}
