//! Charts as repositories keep them: with dependencies elsewhere, packed, or in need of values.

use std::collections::BTreeSet;
use std::process::Command;

use seaworthy_builders::yaml::{blocking, budget};

use crate::helm::shop;
use crate::project::{Project, Run, assert_has};

pub(crate) fn chart_file(name: &str, dependencies: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\ndependencies: [{dependencies}]\n")
}

/// The reason of each entry that is unchecked.
pub(crate) fn reasons(run: &Run) -> Vec<String> {
    run.list("unchecked").iter().map(|entry| entry["reason"].as_str().unwrap().into()).collect()
}

pub(crate) fn all_files(project: &Project) -> BTreeSet<std::path::PathBuf> {
    let entries = walkdir::WalkDir::new(project.path("")).into_iter();
    entries.map(|entry| entry.unwrap().into_path()).collect()
}

fn pack(project: &Project, chart: &str, destination: &str) {
    let mut command = Command::new("helm");
    command.current_dir(project.path("")).args(["package", chart, "--destination", destination]);
    assert_eq!(Run::of(&mut command).code, 0);
    std::fs::remove_dir_all(project.path(chart)).unwrap();
}

#[test]
#[ignore = "needs helm"]
fn local_dependencies_are_followed_under_their_aliases_and_nothing_is_written() {
    let on = |name: &str| {
        format!("{{name: {name}, alias: my-{name}, version: 1.x, repository: 'file://../{name}'}}")
    };
    let project = Project::of(&[
        ("all/Chart.yaml", &chart_file("all", &on("part"))),
        ("all/values.yaml", "my-part: {my-leaf: {most: 0}}\n"),
        ("part/Chart.yaml", &chart_file("part", &on("leaf"))),
        ("leaf/Chart.yaml", &chart_file("leaf", "")),
        ("leaf/values.yaml", "most: 1\n"),
        ("leaf/templates/pdb.yaml", &budget("cart", "maxUnavailable: {{ .Values.most }}")),
    ]);
    let before = all_files(&project);
    for arguments in ["all", "leaf/templates/pdb.yaml --with ."] {
        let run = project.budgets(arguments);
        assert_eq!((run.code, run.places()), (1, vec!["leaf/templates/pdb.yaml".to_owned()]));
    }
    assert_eq!(all_files(&project), before);

    project.write("leaf/Chart.yaml", chart_file("leaf", &on("part")));
    assert_has(&project.budgets("all").remarks("errors"), "depends on itself");
}

#[test]
#[ignore = "needs helm"]
fn an_absent_dependency_matters_only_if_it_is_switched_on() {
    let remote = "version: '>1.2', repository: 'https://charts.example.com'";
    let dependencies = format!(
        "{{name: db, alias: store, condition: store.enabled, {remote}}}, \
         {{name: queue, tags: [extras], {remote}}}"
    );
    let project = Project::of(&[
        ("Chart.yaml", &chart_file("shop", &dependencies)),
        ("values.yaml", "store: {enabled: false}\ntags: {extras: false}\n"),
        ("templates/pdb.yaml", &blocking("cart")),
    ]);
    assert_eq!(project.budgets("").code, 1);
    for (switch, name) in [("store.enabled", "`db`"), ("tags.extras", "`queue`")] {
        let run = project.budgets(&format!("--set {switch}=true"));
        assert_eq!(run.code, 2);
        assert_has(&run.remarks("errors"), &format!("its dependency {name} is not in charts/"));
    }
}

