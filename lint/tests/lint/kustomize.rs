//! Overlays, built by the real Kustomize.

use seaworthy_builders::yaml::{blocking, budget, deployment};

use crate::project::{Project, Run, assert_has, place};
use crate::server::Server;

fn replicas_patch(count: u32) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: cart\nspec:\n  replicas: {count}\n"
    )
}

/// A base under `minAvailable: 2`, which `dev` runs twice and `prod` five times.
pub(crate) fn shop() -> Project {
    let overlay = |name| {
        format!(
            "namespace: {name}\nnamePrefix: {name}-\nresources: [../../base]\npatches:\n- path: count.yaml\n"
        )
    };
    Project::of(&[
        ("base/kustomization.yaml", "resources: [app.yaml, pdb.yaml]\n"),
        ("base/app.yaml", &deployment("cart", 1)),
        ("base/pdb.yaml", &budget("cart", "minAvailable: 2")),
        ("overlays/dev/kustomization.yaml", &overlay("dev")),
        ("overlays/dev/count.yaml", &replicas_patch(2)),
        ("overlays/prod/kustomization.yaml", &overlay("prod")),
        ("overlays/prod/count.yaml", &replicas_patch(5)),
    ])
}

#[test]
#[ignore = "needs kustomize"]
fn only_the_overlay_at_fault_is_reported_with_its_patchs_line() {
    insta::assert_snapshot!(shop().run("lint --select pdb-blocks-eviction").screen());
}

