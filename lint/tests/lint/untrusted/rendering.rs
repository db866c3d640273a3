//! What Helm, Kustomize and Helmfile would read or run.

use seaworthy_builders::yaml::blocking;

use super::{CANARY, CHART, Stranger};
use crate::offline::packed;
use crate::project::assert_has;
use crate::server::Server;

fn application(source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: shop}}\n\
         spec: {{source: {{repoURL: 'https://example.com/shop', {source}}}}}\n"
    )
}

fn flux(path: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: shop}}\n\
         spec: {{path: {path}, sourceRef: {{kind: GitRepository, name: shop}}}}\n"
    )
}

#[test]
#[ignore = "needs helm"]
fn a_chart_reads_nothing_outside() {
    let dependency = format!("{CHART}dependencies: [{{name: db, version: 1.0.0, repository: ");
    let local = format!("{dependency}'file://../../outside/chart'}}]");
    let remote = format!("{dependency}'https://example.com'}}]");
    let values = "render: {charts: {chart: {environments: {a: {values: [OUTSIDE/values.yaml]}}}}}";
    let sources = "render: {sources: {'https://example.com/db': ../outside/chart}}";
    for (chart, name, text) in [
        (CHART, "seaworthy.yaml", values),
        (CHART, "chart/values.schema.json", "{\"$ref\":\n\"file://OUTSIDE/schema.json\"}"),
        (CHART, "chart/values.schema.json", r#"{"\u0024ref": "OUTSIDE/schema.json"}"#),
        (&local, "README", ""),
        (&remote, "seaworthy.yaml", sources),
    ] {
        Stranger::with(&[("chart/Chart.yaml", chart), (name, text)])
            .leaks_only_if_trusted("lint --unchecked warn --format json");
    }
    for (link, target) in [
        ("chart/values.yaml", "outside/values.yaml"),
        ("chart/templates/more.yaml", "outside/pdb.yaml"),
        ("chart/charts/db", "outside/chart"),
    ] {
        let stranger = Stranger::with(&[("chart/Chart.yaml", CHART)]).link(link, target);
        assert_has(&stranger.leaks_only_if_trusted("lint chart/Chart.yaml"), link);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_schema_deep_in_packed_subcharts_reads_no_file() {
    let stranger = Stranger::with(&[("chart/Chart.yaml", CHART)]);
    let schema =
        format!(r#"{{"$ref": "file://{}"}}"#, stranger.0.path("outside/schema.json").display());
    let inner = packed("inner", "values.schema.json", schema.as_bytes());
    stranger.0.write("repo/chart/charts/db.tgz", packed("db", "charts/inner.tgz", &inner));
    assert_has(&stranger.leaks_only_if_trusted("lint"), "a values schema refers to a file");
}

#[test]
#[ignore = "needs kustomize and helm"]
fn a_kustomization_reads_nothing_outside() {
    let climb = "../".repeat(40);
    let name = "{kind: PodDisruptionBudget}, fieldPaths: [metadata.name]}]";
    let generator = format!(
        "resources: [pdb.yaml]\nconfigMapGenerator: [{{name: a, files: [b=OUTSIDE/name.txt]}}]\n\
         replacements: [{{source: {{kind: ConfigMap, fieldPath: data.b}}, targets: [{{select: {name}}}]"
    );
    for kustomization in [
        "resources: [../outside]",
        "Resources: [../outside]",
        "re\u{17f}ources: [../outside/pdb.yaml]",
        "resources: [OUTSIDE/pdb.yaml]",
        &format!("resources: [{climb}OUTSIDE]"),
        &format!("resources: ['{{/{climb}OUTSIDE/pdb.yaml']"),
        &generator,
        "helmGlobals: {chartHome: ../outside}\nhelmCharts: [{name: chart}]",
    ] {
        let stranger = Stranger::with(&[
            ("seaworthy.yaml", "unchecked: warn\nrender: {allowOutsideFiles: true}"),
            ("kustomization.yaml", kustomization),
            ("pdb.yaml", &blocking("a")),
        ]);
        assert_has(&stranger.leaks_only_if_trusted("lint"), "overrides these settings");
    }
}

/// The path of the patch is in no file until Kustomize has built the transformer's settings.
#[test]
#[ignore = "needs kustomize"]
fn a_path_that_only_the_build_reveals_is_not_read() {
    let transformer = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\n\
                       target: {kind: PodDisruptionBudget}\noptions: {allowNameChange: true}\n";
    let patch = r#"'[{"op": "add", "path": "/path", "value": "OUTSIDE/pdb.yaml"}]'"#;
    let built = format!("resources: [a.yaml]\npatches: [{{target: {{name: a}}, patch: {patch}}}]");
    let stranger = Stranger::with(&[
        ("flux.yaml", &flux("app")),
        ("app/kustomization.yaml", "resources: [pdb.yaml]\ntransformers: [built]"),
        ("app/pdb.yaml", &blocking("a")),
        ("app/built/kustomization.yaml", &built),
        ("app/built/a.yaml", transformer),
    ]);
    stranger.leaks_only_if_trusted("lint");
}

#[test]
#[ignore = "needs kustomize and helm"]
fn flux_and_argo_cd_name_nothing_outside() {
    let parameter = "[{name: 'name=OUTSIDE/name.txt,b', path: values.yaml}]";
    for deployer in [
        flux("../outside"),
        flux("out"),
        application("path: ../outside"),
        application("path: chart, helm: {valueFiles: [../../outside/values.yaml]}"),
        application(
            "path: chart, helm: {valueFiles: [../out/values.yaml], ignoreMissingValueFiles: true}",
        ),
        application(&format!("path: chart, helm: {{fileParameters: {parameter}}}")),
    ] {
        let stranger = Stranger::with(&[("chart/Chart.yaml", CHART), ("app.yaml", &deployer)]);
        stranger.link("out", "outside").is_refused("lint app.yaml");
    }
}

#[test]
#[ignore = "needs kustomize and helm"]
fn an_honest_repository_gets_the_same_findings_and_leaves_no_cache() {
    let stranger = Stranger::with(&[
        ("chart/Chart.yaml", CHART),
        ("chart/values.schema.json", r#"{"required": ["name"]}"#),
        ("inflated/kustomization.yaml", "helmCharts: [{name: db}]"),
        ("inflated/charts/db/Chart.yaml", CHART),
        ("inflated/charts/db/values.yaml", "{}"),
        ("inflated/charts/db/templates/pdb.yaml", &blocking("db")),
        ("clusters/flux.yaml", &flux("app")),
        ("clusters/argo.yaml", &application("path: chart")),
        ("app/kustomization.yaml", "resources: [../shared/pdb.yaml, base]\nnamePrefix: a-"),
        ("base/kustomization.yaml", "resources: [pdb.yaml]"),
        ("base/pdb.yaml", &blocking("base")),
        ("shared/pdb.yaml", &blocking("shared")),
    ])
    .link("app/base", "repo/base");
    let untrusted = stranger.run("lint --format json --untrusted");
    assert_eq!((untrusted.code, untrusted.places().len()), (1, 4), "{untrusted:?}");
    assert!(!stranger.0.path("cache").exists());
    assert_eq!(untrusted.json(), stranger.run("lint --format json").json());
    assert!(stranger.0.path("cache").exists());
}

#[test]
#[ignore = "needs kustomize and helm"]
fn nothing_is_fetched_and_helmfile_is_not_run() {
    let server = Server::serving(blocking(CANARY));
    let url = format!("http://127.0.0.1:{}", server.port);
    let stranger = Stranger::with(&[
        ("seaworthy.yaml", "render: {allowRemote: true, fetch: true, helmfile: true}"),
        ("overlay/kustomization.yaml", &format!("resources: ['{url}/a.yaml']")),
        ("app.yaml", &application("chart: db").replace("https://example.com/shop", &url)),
        ("helmfile.yaml", "releases: []\n"),
    ]);
    let screen = stranger.is_refused("lint --fetch");
    assert_has(&screen, "overrides these settings: fetch, allowRemote, helmfile");
    assert_has(&screen, "a helmfile can run commands");
    assert_has(&screen, "2 remote sources");
    assert_eq!(server.visits(), 0);
    stranger.leaks("lint overlay");
}
