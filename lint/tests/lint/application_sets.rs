//! ApplicationSets, from their generators to the findings in what they deploy.

use seaworthy_builders::yaml::{blocking, budget, deployment};

use crate::project::{Project, assert_has};

const REPOSITORY: &str = "https://git.example.com/team/fleet.git";

/// A set whose Applications each deploy the directory `path` to the namespace `name`.
fn set(is_go: bool, generator: &str, name: &str, path: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: teams, namespace: argocd}}
spec:
  goTemplate: {is_go}
  generators:
  - {generator}
  template:
    metadata: {{name: '{name}'}}
    spec:
      project: default
      destination: {{server: 'https://kubernetes.default.svc', namespace: '{name}'}}
      source: {{repoURL: '{REPOSITORY}', targetRevision: HEAD, path: '{path}'}}
"
    )
}

/// Of the two teams, only blue has a budget that blocks a drain.
fn teams(set: &str) -> Project {
    Project::of(&[
        ("argocd/set.yaml", set),
        ("teams/blue/app.yaml", &deployment("cart", 2)),
        ("teams/blue/pdb.yaml", &blocking("cart")),
        ("teams/red/app.yaml", &deployment("cart", 2)),
        ("teams/red/pdb.yaml", &budget("cart", "maxUnavailable: 1")),
    ])
}

/// The file and the namespace of each finding, and the number of workloads that were checked.
#[track_caller]
fn outcome(project: &Project) -> (Vec<String>, u64) {
    let run = project.budgets("");
    assert_eq!((run.remarks("errors"), run.list("unchecked")), (String::new(), vec![]));
    let findings = run.list("findings").into_iter().map(|finding| {
        let parts = [&finding["file"], &finding["object"]["namespace"]];
        parts.map(|part| part.as_str().unwrap_or_default()).join(" in ")
    });
    (findings.collect(), run.count("workloads"))
}

#[test]
fn each_directory_is_deployed_to_its_own_namespace() {
    let git = format!("git: {{repoURL: '{REPOSITORY}', directories: [path: 'teams/*']}}");
    let project = teams(&set(false, &git, "team-{{path.basename}}", "{{path}}"));
    assert_eq!(outcome(&project), (vec!["teams/blue/pdb.yaml in team-blue".to_owned()], 2));
}

#[test]
fn a_matrix_of_a_list_and_files_fills_in_go_templates() {
    let git =
        format!("git: {{repoURL: '{REPOSITORY}', files: [path: 'stages/{{{{.stage}}}}.json']}}");
    let matrix = format!("matrix: {{generators: [list: {{elements: [stage: prod]}}, {git}]}}");
    let name = "{{.stage}}-{{.team | normalize}}";
    let project = teams(&set(true, &matrix, name, "teams/{{lower .team}}"));
    project.write("stages/prod.json", r#"[{"team": "Blue"}, {"team": "Red"}]"#);
    assert_eq!(outcome(&project), (vec!["teams/blue/pdb.yaml in prod-blue".to_owned()], 2));
}

#[test]
fn clusters_are_known_only_by_their_secrets() {
    let clusters = "clusters: {selector: {matchExpressions: [{key: team, operator: Exists}]}}";
    let project = teams(&set(false, clusters, "{{name}}", "teams/{{metadata.labels.team}}"));
    let unchecked = project.budgets("--unchecked warn").list("unchecked");
    assert_eq!(unchecked.len(), 1);
    assert_eq!(unchecked[0]["reason"], "values");

    let secret = "apiVersion: v1
kind: Secret
metadata:
  name: eu
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, team: blue}
data: {name: ZXU=}
stringData: {server: 'https://eu.example.com'}
";
    project.write("argocd/eu.yaml", secret);
    assert_eq!(outcome(&project).0, ["teams/blue/pdb.yaml in eu"]);
}

#[test]
fn a_set_that_cannot_be_expanded_is_unchecked_by_name() {
    for (generator, name, reason, words) in [
        ("pullRequest: {github: {owner: team}}", "a", "remote", "`pullRequest`"),
        ("list: {elements: [a: b]}", "{{randAlpha 5}}", "tool", "`randAlpha`"),
    ] {
        let project = teams(&set(true, generator, name, "teams/red"));
        let unchecked = project.budgets("--unchecked warn").list("unchecked");
        assert_eq!(unchecked.len(), 1);
        assert_eq!(unchecked[0]["file"], "argocd/set.yaml");
        assert_eq!(unchecked[0]["object"]["name"], "teams");
        assert_eq!(unchecked[0]["reason"], reason);
        assert_has(unchecked[0]["message"].as_str().unwrap(), words);
        assert_eq!(project.budgets("--unchecked fail").code, 2);
    }
}