#[test]
#[ignore = "needs kustomize"]
fn every_way_to_set_a_field_is_traced_to_its_line() {
    let operations = "- op: replace\n  path: /spec/replicas\n  value: 2\n";
    let indented =
        |text: &str| text.lines().map(|line| format!("    {line}\n")).collect::<String>();
    let project = shop();
    project.write("overlays/dev/operations.yaml", operations);
    project.write("two/kustomization.yaml", "kind: Component\npatches: [{path: count.yaml}]\n");
    project.write("two/count.yaml", replicas_patch(2));
    for (setting, expected) in [
        (String::new(), "base/app.yaml:6:13"),
        ("replicas:\n- name: cart\n  count: 2\n".into(), "overlays/dev/kustomization.yaml:4:10"),
        ("patchesStrategicMerge: [count.yaml]\n".into(), "overlays/dev/count.yaml:6:13"),
        ("components: [../../two]\n".into(), "two/count.yaml:6:13"),
        (
            "patches:\n- {path: operations.yaml, target: {name: 'ca.*', kind: Deployment}}\n"
                .into(),
            "overlays/dev/operations.yaml:3:10",
        ),
        (
            format!("patches:\n- patch: |\n{}", indented(&replicas_patch(2))),
            "overlays/dev/kustomization.yaml:9:17",
        ),
        (
            format!(
                "patches:\n- target: {{kind: Deployment}}\n  patch: |-\n{}",
                indented(operations)
            ),
            "overlays/dev/kustomization.yaml:7:14",
        ),
    ] {
        project.write(
            "overlays/dev/kustomization.yaml",
            format!("resources: [../../base]\n{setting}"),
        );
        let run = project.budgets("overlays/dev");
        assert_eq!(run.places(), ["base/pdb.yaml:6:17"], "{run:?}");
        assert_eq!(place(&run.list("findings")[0]["related"][0]), expected);
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_field_that_no_file_shows_has_a_file_and_no_line() {
    let project = shop();
    let transformer =
        "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: two}, path: count.yaml}";
    project.write("overlays/dev/transformer.yaml", transformer);
    project.write(
        "overlays/dev/kustomization.yaml",
        "resources: [../../base]\ntransformers: [transformer.yaml]\n",
    );
    let run = project.budgets("overlays/dev");
    assert_eq!(place(&run.list("findings")[0]["related"][0]), "base/app.yaml");
    assert_eq!(run.count("objects"), 2);
}

#[test]
#[ignore = "needs kustomize"]
fn a_shared_finding_is_reported_once_at_the_container_that_has_it() {
    let project = shop();
    let sidecar =
        "  template:\n    spec:\n      containers:\n      - {name: proxy, image: 'proxy:1'}\n";
    project.write("overlays/prod/count.yaml", replicas_patch(5) + sidecar);
    let run = project.run("lint --format json --select requests-missing");
    let found: Vec<_> = run
        .list("findings")
        .iter()
        .map(|found| format!("{} {}", place(found), found["scopes"]))
        .collect();
    assert_eq!(
        found,
        [
            r#"base/app.yaml:14:11 ["overlays/dev","overlays/prod"]"#,
            r#"overlays/prod/count.yaml:10:9 ["overlays/prod"]"#
        ]
    );
}

#[test]
#[ignore = "needs kustomize"]
fn a_changed_base_or_patch_lints_the_overlays_that_use_it() {
    let project = shop();
    for (arguments, findings, objects) in [
        ("base/app.yaml --with .", 1, 4),
        ("base/app.yaml", 1, 4),
        ("overlays/dev/count.yaml --with .", 1, 2),
        ("overlays/prod/count.yaml --with .", 0, 2),
        ("overlays/prod/kustomization.yaml", 0, 2),
    ] {
        let run = project.budgets(arguments);
        assert_eq!((run.places().len(), run.count("objects")), (findings, objects), "{arguments}");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_comment_in_a_base_is_used_if_any_overlay_needs_it() {
    let project = shop();
    project.write(
        "base/pdb.yaml",
        budget("cart", "minAvailable: 2 # seaworthy: ignore[pdb-blocks-eviction]"),
    );
    let run = project.budgets("");
    assert_eq!((run.code, run.count("suppressed"), run.remarks("notices")), (0, 1, String::new()));
}

#[test]
#[ignore = "needs kustomize"]
fn a_failed_build_carries_its_message_and_the_rest_is_checked() {
    let project = shop();
    project.write("overlays/prod/kustomization.yaml", "resources: [../../base, absent.yaml]\n");
    project.write("a/kustomization.yaml", "resources: [../b]\n");
    project.write("b/kustomization.yaml", "resources: [../a]\n");
    let run = project.budgets("");
    assert_eq!((run.code, run.places().len()), (2, 1));
    assert_has(&run.remarks("errors"), "absent.yaml: no such file");
    assert_has(&run.remarks("errors"), "in a loop");
}

#[test]
#[ignore = "needs kustomize"]
fn nothing_remote_is_fetched_until_the_config_allows() {
    let server = Server::serving(blocking("remote"));
    let url = format!("http://127.0.0.1:{}/pdb.yaml", server.port);
    let project = Project::of(&[
        ("a/kustomization.yaml", &format!("resources:\n- {url}\n")),
        ("b/kustomization.yaml", "transformers: [patch.yaml]\n"),
        (
            "b/patch.yaml",
            &format!(
                "{{apiVersion: builtin, kind: PatchTransformer, metadata: {{name: b}}, path: '{url}'}}"
            ),
        ),
        (
            "c/kustomization.yaml",
            &format!("configMapGenerator: [{{name: c, files: ['key={url}']}}]\n"),
        ),
    ]);
    let errors = project.budgets("").remarks("errors");
    assert_has(&errors, "a/kustomization.yaml:2:3");
    assert_eq!((errors.matches("render.allowRemote").count(), server.visits()), (3, 0));

    project.write("seaworthy.yaml", "render: {allowRemote: true}\n");
    assert_eq!(project.budgets("a").places(), ["a/kustomization.yaml"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs kustomize"]
fn no_plugin_runs() {
    let function = "apiVersion: example.com/v1\nkind: Run\nmetadata:\n  name: run\n  annotations:\n    \
                    config.kubernetes.io/function: 'exec: {path: ./run.sh}'\n";
    let project =
        Project::of(&[("kustomization.yaml", "generators: [run.yaml]\n"), ("run.yaml", function)]);
    project.write("run.sh", format!("#!/bin/sh\ntouch {}\n", project.path("ran").display()));
    let executable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(project.path("run.sh"), executable).unwrap();
    assert_eq!(project.budgets("").code, 2);
    assert!(!project.path("ran").exists());
}

#[cfg(unix)]
#[test]
#[ignore = "needs kubectl"]
fn kubectl_stands_in_for_kustomize() {
    let project = shop();
    let path = std::env::var_os("PATH").unwrap();
    let kubectl = std::env::split_paths(&path)
        .map(|folder| folder.join("kubectl"))
        .find(|file| file.is_file());
    std::os::unix::fs::symlink(kubectl.unwrap(), project.path("kubectl")).unwrap();
    let run = Run::of(
        project
            .command("lint --format json --select pdb-blocks-eviction")
            .env("PATH", project.path("")),
    );
    assert_eq!((run.code, run.places()), (1, vec!["base/pdb.yaml:6:17".to_owned()]));
}

#[test]
fn a_missing_program_is_an_error_and_the_rest_is_checked() {
    let project = shop();
    project.write("plain/kustomization.yaml", "resources: [pdb.yaml]\n");
    project.write("plain/pdb.yaml", blocking("listed"));
    let run = Run::of(
        project
            .command("lint --format json --select pdb-blocks-eviction")
            .env("PATH", project.path("")),
    );
    assert_eq!((run.code, run.places()), (2, vec!["plain/pdb.yaml:6:19".to_owned()]));
    assert_has(&run.remarks("errors"), "neither kustomize nor kubectl is on PATH");
}

#[test]
fn with_building_off_resources_are_plain_files_and_patches_are_skipped() {
    let project = shop();
    project.write("seaworthy.yaml", "render: {kustomize: false}\n");
    let run = project.budgets("");
    assert_eq!((run.code, run.count("objects"), run.count("skipped")), (1, 2, 6));
    assert_has(
        &project.budgets("overlays/dev/count.yaml").remarks("notices"),
        "count.yaml: not checked",
    );
}

#[test]
#[ignore = "needs kustomize"]
fn a_file_outside_the_overlay_is_read_only_when_the_config_allows() {
    let project = Project::of(&[
        ("app/kustomization.yaml", "resources: [../pdb.yaml]\n"),
        ("pdb.yaml", &blocking("cart")),
    ]);
    assert_has(&project.budgets("app").remarks("errors"), "render.allowOutsideFiles");
    project.write("seaworthy.yaml", "render: {allowOutsideFiles: true}\n");
    let run = project.budgets("app");
    assert_eq!((run.code, run.places()), (1, vec!["pdb.yaml:6:19".to_owned()]));
}

#[test]
#[ignore = "needs kustomize"]
fn an_overlay_that_holds_the_temporary_folder_still_builds() {
    let project = shop();
    let mut command =
        project.command("lint overlays/dev --format json --select pdb-blocks-eviction");
    let run = Run::of(command.env("TMPDIR", project.path("overlays/dev")));
    assert_eq!((run.code, run.places().len()), (1, 1));
}

#[test]
#[ignore = "needs kustomize"]
fn the_password_of_a_remote_is_not_printed() {
    let server = Server::serving("not: [yaml".to_owned());
    let resources =
        format!("resources: ['http://ci:swordfish@127.0.0.1:{}/a.yaml']\n", server.port);
    let project = Project::of(&[("kustomization.yaml", &resources)]);
    for arguments in ["", "--fetch"] {
        let run = project.budgets(arguments);
        assert_eq!(run.code, 2);
        assert!(!run.screen().contains("swordfish"), "{run:?}");
    }
}
