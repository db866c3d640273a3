//! Flux Kustomizations and HelmReleases.

use seaworthy_builders::yaml::{blocking, budget};

use super::repository::*;
use crate::project::{assert_has, place};

const ENCRYPTED: &str = "ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]";
const NONE: [&str; 0] = [];

#[test]
#[ignore = "needs helm and kustomize"]
fn a_bootstrap_is_followed_once_with_its_own_patches() {
    let patch = "resources: [sync.yaml]\n";
    let project = repository(&[
        (
            "clusters/prod/flux-system/sync.yaml",
            &kustomization("flux-system", "./clusters/prod", ""),
        ),
        ("clusters/prod/flux-system/kustomization.yaml", patch),
        ("clusters/prod/api.yaml", &kustomization("api", "./apps/api", &patch_to(2))),
    ]);
    let run = project.budgets("");
    assert_eq!(counts_set_at(&run), ["clusters/prod/api.yaml:10:52"]);
    assert_eq!(environments(&run), "charts/api=1 clusters/prod=1");
    let chain: Vec<_> =
        run.list("findings")[0]["deployedBy"].as_array().unwrap().iter().map(place).collect();
    assert_eq!(chain, ["clusters/prod/flux-system/sync.yaml:2:7", "clusters/prod/api.yaml:2:7"]);

    // The cluster's own kustomization takes the child's patch away.
    let redirect = "resources: [flux-system, api.yaml]\npatches:\n- target: {name: api}\n  patch: '- {op: remove, path: /spec/patches}'\n";
    project.write("clusters/prod/kustomization.yaml", redirect);
    assert_eq!(counts_set_at(&project.budgets("")), NONE);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_variable_from_another_kustomization_is_waited_for_and_pointed_at() {
    let from = "  postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
    let roots = [kustomization("api", "apps/api", from), kustomization("vars", "vars", "")];
    let project = repository(&[
        ("clusters/prod/all.yaml", &roots.join("---\n")),
        ("apps/api/app.yaml", &with_replicas("${COUNT:=5}")),
        ("vars/map.yaml", &data("ConfigMap", "vars", "flux-system", "data: {COUNT: '2'}")),
    ]);
    assert_eq!(counts_set_at(&project.budgets("")), ["vars/map.yaml:4:15"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_default_counts_only_if_every_source_of_variables_is_known() {
    let project = repository(&[("apps/api/app.yaml", &with_replicas("${COUNT:=2}"))]);
    for (post_build, expected) in [
        ("{substitute: {OTHER: x}}", &["apps/api/app.yaml:6:13"][..]),
        ("{substituteStrategy: Always}", &["apps/api/app.yaml:6:13"]),
        ("{}", &[]),
        ("{substitute: {OTHER: x}, substituteFrom: [{kind: Secret, name: absent}]}", &[]),
        (
            "{substitute: {OTHER: x}, substituteFrom: [{kind: Secret, name: absent, optional: true}]}",
            &["apps/api/app.yaml:6:13"],
        ),
    ] {
        project.write(
            "prod/api.yaml",
            kustomization("api", "apps/api", &format!("  postBuild: {post_build}")),
        );
        assert_eq!(counts_set_at(&project.budgets("")), expected, "{post_build}");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn the_config_supplies_an_encrypted_variable() {
    let from = "  postBuild: {substituteFrom: [{kind: Secret, name: vars}]}";
    let project = repository(&[
        ("prod/api.yaml", &kustomization("api", "apps/api", from)),
        (
            "prod/vars.yaml",
            &data("Secret", "vars", "flux-system", &format!("stringData:\n  COUNT: {ENCRYPTED}")),
        ),
        ("apps/api/app.yaml", &with_replicas("${COUNT:=2}")),
    ]);
    assert_eq!(counts_set_at(&project.budgets("")), NONE);
    project.write("seaworthy.yaml", "environments: {prod: {variables: {COUNT: 1}}}");
    assert_eq!(counts_set_at(&project.budgets("")), ["apps/api/app.yaml:6:13"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn values_are_merged_in_fluxs_order_and_traced() {
    let maps = [
        data(
            "ConfigMap",
            "two",
            "shop",
            "data:\n  values.yaml: |\n    other: 1\n    replicas: 2\n  count: '1'",
        ),
        data("Secret", "five", "shop", "data: {values.yaml: cmVwbGljYXM6IDU=}"),
    ];
    let project = repository(&[
        ("prod/maps.yaml", &maps.join("---\n")),
        ("envs/small.yaml", "replicas: 1\n"),
    ]);
    let (two, five) = ("{kind: ConfigMap, name: two}", "{kind: Secret, name: five}");
    let one = "{kind: ConfigMap, name: two, valuesKey: count, targetPath: replicas}";
    for (spec, expected) in [
        (format!("  valuesFrom: [{five}, {two}]"), &["prod/maps.yaml:7:15"][..]),
        (format!("  valuesFrom: [{two}, {five}]"), &[]),
        (format!("  valuesFrom: [{five}, {one}]"), &["prod/maps.yaml:8:10"]),
        (format!("  values: {{replicas: 4}}\n  valuesFrom: [{two}]"), &[]),
        (format!("  values: {{replicas: 2}}\n  valuesFrom: [{five}]"), &["prod/api.yaml:7:22"]),
    ] {
        project.write("prod/api.yaml", helm_release(&spec));
        assert_eq!(counts_set_at(&project.budgets("")), expected, "{spec}");
    }
    let with_files =
        helm_release("").replace("spec: {chart", "spec: {valuesFiles: [envs/small.yaml], chart");
    project.write("prod/api.yaml", with_files);
    assert_eq!(counts_set_at(&project.budgets("")), ["envs/small.yaml:1:11"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn unknown_values_hide_only_what_they_could_change() {
    let project = repository(&[("charts/api/values.yaml", "replicas: 2\n")]);
    let from = "  valuesFrom: [{kind: Secret, name: absent}]";
    project.write("prod/api.yaml", helm_release(from));
    let run = project.budgets("");
    assert_eq!(
        (counts_set_at(&run).len(), reasons(&run), run.code),
        (0, vec!["values".to_owned()], 0)
    );
    project.write("prod/api.yaml", helm_release(&format!("  values: {{replicas: 1}}\n{from}")));
    assert_eq!(counts_set_at(&project.budgets("")), ["prod/api.yaml:7:22"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_artifact_is_read_in_place_or_put_together() {
    let from_artifact = kustomization("api", "./api", &patch_to(2))
        .replace("GitRepository, name: flux-system", "ExternalArtifact, name: apps");
    let project = repository(&[("prod/api.yaml", &from_artifact)]);
    for (copy, expected) in [
        ("{from: '@git/apps/**', to: '@artifact/'}", "apps/api/pdb.yaml:6:17"),
        ("{from: '@git/apps/api/*.yaml', to: '@artifact/api/'}", "prod/api.yaml:2:7"),
    ] {
        let generator = format!(
            "apiVersion: source.extensions.fluxcd.io/v1beta1\nkind: ArtifactGenerator\n\
    metadata: {{name: all, namespace: flux-system}}\nspec:\n  \
    sources: [{{alias: git, kind: GitRepository, name: flux-system}}]\n  \
    artifacts: [{{name: apps, copy: [{copy}]}}]\n"
        );
        project.write("prod/artifacts.yaml", generator);
        let run = project.budgets("");
        assert_eq!(run.places(), [expected], "{run:?}");
        assert_eq!(environments(&run), "charts/api=1 prod=1");
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs helm and kustomize"]
fn a_folder_that_cannot_be_listed_is_unchecked_and_not_taken_for_empty() {
    let project = repository(&[
        ("clusters/prod/cart.yaml", &kustomization("cart", "./cart", "")),
        ("cart/pdb.yaml", &blocking("cart")),
    ]);
    std::os::unix::fs::symlink("gone", project.path("cart/notes.txt")).unwrap();
    let run = project.budgets("clusters");
    assert_eq!(reasons(&run), ["missing-file"]);
    assert_has(&run.remarks("unchecked"), "cart cannot be listed: notes.txt is a broken link");

    // The link is mended, but twelve folders each link twice to the next.
    project.write("cart/gone/notes.txt", "");
    for level in 0..12 {
        project.write(&format!("cart/{level}/notes.txt"), "");
        let next = if level == 0 { "../gone".to_owned() } else { format!("../{}", level - 1) };
        for name in ["a", "b"] {
            std::os::unix::fs::symlink(&next, project.path(&format!("cart/{level}/{name}")))
                .unwrap();
        }
    }
    assert_eq!(reasons(&project.budgets("clusters")), ["missing-file"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_path_that_is_missing_or_leaves_the_repository_is_unchecked() {
    let project = repository(&[("outside/pdb.yaml", &blocking("outside"))]);
    for path in ["./gone", "../outside"] {
        project.write("apps/prod/api.yaml", kustomization("api", path, ""));
        let run = crate::project::Run::of(
            project.command("lint --format json").current_dir(project.path("apps")),
        );
        assert_eq!(reasons(&run), ["missing-file"]);
        assert!(!run.fires("pdb-blocks-eviction") && run.list("errors").is_empty(), "{run:?}");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_chain_past_the_limit_is_refused_at_its_line() {
    let project = repository(&[]);
    for level in 0..34 {
        let next = kustomization(&format!("level-{level}"), &format!("level-{}", level + 1), "");
        project.write(&format!("level-{level}/next.yaml"), next);
    }
    let errors = project.budgets("").remarks("errors");
    assert_has(
        &errors,
        "level-32/next.yaml:2:7: Kustomization flux-system/level-32 was not followed: it is past the limit of 32",
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_base_is_fixed_through_its_deployer_and_a_patched_field_is_not() {
    let project = repository(&[
        ("prod/api.yaml", &kustomization("api", "apps/api", "  targetNamespace: shop")),
        ("apps/api/pdb.yaml", &blocking("api")),
    ]);
    assert_eq!(project.budgets("--fix --unsafe-fixes").code, 0);
    assert_eq!(project.read("apps/api/pdb.yaml"), budget("api", "maxUnavailable: 1"));

    let patch = "  patches:\n  - target: {kind: PodDisruptionBudget}\n    patch: '- {op: replace, path: /spec/maxUnavailable, value: 0}'";
    let deployer = kustomization("api", "apps/api", patch);
    project.write("prod/api.yaml", &deployer);
    let run = project.budgets("--fix --unsafe-fixes");
    assert_eq!((run.code, run.count("fixed"), project.read("prod/api.yaml")), (1, 0, deployer));
}

#[test]
fn too_many_deployers_are_refused_before_any_is_rendered() {
    let many = (0..10_001).map(|number| kustomization(&format!("app-{number}"), "apps/api", ""));
    let project =
        crate::project::Project::of(&[("prod/all.yaml", &many.collect::<Vec<_>>().join("---\n"))]);
    let run = project.budgets("");
    assert_has(&run.remarks("errors"), "app-10000 was not followed: it is past the limit of 10000");
    assert_eq!(run.list("errors").len(), 1);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_readable_secret_gives_its_counts_and_never_its_credentials() {
    let app =
        |count: &str, image: &str| with_replicas(count).replace("registry.example/api:1.4", image);
    let fields = "stringData: {COUNT: '2', TOKEN: hunter2-a, values.yaml: '{replicas: 2, db: {password: hunter2-b}}'}";
    let from = "[{kind: Secret, name: all}]";
    let roots = [
        kustomization("api", "apps/api", &format!("  postBuild: {{substituteFrom: {from}}}")),
        helm_release(&format!("  valuesFrom: {from}")),
        data("Secret", "all", "flux-system", fields),
        data("Secret", "all", "shop", fields),
    ];
    let project = repository(&[
        ("prod/all.yaml", &roots.join("---\n")),
        ("apps/api/app.yaml", &app("${COUNT}", "${TOKEN}")),
        (
            "charts/api/templates/app.yaml",
            &app("{{ .Values.replicas }}", "{{ .Values.db.password }}"),
        ),
    ]);
    assert_eq!(
        counts_set_at(&project.budgets("")),
        ["apps/api/app.yaml:6:13", "charts/api/templates/app.yaml"]
    );
    let screen = project.run("lint --min-severity note").screen();
    assert!(!screen.contains("hunter2"), "{screen}");
}

#[test]
#[ignore = "needs helm"]
fn a_comment_in_a_template_still_counts_when_the_finding_points_at_a_value() {
    let project = repository(&[("prod/api.yaml", &helm_release("  values: {spare: 0}"))]);
    for (comment, places) in
        [("", &["prod/api.yaml:7:19"][..]), ("# seaworthy: ignore[disruption]", &[])]
    {
        let setting = format!("maxUnavailable: {{{{ .Values.spare }}}} {comment}");
        project.write("charts/api/templates/pdb.yaml", budget("api", &setting));
        assert_eq!(project.budgets("--environment prod").places(), places);
    }
}

#[test]
fn a_renderer_that_the_config_turns_off_is_not_run_for_a_deployer() {
    let project = repository(&[
        ("prod/base.yaml", &kustomization("api", "apps/api", &patch_to(1))),
        ("prod/chart.yaml", &helm_release("  values: {replicas: 1}")),
        ("seaworthy.yaml", "render: {helm: false, kustomize: false}"),
    ]);
    let run = project.budgets("");
    assert_eq!((reasons(&run), run.code), (vec!["tool".to_owned(); 2], 0));
    assert_eq!(run.count("workloads"), 1);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_encrypted_field_is_unknown_wherever_it_stands() {
    let sops = format!("sops:\n  mac: {ENCRYPTED}\n");
    let generator = "resources: [release.yaml]\nnamespace: shop\ngeneratorOptions: {disableNameSuffixHash: true}\nsecretGenerator: [{name: values, files: [values.yaml]}]\n";
    let project = repository(&[
        ("prod/base.yaml", &kustomization("api", "apps/api", "")),
        ("apps/api/app.yaml", &(with_replicas(ENCRYPTED) + &sops)),
        (
            "prod/chart.yaml",
            &helm_release(&format!("  values:\n    replicas: {ENCRYPTED}\n{sops}")),
        ),
        ("dev/kustomization.yaml", generator),
        ("dev/release.yaml", &helm_release("  valuesFrom: [{kind: Secret, name: values}]")),
        ("dev/values.yaml", &format!("replicas: {ENCRYPTED}\n{sops}")),
        ("charts/api/values.yaml", "replicas: 2\n"),
    ]);
    let run = project.budgets("");
    assert_eq!(counts_set_at(&run), NONE);
    assert_eq!(
        (environments(&run).as_str(), reasons(&run)),
        ("dev=1 prod=2", vec!["values".to_owned()])
    );
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_object_that_nothing_deploys_is_used_only_if_it_cannot_be_another_clusters() {
    let from = "  postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
    let vars = data("ConfigMap", "vars", "flux-system", "data: {COUNT: '2'}");
    let project = repository(&[
        ("clusters/prod/api.yaml", &kustomization("api", "apps/api", from)),
        ("clusters/dev/vars/vars.yaml", &vars),
        ("apps/api/app.yaml", &with_replicas("${COUNT}")),
    ]);
    assert_eq!(counts_set_at(&project.budgets("")), NONE);
    project.write("clusters/prod/vars/vars.yaml", vars);
    assert_eq!(counts_set_at(&project.budgets("")), ["clusters/prod/vars/vars.yaml:4:15"]);
}

#[test]
fn a_deployer_with_a_misspelt_kind_is_named() {
    let misspelt = helm_release("").replace("HelmRelease", "Helmrelease");
    let run = crate::project::Project::of(&[("api.yaml", &misspelt)]).budgets("");
    assert_eq!(
        run.remarks("unchecked"),
        "api.yaml:2:7: there is no such kind; did you mean HelmRelease?\n"
    );
}
