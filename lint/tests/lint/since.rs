//! `--since`, against real Git repositories.

use std::fs;
use std::process::Command;

use seaworthy_builders::yaml::{blocking, blocks_under, budget, deployment, earlier_block};
use seaworthy_policies::Rule;

use crate::project::{Project, Run, assert_has};

fn git(project: &Project, line: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    let run = Run::of(git.args(line.split(' ')).current_dir(project.path("")));
    assert_eq!(run.code, 0, "{run:?}");
    run.stdout
}

fn committed(files: &[(&str, &str)]) -> Project {
    let project = Project::of(files);
    for line in ["init --quiet", "add .", "commit --quiet --message=first"] {
        git(&project, line);
    }
    project
}

fn since(project: &Project, arguments: &str) -> Run {
    project.run(&format!("lint --since HEAD --format json {arguments}"))
}

/// Each finding's rule and message.
fn found(run: &Run) -> Vec<String> {
    let line = |it: &serde_json::Value| {
        format!("{}: {}", it["rule"].as_str().unwrap(), it["message"].as_str().unwrap())
    };
    assert_eq!(run.remarks("errors"), "");
    run.list("findings").iter().map(line).collect()
}

#[track_caller]
fn assert_found(run: &Run, starts: &[&str]) {
    let found = found(run);
    assert_eq!(found.len(), starts.len(), "{found:#?}");
    for start in starts {
        assert!(found.iter().any(|it| it.starts_with(start)), "{start} is not in {found:#?}");
    }
    assert_eq!(run.code, i32::from(!starts.is_empty()));
}

fn changed(before: &str, after: &str) -> Run {
    let project = committed(&[("app.yaml", before)]);
    project.write("app.yaml", after);
    since(&project, "--ignore requests-missing")
}

#[test]
#[ignore = "needs git"]
fn one_replica_and_no_budget_fail_whatever_the_rule_set() {
    let pdb = budget("web", "maxUnavailable: 1");
    let project = committed(&[("web.yaml", &deployment("web", 3)), ("pdb.yaml", &pdb)]);
    assert_found(&since(&project, ""), &[]);
    project.write("web.yaml", deployment("web", 1));
    fs::remove_file(project.path("pdb.yaml")).unwrap();
    let (index, status) = (fs::read(project.path(".git/index")).unwrap(), "status --porcelain");
    for arguments in ["", "--untrusted", "web.yaml --with ."] {
        let lost = [
            "protection-removed: replicas fell from 3 to 1",
            "protection-removed: PodDisruptionBudget web is gone",
        ];
        assert_found(&since(&project, arguments), &lost);
    }
    assert_eq!(fs::read(project.path(".git/index")).unwrap(), index);
    assert_eq!(git(&project, status), " D pdb.yaml\n M web.yaml\n");
}

#[test]
#[ignore = "needs git"]
fn the_hook_sees_a_loss_in_a_file_that_did_not_change() {
    let pdb = budget("web", "maxUnavailable: 1");
    let project = committed(&[("web.yaml", &deployment("web", 3)), ("pdb.yaml", &pdb)]);
    project.write("pdb.yaml", "# none for now");
    assert_found(&since(&project, "--pre-commit --with . pdb.yaml"), &["protection-removed"]);
}

#[test]
#[ignore = "needs git"]
fn the_rules_page_is_true() {
    let page = Rule::named("protection-removed").unwrap().page();
    for (heading, wanted) in [("Bad", &["protection-removed"][..]), ("Good", &[])] {
        assert_found(
            &changed(earlier_block(page).unwrap(), blocks_under(page, heading)[0]),
            wanted,
        );
    }
}

