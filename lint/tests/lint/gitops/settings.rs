//! An environment's settings reach Helm, Flux's variables and the rules alike.

use seaworthy_builders::yaml::{budget, deployment};
use serde_json::{Value, json};

use super::repository::*;
use crate::project::{Project, Run};

fn environments_of_findings(run: &Run) -> Value {
    assert_eq!(run.remarks("errors"), "");
    run.list("findings").iter().map(|finding| finding["environments"].clone()).collect()
}

/// The chart blocks eviction up to Kubernetes 1.32.
fn with_versioned_chart(files: &[(&str, &str)]) -> Project {
    let project = repository(files);
    let count = "{{ sub .Capabilities.KubeVersion.Minor 30 }}";
    project.write("charts/api/templates/app.yaml", with_replicas(count));
    project
}

#[test]
#[ignore = "needs helm and kustomize"]
fn the_version_of_a_destination_reaches_helm() {
    let to = |cluster| application(cluster, "charts/api", "").replace("in-cluster", cluster);
    let project = with_versioned_chart(&[("argo/eu.yaml", &to("eu")), ("argo/us.yaml", &to("us"))]);
    for (environments, flags, expected) in [
        ("argo (eu): {kubeVersion: '1.32'}", "", json!([["argo (eu)"]])),
        (
            "argo: {kubeVersion: '1.32'}, argo (eu): {kubeVersion: '1.33'}",
            "",
            json!([["argo (us)"]]),
        ),
        ("argo (eu): {kubeVersion: '1.32'}", "--kube-version 1.34", json!([])),
    ] {
        project.write("seaworthy.yaml", format!("environments: {{{environments}}}"));
        assert_eq!(environments_of_findings(&project.budgets(flags)), expected, "{environments}");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn one_release_is_rendered_for_the_version_of_each_cluster() {
    let project = with_versioned_chart(&[
        ("clusters/dev/api.yaml", &helm_release("")),
        ("clusters/prod/api.yaml", &helm_release("")),
        ("seaworthy.yaml", "environments: {clusters/prod: {kubeVersion: '1.32'}}"),
    ]);
    assert_eq!(environments_of_findings(&project.budgets("")), json!([["clusters/prod"]]));
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_destination_has_its_own_variables_and_baseline_entries() {
    let to = |cluster| {
        let more = format!(
            "  kubeConfig: {{secretRef: {{name: {cluster}}}}}\n  \
             postBuild: {{substituteFrom: [{{kind: Secret, name: absent}}]}}"
        );
        kustomization(cluster, "apps/api", &more)
    };
    let config = |us| {
        format!("environments:\n  hub: {{variables: {{N: '2'}}}}\n  hub (us): {{variables: {{N: '{us}'}}}}")
            .replace("N:", "COUNT:")
    };
    let project = repository(&[
        ("hub/eu.yaml", &to("eu")),
        ("hub/us.yaml", &to("us")),
        ("apps/api/app.yaml", &with_replicas("${COUNT}")),
        ("seaworthy.yaml", &config(5)),
    ]);
    assert_eq!(environments_of_findings(&project.budgets("")), json!([["hub (eu)"]]));

    project.budgets("--write-baseline baseline.json");
    project.write("seaworthy.yaml", config(2));
    let run = project.budgets("--baseline baseline.json");
    assert_eq!(environments_of_findings(&run), json!([["hub (us)"]]));
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_deployed_source_takes_its_nearest_config_or_else_that_of_its_deployer() {
    let off = "rules: {pdb-blocks-eviction: off}";
    let project = repository(&[
        ("clusters/dev/api.yaml", &kustomization("api", "apps/api", &patch_to(2))),
        ("clusters/prod/api.yaml", &kustomization("api", "apps/api", &patch_to(2))),
        ("clusters/dev/seaworthy.yaml", off),
        (".git/HEAD", ""),
    ]);
    let every_way = [".", "apps", "clusters/dev clusters/prod", "clusters/prod clusters/dev"];
    for paths in every_way {
        assert_eq!(environments_of_findings(&project.budgets(paths)), json!([["clusters/prod"]]));
    }
    project.write("apps/seaworthy.yaml", off);
    for paths in every_way {
        assert_eq!(environments_of_findings(&project.budgets(paths)), json!([]));
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn an_exclusion_covers_what_a_deployer_in_its_paths_deploys() {
    let project = repository(&[
        ("apps/api/pdb.yaml", &budget("api", "maxUnavailable: 0")),
        ("clusters/dev/api.yaml", &kustomization("api", "apps/api", "")),
        ("clusters/prod/api.yaml", &kustomization("api", "apps/api", "")),
        ("seaworthy.yaml", "exclude: [{paths: [clusters/dev], rules: [disruption]}]"),
    ]);
    assert_eq!(environments_of_findings(&project.budgets("")), json!([["clusters/prod"]]));
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_field_that_a_deployer_takes_away_is_missing_there() {
    let with = |resources| format!("{}          resources: {resources}\n", deployment("api", 3));
    let patch = "  patches:\n  - target: {kind: Deployment}\n    patch: |\n      \
                 - {op: remove, path: /spec/template/spec/containers/0/resources}";
    let project = repository(&[
        ("apps/api/app.yaml", &with("{requests: {cpu: 1, memory: 1Gi}}")),
        ("charts/api/templates/app.yaml", &with("{{ toJson .Values.resources }}")),
        ("charts/api/values.yaml", "resources: {requests: {cpu: 1, memory: 1Gi}}"),
        ("clusters/dev/api.yaml", &kustomization("api", "apps/api", patch)),
        ("clusters/prod/api.yaml", &helm_release("  values:\n    resources: {requests: null}")),
    ]);
    let run = project.run("lint --format json --select requests-missing");
    assert_eq!(run.places(), ["clusters/dev/api.yaml:10:28", "clusters/prod/api.yaml:8:27"]);
}
