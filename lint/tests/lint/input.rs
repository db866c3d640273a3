//! Which files are read, and what is said of those that cannot be.

use std::fs::File;

use seaworthy_builders::yaml::{blocking, budget, deployment};

use crate::project::{Project, Run, assert_has};

#[test]
fn a_walk_honours_gitignore_and_counts_what_is_no_manifest() {
    let project = Project::of(&[
        (".gitignore", "build/\n"),
        ("build/pdb.yaml", &blocking("built")),
        (".deploy/pdb.yml", &blocking("cart")),
        (".github/workflows/ci.yaml", "on: push\njobs: {}\n"),
        ("tsconfig.json", "// not even JSON\n{}"),
        ("notes.txt", &blocking("text")),
    ]);
    let run = project.budgets("");
    assert_eq!(run.places(), [".deploy/pdb.yml:6:19"]);
    assert_eq!(
        (run.count("files"), run.count("skipped"), run.remarks("notices")),
        (1, 2, String::new())
    );
    assert_eq!(project.budgets("build/pdb.yaml notes.txt").places().len(), 2);
}

#[test]
fn a_named_file_that_is_no_manifest_gets_a_notice() {
    let run = Project::of(&[("values.yaml", "replicas: 3\n")]).run("lint values.yaml");
    insta::assert_snapshot!(run.screen());
}

#[test]
fn a_file_reached_twice_is_read_once() {
    let project = Project::of(&[("app/pdb.yaml", &blocking("cart"))]);
    assert_eq!(project.budgets(". app ./app/pdb.yaml --with app").places(), ["app/pdb.yaml:6:19"]);
}

#[test]
fn standard_input_json_and_lists_are_read() {
    let budget = r#"{"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "é"},
  "spec": {"maxUnavailable": 0, "selector": {}}}"#;
    let list = format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{budget}]}}"#);
    let project = Project::of(&[("list.json", &list)]);
    assert_eq!(project.budgets("").places(), ["list.json:2:30"]);

    let mut command = project.command("lint --format json --select pdb-blocks-eviction -");
    let run = Run::of(command.stdin(File::open(project.path("list.json")).unwrap()));
    assert_eq!(run.places(), ["<stdin>:2:30"]);
}

#[test]
fn places_stay_true_in_every_encoding_and_line_end() {
    let text = format!(
        "# naïve 日本\n{}",
        blocking("cart").replace("maxUnavailable: 0", "maxUnavailable: 0 # é")
    );
    let windows = text.replace('\n', "\r\n");
    let units = || "\u{feff}".encode_utf16().chain(windows.encode_utf16());
    let forms: [Vec<u8>; 4] = [
        format!("\u{feff}{windows}").into(),
        text.replacen('\n', "\r\n", 3).into(),
        units().flat_map(u16::to_le_bytes).collect(),
        units().flat_map(u16::to_be_bytes).collect(),
    ];
    let project = Project::of(&[("pdb.yaml", &text)]);
    let clean = project.run("lint").stdout;
    assert_has(&clean, "pdb.yaml:7:19");
    for bytes in forms {
        project.write("pdb.yaml", bytes);
        assert_eq!(project.run("lint").stdout, clean);
    }
}

#[test]
fn each_fault_has_its_line_and_the_rest_is_still_checked() {
    let documents = [
        deployment("typed", 3).replace("replicas: 3", "replicas: three"),
        "apiVersion: v1\nkind: Service\nmetadata: {name: [\n".to_owned(),
        "kind: Service\nmetadata: {name: bare}\n".to_owned(),
        blocking("cart"),
    ];
    let project =
        Project::of(&[("all.yaml", &documents.join("---\n")), ("site.yaml", "{% if x %}\n")]);
    let run = project.run("lint --format concise --select pdb-blocks-eviction . gone.yaml");
    // Each operating system has its own words for a missing file.
    let missing = File::open(project.path("gone.yaml")).unwrap_err().to_string();
    insta::assert_snapshot!(
        run.screen().replace(&missing, "No such file or directory (os error 2)")
    );
}

#[test]
fn a_placeholder_is_unknown_and_no_error() {
    let objects = [
        deployment("cart", 1).replace("replicas: 1", "replicas: ${COUNT}"),
        budget("cart", "minAvailable: 1"),
    ];
    assert_eq!(Project::of(&[("cart.yaml", &objects.join("---\n"))]).budgets("").code, 0);
}

#[test]
fn with_gitops_off_what_flux_and_argo_would_deploy_is_said_to_be_unchecked() {
    let object = |api, kind, name| {
        format!("apiVersion: {api}\nkind: {kind}\nmetadata: {{name: {name}}}\n---\n")
    };
    let text = object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "a")
        + &object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "b")
        + &object("argoproj.io/v1alpha1", "Application", "c")
        + &object("app.k8s.io/v1beta1", "Application", "d");
    let project =
        Project::of(&[("apps.yaml", &text), ("seaworthy.yaml", "render: {gitops: false}\n")]);
    let notices = project.budgets("").remarks("notices");
    assert_has(&notices, "2 Flux HelmRelease objects point at sources that were not checked");
    assert_has(&notices, "1 Argo CD Application object points");
}

#[test]
fn a_slip_in_a_built_in_kind_is_an_error_and_other_kinds_are_not() {
    let errors = |api_version, kind| {
        let text = format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n");
        Project::of(&[("a.yaml", &text)]).budgets("").remarks("errors")
    };
    for (api_version, kind) in
        [("apps/v1", "deployment"), ("apps/v1", "Deploymnet"), ("v1", "Deployment")]
    {
        assert_has(&errors(api_version, kind), "a.yaml:2:7");
        assert_has(&errors(api_version, kind), "did you mean Deployment in apps/v1?");
    }
    assert_eq!(errors("serving.knative.dev/v1", "Service") + &errors("v1", "PersistentVolume"), "");
}

#[test]
fn files_of_other_programs_do_not_stop_a_commit_but_broken_yaml_does() {
    for (text, code) in [
        ("{% if debug %}\nlevel: {{ level }}\n{% endif %}\n", 0),
        ("%YAML 1.1\n---\nvars: {}\n", 0),
        ("--- !ruby/object:Gem\nname: a\n", 0),
        ("hook: !!python/name:site.hook\nvalue: !Ref Bucket\n", 0),
        ("{\n  // strict\n  \"compilerOptions\": {},\n}\n", 0),
        ("a: [\n", 2),
        ("kind: Pod\nmetadata: {{ name }}\n", 2),
    ] {
        let run = Project::of(&[("a.yaml", text)]).budgets("a.yaml");
        assert_eq!(run.code, code, "{text}{}", run.stderr);
    }
    let template = Project::of(&[("pod.tpl", "kind: Pod\nmetadata: {{ name }}\n")]);
    assert_has(&template.budgets("pod.tpl").remarks("notices"), "skipped");
}