#[test]
#[ignore = "needs git"]
fn each_protection_is_missed_and_its_replacement_is_accepted() {
    let web = deployment("web", 3);
    let in_container = |line: &str| format!("{web}          {line}\n");
    let in_pod = |line: &str| format!("{web}      {line}\n");
    let selector = "labelSelector: {matchLabels: {app: web}}, topologyKey: kubernetes.io/hostname";
    let spread = in_pod(&format!(
        "topologySpreadConstraints: [{{maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, {selector}}}]"
    ));
    let apart = in_pod(&format!(
        "affinity: {{podAntiAffinity: {{preferredDuringSchedulingIgnoredDuringExecution: \
         [{{weight: 1, podAffinityTerm: {{{selector}}}}}]}}}}"
    ));
    let requests = in_container("resources: {requests: {cpu: 1, memory: 1Gi}}");
    let limits = in_container("resources: {limits: {cpu: 1, memory: 1Gi}}");
    let probe = in_container("readinessProbe: {tcpSocket: {port: 80}}");
    let scaled = |least| {
        let uncounted = web.replace("  replicas: 3\n", "");
        let autoscaler = seaworthy_builders::hpa("web", least, 5);
        format!("{uncounted}---\n{autoscaler}\n")
    };
    let covered =
        |app| format!("{web}---\n{}", budget("web", "maxUnavailable: 1").replace("app: web", app));
    for (before, after, lost) in [
        (&spread, &web, Some("the pods lost their topology spread")),
        (&apart, &web, Some("the pods lost their anti-affinity")),
        (&apart, &spread, None),
        (&requests, &web, Some("container app lost its CPU and memory request")),
        (&requests, &limits, None),
        (
            &probe,
            &web.replace("name: app", "name: main"),
            Some("container main lost its readiness"),
        ),
        (&web, &scaled(1), Some("the fewest replicas fell from 3 to 1")),
        (&web, &scaled(2), None),
        (&web, &deployment("web", 0), None),
        (&covered("app: web"), &covered("app: shop"), Some("PodDisruptionBudget web no longer")),
        (&format!("{}---\n{}", deployment("web", 1), blocking("web")), &deployment("web", 1), None),
    ] {
        let mut found = found(&changed(before, after));
        found.retain(|it| it.starts_with("protection-removed"));
        assert_eq!(found.len(), usize::from(lost.is_some()), "{after}\n{found:?}");
        assert_has(&found.concat().replace('"', ""), lost.unwrap_or_default());
    }
}

#[test]
#[ignore = "needs git"]
fn an_immutable_field_is_compared_with_the_earlier_file() {
    let web = deployment("web", 2);
    let relabelled = web.replace("{app: web}", "{app: web, tier: front}");
    let claim = |size| {
        format!(
            "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: data}}, spec: \
             {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}}}"
        )
    };
    let job = |image, ttl| {
        format!(
            "{{apiVersion: batch/v1, kind: Job, metadata: {{name: migrate}}, spec: {{{ttl} template: \
             {{spec: {{restartPolicy: Never, containers: [{{name: app, image: 'app:{image}'}}]}}}}}}}}"
        )
    };
    let ttl = "ttlSecondsAfterFinished: 60,";
    let refused = ["immutable-field-changed"];
    assert_found(&changed(&web, &relabelled), &refused);
    assert_found(&changed(&relabelled, &web), &refused);
    assert_found(&changed(&web, &relabelled.replace("name: web", "name: front")), &[]);
    assert_found(&changed(&claim("2Gi"), &claim("1Gi")), &refused);
    assert_found(&changed(&claim("1Gi"), &claim("2Gi")), &[]);
    assert_found(&changed(&job(1, ""), &job(2, "")), &refused);
    assert_found(&changed(&job(1, ttl), &job(2, ttl)), &[]);
}

#[test]
#[ignore = "needs git"]
fn a_move_or_a_rename_is_not_new_and_a_copy_is() {
    let project = committed(&[("a/pdb.yaml", &blocking("web")), ("fixed.yaml", &blocking("cart"))]);
    git(&project, "mv a b");
    project.write("fixed.yaml", budget("cart", "maxUnavailable: 1"));
    let run = since(&project, "--select pdb-blocks-eviction");
    assert_found(&run, &[]);
    assert_eq!((run.count("mended"), run.count("unchanged")), (1, 1));
    for path in ["b", "b/pdb.yaml"] {
        assert_found(&since(&project, path), &[]);
    }
    project.write("z/pdb.yaml", blocking("web"));
    assert_eq!(since(&project, "--select pdb-blocks-eviction").places().len(), 1);

    assert_found(&changed(&blocking("web"), &blocking("front")), &[]);
    let (web, other_app) = (deployment("web", 3), deployment("front", 1));
    assert_found(&changed(&web, &other_app), &[]);
    let renamed = other_app.replace("/front:1.4", "/web:2");
    assert_found(&changed(&web, &renamed), &["protection-removed: replicas"]);
}