#[test]
#[ignore = "needs helm"]
fn a_packed_chart_is_rendered_unless_it_is_a_dependency_or_published() {
    let project = shop();
    project.write("chart/values.yaml", "replicas: 2\n");
    pack(&project, "chart", "vendor");
    project.write("backup.tgz", "not an archive");
    // An archive that a walk meets fails only those who opted in.
    for (config, arguments, code) in
        [("{}", "", 0), ("{}", "vendor/shop-1.0.0.tgz", 1), ("ruleset: 2", "", 1)]
    {
        project.write("seaworthy.yaml", config);
        let run = project.budgets(arguments);
        assert_eq!((run.code, run.places()), (code, vec!["vendor/shop-1.0.0.tgz".to_owned()]));
    }
    assert_eq!(project.budgets("vendor --set replicas=3").code, 0);
    project.write("vendor/index.yaml", "entries: {}\n");
    assert_eq!(project.budgets("").places().len(), 0);

    project.write("all/Chart.yaml", chart_file("all", "{name: shop, version: 1.0.0}"));
    std::fs::rename(project.path("vendor"), project.path("all/charts")).unwrap();
    std::fs::remove_file(project.path("all/charts/index.yaml")).unwrap();
    assert_eq!(project.budgets("").list("findings")[0]["scopes"].to_string(), r#"["all"]"#);
}

#[test]
#[ignore = "needs helm and tar"]
fn a_packed_chart_past_the_limit_is_refused_for_its_size() {
    let project = shop();
    std::fs::File::create(project.path("chart/zeros")).unwrap().set_len(101 << 20).unwrap();
    let mut tar = Command::new("tar");
    tar.current_dir(project.path("")).args(["-czf", "a.tgz", "chart/Chart.yaml", "chart/zeros"]);
    assert_eq!(Run::of(&mut tar).code, 0);
    std::fs::remove_dir_all(project.path("chart")).unwrap();
    for (arguments, code) in [("a.tgz", 2), ("", 0)] {
        let run = project.budgets(arguments);
        assert_has(&run.stdout, "10,000 files or 100 MiB");
        assert_eq!(run.code, code, "{}", run.screen());
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_local_copy_serves_a_remote_dependency_and_a_remote_inflated_chart() {
    let project = shop();
    project.write("chart/values.yaml", "replicas: 2\n");
    pack(&project, "chart", "vendor");
    let url = "oci://registry.example.com/charts";
    let config = format!("render: {{sources: {{'{url}/shop': vendor/shop-1.0.0.tgz}}}}\n");
    project.write("seaworthy.yaml", config);
    let chart = "name: shop, version: 1.0.0";
    project
        .write("all/Chart.yaml", chart_file("all", &format!("{{{chart}, repository: '{url}'}}")));
    project.write("app/kustomization.yaml", format!("helmCharts: [{{{chart}, repo: '{url}'}}]\n"));
    assert_eq!(project.budgets("all").places(), ["all/Chart.yaml"]);
    assert_eq!(project.budgets("app").places(), ["app/kustomization.yaml"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_needs_values_is_checked_with_those_of_its_tests() {
    let project = shop();
    project.write("chart/ci/few-values.yaml", "{replicas: 2, key: {id: a}}\n");
    project.write("chart/ci/keyless-values.yaml", "replicas: 1\n");
    assert_eq!(project.budgets("").code, 0);
    project.write("chart/templates/key.yaml", "# {{ .Values.key.id }}\n");
    let run = project.budgets("");
    assert_eq!(run.code, 1);
    assert_eq!(run.list("findings")[0]["scopes"].to_string(), r#"["chart (ci/few-values.yaml)"]"#);
}

#[test]
#[ignore = "needs helm"]
fn data_files_are_left_out_and_manifests_beside_a_chart_are_not() {
    let project = shop();
    project.write("chart/templates/count.yaml", "# {{ len (.Files.Glob \"rules/*.yaml\") }}\n");
    for name in ["files", "rules", "deploy"] {
        project.write(&format!("chart/{name}/pdb.yaml"), blocking(name));
    }
    assert_eq!(project.budgets("").places(), ["chart/deploy/pdb.yaml:6:19"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_sees_the_newest_patch_and_the_apis_that_are_served_or_named() {
    let project = shop();
    project.write("chart/Chart.yaml", chart_file("shop", "") + "kubeVersion: '>=1.34.1'\n");
    let demand = |api: &str| {
        let template = format!(
            r#"{{{{ if not (.Capabilities.APIVersions.Has "{api}") }}}}{{{{ fail "no" }}}}{{{{ end }}}}"#
        );
        project.write("chart/templates/demand.yaml", template);
    };
    demand("apiregistration.k8s.io/v1/APIService");
    assert_eq!(project.budgets("").code, 0);
    demand("policy/v1beta1/PodSecurityPolicy");
    assert_eq!(project.budgets("").code, 2);
    demand("example.com/v1");
    assert_eq!(project.budgets("").code, 2);
    assert_eq!(project.budgets("--api-versions example.com/v1/Widget").code, 0);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_overlay_inflates_a_local_chart_which_is_then_not_checked_with_its_defaults() {
    let project = shop();
    project.write("chart/values.yaml", "replicas: 2\n");
    let overlay = |fields: &str| {
        let text =
            format!("helmGlobals: {{chartHome: .}}\nhelmCharts: [{{name: chart, {fields}}}]\n");
        project.write("kustomization.yaml", text);
    };
    overlay("releaseName: shop, valuesInline: {replicas: 3}");
    assert_eq!(project.budgets("").code, 0);
    overlay("releaseName: shop, valuesInline: {replicas: 1}");
    for arguments in ["", "chart/templates/pdb.yaml"] {
        let run = project.budgets(arguments);
        assert_eq!((run.code, run.places()), (1, vec!["kustomization.yaml".to_owned()]));
    }
    overlay("releaseName: --debug");
    assert_has(&project.budgets("").remarks("errors"), "starts with `-`");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn what_only_lacks_something_is_unchecked_and_what_is_broken_is_an_error() {
    let remote = "{name: db, version: 1.0.0, repository: 'https://charts.example.com'}";
    let project = Project::of(&[
        ("dependency/Chart.yaml", &chart_file("a", remote)),
        ("values/Chart.yaml", &chart_file("a", "")),
        ("values/templates/a.yaml", "{{ required \"a key\" .Values.key }}"),
        ("missing-file/kustomization.yaml", "resources: [gone.yaml]\n"),
        ("remote/kustomization.yaml", "helmCharts: [{name: a, repo: 'https://example.com'}]\n"),
        ("tool/helmfile.yaml.gotmpl", "releases: []\n"),
        ("broken/Chart.yaml", &chart_file("a", "")),
        ("broken/templates/a.yaml", "{{ if }}"),
        ("empty/kustomization.yaml", "kind: Kustomization\n"),
    ]);
    let lint = |folder: &str| project.budgets(&format!("{folder} --unchecked warn"));
    for reason in ["dependency", "values", "missing-file", "remote", "tool"] {
        let run = lint(reason);
        assert_eq!((run.code, reasons(&run)), (0, vec![reason.to_owned()]));
        assert_eq!(project.budgets(reason).code, if reason == "tool" { 0 } else { 2 });
    }
    assert_eq!((lint("broken").code, reasons(&lint("broken")).len()), (2, 0));
    assert_eq!((lint("empty").code, reasons(&lint("empty")).len()), (0, 0));
}
