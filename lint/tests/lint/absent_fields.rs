//! A finding about an absent field points at what took it away, or at the value that would set it.

use seaworthy_builders::yaml::deployment;

use crate::project::{Project, Run, assert_has};

const RESOURCES: &str = "/spec/template/spec/containers/0/resources";

fn with_resources(text: &str) -> String {
    format!("{}          resources:{text}\n", deployment("cart", 3))
}

fn requests(project: &Project) -> Run {
    project.run("lint --format json --select requests-missing")
}

/// A strategic merge patch that has `field` of the container at line 8.
fn merge(field: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: cart}}\nspec:\n  template:\n    \
         spec: {{containers: [{{\n      name: app,\n      {field}}}]}}\n"
    )
}

fn patched(base: &str) -> Project {
    let listing = "resources: [../base]\npatches: [{path: strip.yaml, target: {kind: Deployment}}]";
    Project::of(&[
        ("base/kustomization.yaml", "resources: [app.yaml]"),
        ("base/app.yaml", base),
        ("dev/kustomization.yaml", listing),
    ])
}

#[test]
#[ignore = "needs kustomize"]
fn it_points_at_the_patch_that_removes_the_field() {
    let project = patched(&with_resources(" {requests: {cpu: 100m, memory: 1Gi}}"));
    for (patch, line) in [
        (format!("- op: remove\n  path: {RESOURCES}\n"), 2),
        (format!("- op: remove\n  path: {RESOURCES}/requests/memory\n"), 2),
        (format!("- op: replace\n  path: {RESOURCES}\n  value: {{}}\n"), 2),
        (
            format!(
                "- {{op: remove, path: {RESOURCES}}}\n- {{op: add, path: {RESOURCES}, value: {{}}}}"
            ),
            2,
        ),
        (merge("resources: null"), 8),
        (merge("resources: {requests: {cpu: null}}"), 8),
        (merge("resources: {$patch: delete}"), 8),
        (merge("resources: {$patch: replace, limits: {cpu: 1}}"), 8),
    ] {
        project.write("dev/strip.yaml", &patch);
        let places = requests(&project).places();
        assert!(
            places.len() == 1 && places[0].starts_with(&format!("dev/strip.yaml:{line}:")),
            "{patch}: {places:?}"
        );
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_field_that_the_base_never_had_is_missing_from_the_base() {
    let project = patched(&with_resources(" {limits: {ephemeral-storage: 1Gi}}"));
    project.write("dev/strip.yaml", format!("- {{op: remove, path: {RESOURCES}}}"));
    assert_eq!(requests(&project).places(), ["base/app.yaml:14:11"]);
}

#[test]
#[ignore = "needs kustomize"]
fn a_comment_in_the_base_still_covers_a_removed_field() {
    let base = with_resources(" {requests: {cpu: 100m, memory: 1Gi}}");
    let project = patched(&format!("# seaworthy: ignore[requests-missing]\n{base}"));
    project.write("dev/strip.yaml", format!("- {{op: remove, path: {RESOURCES}}}"));
    assert_eq!(requests(&project).count("suppressed"), 1);
}

fn chart(template: &str) -> Project {
    Project::of(&[
        ("Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"),
        ("values.yaml", "web: {resources: {}}\nextra: [{name: proxy, image: 'proxy:1.0'}]"),
        ("templates/app.yaml", template),
    ])
}

/// The key that each finding's help names, or `-`.
fn keys(project: &Project) -> Vec<String> {
    let key = |help: &str| help.split_once("the key is ").map_or("-", |it| it.1).to_owned();
    requests(project).list("findings").iter().map(|it| key(it["help"].as_str().unwrap())).collect()
}

const TO_YAML: &str = "\n            {{- toYaml .Values.web.resources | nindent 12 }}";

#[test]
#[ignore = "needs helm"]
fn in_a_chart_it_shows_the_key_and_names_the_value() {
    let project = chart(&with_resources(TO_YAML));
    let printed = project.run("lint --select requests-missing").stdout;
    assert_has(&printed, "resources:\n |           ^^^^^^^^^ ");
    assert_has(&printed, "in the chart's values, the key is web.resources.requests\n");
}

#[test]
#[ignore = "needs helm"]
fn a_value_is_named_only_where_the_template_shows_it() {
    let base = deployment("cart", 3);
    let optional = "          {{- with .Values.web.resources }}\n          resources:\n            \
                    {{- toYaml . | nindent 12 }}\n          {{- end }}\n";
    let second = "        - name: proxy\n          image: proxy:1.0\n";
    let inserted = "        {{- toYaml .Values.extra | nindent 8 }}\n";
    let any_name = with_resources(TO_YAML).replace("name: app", "name: {{ .Chart.Name }}");
    for (template, expected) in [
        (format!("{base}{optional}"), &["web.resources.requests"][..]),
        (any_name.clone() + second, &["web.resources.requests", "-"]),
        (with_resources(TO_YAML) + inserted, &["web.resources.requests", "-"]),
        (any_name + inserted, &["-", "-"]),
        (with_resources(" {}"), &["-"]),
    ] {
        assert_eq!(keys(&chart(&template)), expected, "{template}");
    }
}

#[test]
#[ignore = "needs helm"]
fn an_aliased_subchart_has_its_own_template_and_its_values_under_the_alias() {
    let parent = "apiVersion: v2\nname: shop\nversion: 1.0.0\n\
                  dependencies: [{name: sub, version: 1.0.0, alias: cache}]\n";
    let project = Project::of(&[
        ("Chart.yaml", parent),
        ("charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0\n"),
        ("charts/sub/values.yaml", "web: {resources: {}}"),
        ("charts/sub/templates/app.yaml", &with_resources(TO_YAML)),
    ]);
    assert_eq!(requests(&project).places(), ["charts/sub/templates/app.yaml"]);
    assert_eq!(keys(&project), ["cache.web.resources.requests"]);
}
