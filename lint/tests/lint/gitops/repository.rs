//! The parts that these tests put repositories together from.

use seaworthy_builders::yaml::{budget, deployment};

use crate::project::{Project, Run, place};

/// A repository with `apps/api`, a base, and `charts/api`, a chart. Each runs 3 replicas under
/// `minAvailable: 2`, so a count of 2 or less blocks eviction.
pub(super) fn repository(more: &[(&str, &str)]) -> Project {
    let template = with_replicas("{{ .Values.replicas }}");
    let project = Project::of(&[
        ("apps/api/kustomization.yaml", "resources: [app.yaml, pdb.yaml]\n"),
        ("apps/api/app.yaml", &deployment("api", 3)),
        ("apps/api/pdb.yaml", &budget("api", "minAvailable: 2")),
        ("charts/api/Chart.yaml", "apiVersion: v2\nname: api\nversion: 1.0.0\n"),
        ("charts/api/values.yaml", "replicas: 3\n"),
        ("charts/api/templates/app.yaml", &template),
        ("charts/api/templates/pdb.yaml", &budget("api", "minAvailable: 2")),
    ]);
    for (name, text) in more {
        project.write(name, text);
    }
    project
}

pub(super) fn with_replicas(count: &str) -> String {
    deployment("api", 3).replace("replicas: 3", &format!("replicas: {count}"))
}

/// `more` are further lines of the spec, from line 7 on.
pub(super) fn kustomization(name: &str, path: &str, more: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: {name}, namespace: flux-system}}\nspec:\n  path: {path}\n  \
         sourceRef: {{kind: GitRepository, name: flux-system}}\n{more}\n"
    )
}

/// Lines for [`kustomization`] that set the count on their fourth line.
pub(super) fn patch_to(count: u32) -> String {
    format!(
        "  patches:\n  - target: {{kind: Deployment}}\n    patch: |\n      \
         - {{op: replace, path: /spec/replicas, value: {count}}}"
    )
}

/// A release of `charts/api`. `more` are further lines of the spec, from line 7 on.
pub(super) fn helm_release(more: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n\
         metadata: {{name: api, namespace: shop}}\nspec:\n  chart:\n    \
         spec: {{chart: charts/api, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n{more}\n"
    )
}

/// `more` are further lines of the source, from line 9 on.
pub(super) fn application(name: &str, path: &str, more: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\n\
         metadata: {{name: {name}, namespace: argocd}}\nspec:\n  \
         destination: {{name: in-cluster, namespace: shop}}\n  source:\n    \
         repoURL: https://git.example.com/team/fleet.git\n    path: {path}\n{more}\n"
    )
}

pub(super) fn data(kind: &str, name: &str, namespace: &str, fields: &str) -> String {
    format!(
        "apiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: {namespace}}}\n{fields}\n"
    )
}

/// For each finding, where the replica count that it rests on is set.
#[track_caller]
pub(super) fn counts_set_at(run: &Run) -> Vec<String> {
    assert_eq!(run.remarks("errors"), "");
    run.list("findings").iter().map(|finding| place(&finding["related"][0])).collect()
}

/// `name=workloads` for each environment, in one line.
pub(super) fn environments(run: &Run) -> String {
    let each =
        |it: &serde_json::Value| format!("{}={}", it["name"].as_str().unwrap(), it["workloads"]);
    run.list("environments").iter().map(each).collect::<Vec<_>>().join(" ")
}

pub(super) fn reasons(run: &Run) -> Vec<String> {
    run.list("unchecked").iter().map(|entry| entry["reason"].as_str().unwrap().to_owned()).collect()
}
