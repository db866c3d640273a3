//! Argo CD Applications.

use std::process::Command;

use seaworthy_builders::yaml::{blocking, budget, deployment, flow, with_metadata};
use seaworthy_builders::{hpa, workload};

use super::repository::*;

#[test]
#[ignore = "needs helm and kustomize"]
fn helm_values_have_argos_precedence_and_are_traced() {
    let project = repository(&[
        ("charts/api/values-two.yaml", "replicas: 2\n"),
        ("envs/one.yaml", "replicas: 1\n"),
    ]);
    for (helm, expected) in [
        (
            "{valueFiles: [/envs/one.yaml, values-two.yaml]}",
            &["charts/api/values-two.yaml:1:11"][..],
        ),
        ("{valueFiles: ['../../envs/*.yaml']}", &["envs/one.yaml:1:11"]),
        ("{valueFiles: [gone.yaml], ignoreMissingValueFiles: true}", &[]),
        ("{valueFiles: [values-two.yaml], values: 'replicas: 4'}", &[]),
        ("{values: 'replicas: 2', valuesObject: {other: 1}}", &[]),
        ("\n      values: |\n        replicas: 2", &["argo/api.yaml:11:19"]),
        (
            "{parameters: [{name: replicas, value: '1'}], valuesObject: {replicas: 4}}",
            &["argo/api.yaml:9:49"],
        ),
    ] {
        project
            .write("argo/api.yaml", application("api", "charts/api", &format!("    helm: {helm}")));
        let run = project.budgets("");
        assert_eq!(counts_set_at(&run), expected, "{helm}");
        assert_eq!(environments(&run), "apps/api=1 argo=1", "{helm}");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_missing_values_file_is_named_and_the_defaults_are_not_checked_instead() {
    let app = application("api", "charts/api", "    helm: {valueFiles: [gone.yaml]}");
    let run = repository(&[("argo/api.yaml", &app), ("charts/api/values.yaml", "replicas: 2")])
        .budgets("");
    assert_eq!((reasons(&run), run.code), (vec!["missing-file".to_owned()], 0));
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_app_of_apps_edits_a_kustomization() {
    let edits = "    kustomize: {replicas: [{name: api, count: 2}], namePrefix: eu-, images: ['registry.example/api:2']}";
    let project = repository(&[
        ("root.yaml", &application("root", "argo", "")),
        ("argo/api.yaml", &application("api", "apps/api", edits)),
    ]);
    let run = project.budgets("");
    assert_eq!(counts_set_at(&run), ["argo/api.yaml:9:47"]);
    let finding = &run.list("findings")[0];
    assert_eq!(
        (&finding["object"]["name"], &finding["object"]["namespace"]),
        (&"eu-api".into(), &"shop".into())
    );
    assert_eq!(finding["deployedBy"].as_array().unwrap().len(), 2);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_directory_is_read_as_its_options_say() {
    let skipped = format!("# +argocd:skip-file-rendering\n{}", blocking("marked"));
    let project = repository(&[
        ("plain/top.yaml", &blocking("top")),
        ("plain/a/deep.yaml", &blocking("deep")),
        ("plain/marked.yaml", &skipped),
    ]);
    for (directory, expected) in [
        ("{}", &["top"][..]),
        ("{recurse: true}", &["deep", "top"]),
        ("{recurse: true, include: '*deep.yaml'}", &["deep"]),
        ("{recurse: true, exclude: '{a/*,other}'}", &["top"]),
    ] {
        project.write(
            "argo/app.yaml",
            application("app", "plain", &format!("    directory: {directory}")),
        );
        let findings = project.budgets("--environment argo").list("findings");
        let names: Vec<_> =
            findings.iter().map(|it| it["object"]["name"].as_str().unwrap()).collect();
        assert_eq!(names, expected, "{directory}");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_hook_job_is_checked_and_is_no_running_pod() {
    let job = flow(&workload("Job", "api"))
        .replace("metadata: {name: api", "metadata: {annotations: {HOOK}, name: api");
    let project = repository(&[
        ("argo/app.yaml", &application("app", "plain", "")),
        ("plain/pdb.yaml", &budget("api", "maxUnavailable: 1")),
    ]);
    let rules = |annotation: &str| {
        project.write("plain/job.yaml", job.replacen("HOOK", annotation, 1).replace("HOOK", ""));
        let run = project.run("lint --format json --min-severity note --environment argo");
        ["pdb-unscalable-owner", "requests-missing"].map(|rule| run.fires(rule))
    };
    assert_eq!(rules("other: x"), [true, true]);
    assert_eq!(rules("argocd.argoproj.io/hook: PreSync"), [false, true]);
    assert_eq!(rules("helm.sh/hook: pre-upgrade"), [false, true]);
    assert_eq!(rules("argocd.argoproj.io/hook: Skip"), [false, false]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn each_destination_is_an_environment() {
    let to = |cluster: &str, count: u32| {
        application(
            cluster,
            "charts/api",
            &format!("    helm: {{valuesObject: {{replicas: {count}}}}}"),
        )
        .replace("in-cluster", cluster)
    };
    let project = repository(&[("argo/eu.yaml", &to("eu", 2)), ("argo/us.yaml", &to("us", 5))]);
    let run = project.budgets("");
    assert_eq!(environments(&run), "apps/api=1 argo=0 argo (eu)=1 argo (us)=1");
    assert_eq!(run.list("findings")[0]["environments"], serde_json::json!(["argo (eu)"]));
    let only_us = crate::project::Run::of(
        project.command("lint --select pdb-blocks-eviction --environment").arg("argo (us)"),
    );
    assert_eq!(only_us.code, 0, "{only_us:?}");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_source_is_this_repository_if_a_remote_has_its_name() {
    let app = application("api", "charts/api", "    helm: {valuesObject: {replicas: 2}}");
    let project = repository(&[("argo/api.yaml", &app)]);
    let git = |line: &str| {
        let output = Command::new("git")
            .args(line.split(' '))
            .current_dir(project.path(""))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    git("init");
    git("remote add origin git@mirror.example.com:fork/Fleet");
    assert_eq!(counts_set_at(&project.budgets("")).len(), 1);
    for (revision, reason) in [("main", "missing-file"), ("tenant", "remote")] {
        project.write(
            "argo/more.yaml",
            application("more", "gone", &format!("    targetRevision: {revision}")),
        );
        assert_eq!(reasons(&project.budgets("")), [reason]);
    }
    project.write("argo/more.yaml", "");
    git("remote set-url origin git@mirror.example.com:fork/other");
    let run = project.budgets("");
    assert_eq!((counts_set_at(&run).len(), reasons(&run)), (0, vec!["remote".to_owned()]));
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_folder_that_a_plugin_renders_is_unchecked_and_no_error() {
    let app = application("app", "odd", "    plugin: {name: envsubst}");
    let run = repository(&[
        ("argo/app.yaml", &app),
        ("odd/kustomization.yaml", "resources: [made-by-plugin.yaml]"),
    ])
    .budgets("");
    assert_eq!((reasons(&run), run.code), (vec!["tool".to_owned()], 0), "{run:?}");
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_count_that_the_sync_leaves_alone_does_not_fight_the_autoscaler() {
    let project = repository(&[
        ("plain/app.yaml", &deployment("api", 3)),
        ("plain/hpa.yaml", &flow(&hpa("api", 3, 9))),
    ]);
    let ignored = "  ignoreDifferences: [{kind: Deployment, jsonPointers: [/spec/replicas]}]";
    for (options, fires) in [("[]", true), ("[RespectIgnoreDifferences=true]", false)] {
        project.write(
            "argo/app.yaml",
            application(
                "app",
                "plain",
                &format!("{ignored}\n  syncPolicy: {{syncOptions: {options}}}"),
            ),
        );
        assert_eq!(project.run("lint --format json").fires("hpa-replicas-conflict"), fires);
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn the_last_source_that_has_an_object_wins() {
    let project = repository(&[
        ("one/pdb.yaml", &blocking("api")),
        ("two/pdb.yaml", &with_metadata(&budget("api", "maxUnavailable: 1"), "labels: {a: b}")),
    ]);
    for (first, last, code) in [("one", "two", 0), ("two", "one", 1)] {
        let source =
            |path| format!("{{repoURL: 'https://git.example.com/team/fleet.git', path: {path}}}");
        project.write(
            "argo/app.yaml",
            application(
                "app",
                "unused",
                &format!("  sources: [{}, {}]", source(first), source(last)),
            ),
        );
        assert_eq!(project.budgets("").code, code);
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_set_sees_cluster_secrets_in_another_folder() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: eu\n  labels: {argocd.argoproj.io/secret-type: cluster, size: '2'}\nstringData: {name: eu, server: 'https://eu.example.com'}\n";
    let set = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: all}\nspec:\n  generators: [{clusters: {selector: {matchLabels: {size: '2'}}}}]\n  template:\n    metadata: {name: 'api-{{name}}'}\n    spec:\n      destination: {server: '{{server}}', namespace: shop}\n      source:\n        repoURL: https://git.example.com/team/fleet.git\n        path: charts/api\n        helm: {values: 'replicas: {{metadata.labels.size}}'}\n";
    let run = repository(&[("clusters/eu.yaml", secret), ("sets/all.yaml", set)]).budgets("");
    assert_eq!((counts_set_at(&run).len(), environments(&run).as_str()), (1, "apps/api=1 sets=1"));
}
