//! What Flux changes in a chart or a kustomization, which is therefore rendered from a copy.

use seaworthy_builders::yaml::{blocking, budget};

use crate::charts_as_kept::all_files;
use crate::helm::shop;
use crate::project::{Project, assert_has};

/// The chart of [`shop`], deployed with further fields for the chart and for the release.
fn deploy(project: &Project, chart: &str, release: &str) {
    let text = format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n\
         metadata: {{name: shop, namespace: shop}}\nspec:\n  \
         chart: {{spec: {{chart: ./chart, sourceRef: {{kind: GitRepository, name: own}}, {chart}}}}}\n  \
         {release}\n"
    );
    project.write("cluster/release.yaml", text);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_object_keeps_its_template_through_several_post_renderers() {
    let project = shop();
    let hook = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {helm.sh/hook: PHASE}}}\n";
    for phase in ["pre-install", "post-install"] {
        project.write(&format!("chart/templates/{phase}.yaml"), hook.replace("PHASE", phase));
    }
    let patch = |operation: &str| {
        format!(
            "{{kustomize: {{patches: [{{target: {{kind: Deployment}}, \
             patch: '[{{\"op\": \"{operation}\", \"path\": \"/spec/replicas\", \"value\": 2}}]'}}]}}}}"
        )
    };
    deploy(&project, "", &format!("postRenderers: [{}, {}]", patch("replace"), patch("test")));
    let run = project.budgets("");
    assert_eq!((run.code, run.places()), (1, vec!["chart/templates/pdb.yaml".to_owned()]));
}

#[test]
#[ignore = "needs helm"]
fn values_files_replace_the_defaults_and_are_merged_in_order() {
    let project = shop();
    project.write("chart/values.yaml", "{replicas: 3, refuse: true}\n");
    project
        .write("chart/templates/refuse.yaml", "{{ if .Values.refuse }}{{ fail \"no\" }}{{ end }}");
    project.write("chart/few.yaml", "replicas: 2\n");
    project.write("chart/many.yaml", "replicas: 5\n");
    for (files, code) in
        [("chart/many.yaml, chart/few.yaml", 1), ("chart/few.yaml, chart/many.yaml", 0)]
    {
        deploy(&project, &format!("valuesFiles: [{files}]"), "");
        let run = project.budgets("--unchecked fail");
        assert_eq!(run.code, code, "{run:?}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_value_that_breaks_the_schema_is_not_quoted() {
    let project = shop();
    project.write("chart/values.schema.json", r#"{"properties": {"token": {"pattern": "^x"}}}"#);
    deploy(&project, "", "values: {token: swordfish}");
    let run = project.budgets("");
    assert_has(&run.stdout, "/token");
    assert!(!run.screen().contains("swordfish"), "{run:?}");
}

#[cfg(unix)]
#[test]
#[ignore = "needs kustomize"]
fn the_copy_has_links_outside_files_and_what_only_the_build_reveals() {
    let project = Project::of(&[
        (
            "cluster/apps.yaml",
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: apps}\n\
             spec: {path: ./apps, targetNamespace: shop, sourceRef: {kind: GitRepository, name: own}}\n",
        ),
        ("apps/kustomization.yaml", "resources: [../current/pdb.yaml]\ntransformers: [plugins]\n"),
        ("apps/plugins/kustomization.yaml", "resources: [transformer.yaml]\n"),
        (
            "apps/plugins/transformer.yaml",
            "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: patch}",
        ),
        ("apps/patch", &budget("cart", "unhealthyPodEvictionPolicy: AlwaysAllow")),
        ("one/pdb.yaml", &blocking("cart")),
    ]);
    std::os::unix::fs::symlink("one", project.path("current")).unwrap();
    let before = all_files(&project);
    let run = project.budgets("");
    assert_eq!((run.code, run.places()), (1, vec!["one/pdb.yaml:6:19".to_owned()]), "{run:?}");
    assert_eq!(run.list("findings")[0]["object"]["namespace"], "shop");
    assert_eq!(all_files(&project), before);
}

#[test]
#[ignore = "needs kustomize"]
fn too_many_inputs_that_only_the_build_reveals_are_named_as_a_limit() {
    let project = Project::of(&[
        ("kustomization.yaml", "resources: [pdb.yaml]\ntransformers: [plugins]\n"),
        ("pdb.yaml", &blocking("cart")),
        ("plugins/kustomization.yaml", "resources: [all.yaml]\n"),
    ]);
    let mut transformers = String::new();
    for number in 0..51 {
        transformers += &format!(
            "---\n{{apiVersion: builtin, kind: PatchTransformer, metadata: {{name: a{number}}}, path: p{number}}}\n"
        );
        project.write(&format!("p{number}"), blocking("cart"));
    }
    project.write("plugins/all.yaml", transformers);
    // An untrusted overlay is built only from a copy, as one that a deployer edits is.
    let run = project.budgets("--untrusted");
    assert_has(&run.remarks("unchecked"), "over 50 inputs that only its build reveals");
}