#[test]
#[ignore = "needs git"]
fn opting_in_makes_nothing_new_and_dropping_a_comment_does() {
    let misspelt = deployment("web", 2).replace("replicas", "replica");
    let ignored = format!("# seaworthy: ignore[pdb-blocks-eviction]\n{}", blocking("cart"));
    let project = committed(&[
        ("web.yaml", &misspelt),
        ("pdb.yaml", &ignored),
        ("seaworthy.yaml", "version: 1"),
    ]);
    project.write("seaworthy.yaml", "ruleset: 2");
    assert_found(&since(&project, ""), &[]);
    project.write("pdb.yaml", blocking("cart"));
    assert_found(&since(&project, ""), &["pdb-blocks-eviction"]);
}

#[test]
#[ignore = "needs git"]
fn what_was_broken_then_is_named_and_fails_nothing() {
    let project = committed(&[("web.yaml", "apiVersion: v1\nkind: [")]);
    project.write("web.yaml", budget("web", "maxUnavailable: 1"));
    let run = since(&project, "");
    assert_found(&run, &[]);
    assert_has(
        &run.remarks("notices"),
        "web.yaml: not checked at HEAD, so its findings count as new",
    );
}

#[test]
#[ignore = "needs git"]
fn a_revision_that_cannot_be_read_says_what_to_do() {
    let project = committed(&[("web.yaml", &deployment("web", 2))]);
    git(&project, "commit --quiet --allow-empty --message=second");
    git(
        &project,
        &format!("clone --quiet --depth=1 file://{} shallow", project.path("").display()),
    );
    let outside = Project::of(&[("web.yaml", &deployment("web", 2))]);
    for (project, line, advice) in [
        (&project, "web.yaml --since nothing", "check the name, or get it with `git fetch`"),
        (&project, "web.yaml --since=--all", "Git knows no such revision"),
        (&project, "shallow --since HEAD~1", "git fetch --unshallow"),
        (&project, "- --since HEAD", "--stdin-filename"),
        (&outside, "--since HEAD", "is in no Git repository"),
    ] {
        let run = project.run(&format!("lint {line}"));
        assert_eq!(run.code, 2, "{run:?}");
        assert_has(&run.stderr, advice);
    }
}

#[test]
#[ignore = "needs git and kustomize"]
fn each_environment_is_compared_with_itself() {
    let overlay =
        |replicas| format!("resources: [../base]\nreplicas: [{{name: web, count: {replicas}}}]");
    let project = committed(&[
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("base/web.yaml", &deployment("web", 2)),
        ("dev/kustomization.yaml", &overlay(1)),
        ("prod/kustomization.yaml", &overlay(3)),
    ]);
    let environments = || {
        let findings = since(&project, "").list("findings");
        let line = |it: &serde_json::Value| format!("{} {}", it["rule"], it["environments"]);
        findings.iter().map(line).collect::<Vec<_>>().join("; ").replace('"', "")
    };
    git(&project, "mv dev development");
    git(&project, "mv prod production");
    assert_eq!(environments(), "");
    project.write("production/kustomization.yaml", overlay(1));
    assert_eq!(environments(), "protection-removed [production]");
    assert_eq!(since(&project, "--environment production").places().len(), 1);
    project.write("production/kustomization.yaml", overlay(3));
    project.write("staging/kustomization.yaml", overlay(2));
    assert_eq!(environments(), "requests-missing [staging]");
}

#[test]
#[ignore = "needs git and helm"]
fn a_charts_new_template_was_not_there_before() {
    let template = deployment("web", 7).replace('7', "{{ .Values.replicas }}");
    let project = committed(&[
        ("shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0"),
        ("shop/values.yaml", "replicas: 3"),
        ("shop/templates/web.yaml", &template),
    ]);
    project.write("shop/templates/pdb.yaml", blocking("cart"));
    project.write("shop/values.yaml", "replicas: 1");
    let run = since(&project, "--ignore pdb-selects-nothing");
    assert_found(&run, &["pdb-blocks-eviction", "protection-removed: replicas fell from 3 to 1"]);
}
