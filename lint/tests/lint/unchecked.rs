//! The account of what was and was not checked, in each format.

use quick_xml::events::Event;
use seaworthy_builders::yaml::{blocking, deployment};
use serde_json::{Value, json};

use crate::project::{Project, Run, assert_has};

const FORMATS: [&str; 7] = ["pretty", "concise", "json", "sarif", "github", "gitlab", "junit"];

fn object(api_version: &str, kind: &str, name: &str) -> String {
    let name = Value::from(name);
    format!(
        "apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}, namespace: shop}}\n"
    )
}

fn databases(count: usize) -> String {
    let database = |number| object("postgresql.cnpg.io/v1", "Cluster", &format!("db-{number:03}"));
    (0..count).map(database).collect::<Vec<_>>().join("---\n")
}

fn lint(project: &Project, arguments: &str) -> Run {
    project.run(&format!("lint --select pdb-blocks-eviction {arguments}"))
}

#[test]
fn an_operators_kind_is_listed_with_its_line_and_fails_nothing() {
    let others = [
        object("cluster.x-k8s.io/v1beta1", "Cluster", "nodes"),
        object("serving.knative.dev/v1", "Service", "hello"),
    ];
    let run = Project::of(&[("all.yaml", &others.join("---\n"))]).budgets("");
    let entry = json!({
        "file": "all.yaml", "line": 6, "column": 7,
        "object": {"apiVersion": "serving.knative.dev/v1", "kind": "Service", "namespace": "shop", "name": "hello"},
        "message": "an operator makes its pods",
        "reason": "kind",
    });
    assert_eq!((run.code, run.list("unchecked"), run.count("unchecked")), (0, vec![entry], 1));
}

#[test]
fn a_kind_is_not_listed_when_it_is_mapped_looked_up_or_has_its_pods_in_view() {
    let clone_set = object("apps.kruise.io/v1alpha1", "CloneSet", "cart");
    let project = Project::of(&[("a/set.yaml", &clone_set), ("b/app.yaml", &deployment("b", 2))]);
    assert_eq!(project.budgets("").count("unchecked"), 1);
    assert_eq!(project.budgets("b --with a").count("unchecked"), 0);

    let owner = "ownerReferences: [{apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: cart, \
                 controller: true}]";
    let pod = object("v1", "Pod", "cart-1").replace("shop}", &format!("shop, {owner}}}"));
    project.write("dump/pod.yaml", pod);
    assert_eq!(project.budgets("a dump").count("unchecked"), 0);

    let config = "workloads: [{group: apps.kruise.io, kind: CloneSet, template: /spec/template}]\n";
    project.write("seaworthy.yaml", config);
    let run = project.budgets("a");
    assert_eq!((run.count("unchecked"), run.count("workloads")), (0, 1));
}

#[test]
fn each_format_carries_what_was_not_checked() {
    let project = Project::of(&[
        ("app.yaml", &deployment("cart", 2)),
        ("db.yaml", &databases(2)),
        ("chart.yaml", &object("helm.cattle.io/v1", "HelmChart", "ingress")),
    ]);
    let screens = ["pretty", "concise", "github", "gitlab", "junit"].map(|format| {
        format!("=== {format}\n{}", lint(&project, &format!("--format {format}")).screen())
    });
    insta::assert_snapshot!(screens.join("\n"));

    let log = lint(&project, "--format sarif").json();
    let invocation = &log["runs"][0]["invocations"][0];
    let last = &invocation["toolExecutionNotifications"][2];
    assert_eq!(
        (&invocation["executionSuccessful"], &last["level"]),
        (&json!(true), &json!("warning"))
    );
    assert_eq!(last["locations"][0]["physicalLocation"]["region"]["startLine"], 6);
    assert_has(last["message"]["text"].as_str().unwrap(), "not checked: Cluster shop/db-001");
}

#[test]
fn a_long_list_names_every_entry_once_and_takes_one_annotation() {
    let project = Project::of(&[("db.yaml", &databases(150))]);
    for (policy, code) in [("warn", 0), ("fail", 2)] {
        for format in ["pretty", "concise"] {
            let run = lint(&project, &format!("--unchecked {policy} --format {format}"));
            let screen = run.screen();
            assert_eq!(run.code, code, "{screen}");
            assert_eq!(screen.matches("Cluster shop/db-").count(), 150, "{screen}");
            assert_eq!(screen.matches("with --cluster").count(), 1, "{screen}");
        }
        let run = lint(&project, &format!("--unchecked {policy} --format github"));
        let annotations: Vec<_> = run.stdout.lines().filter(|line| line.contains("db-")).collect();
        assert!(matches!(annotations[..], [only] if only.len() < 4096), "{}", run.stdout);
        assert_has(annotations[0], "more, which the log lists");
        assert_eq!(run.stderr.matches("Cluster shop/db-").count(), 150);
    }
    assert_eq!(project.budgets("--unchecked fail").list("errors").len(), 150);
    assert_has(
        &lint(&project, "--unchecked fail --format junit").stdout,
        r#"errors="150" skipped="0""#,
    );
}

#[test]
fn no_format_reads_as_clean_without_a_workload() {
    let project = Project::of(&[("map.yaml", &object("v1", "ConfigMap", "flags"))]);
    for format in FORMATS.iter().filter(|format| **format != "json") {
        let run = lint(&project, &format!("--format {format}"));
        let shown = if *format == "concise" { &run.stderr } else { &run.stdout };
        assert_has(&shown.to_lowercase(), "no workloads were checked");
        assert!(run.code == 0 && !run.screen().to_lowercase().contains("no findings"), "{run:?}");
    }
    project.write("app.yaml", deployment("cart", 2));
    assert_eq!(
        lint(&project, "").stdout,
        "No findings in 2 objects from 2 files.\nChecked 1 workload.\n"
    );
    assert_eq!(lint(&project, "--format gitlab").json(), json!([]));
}

#[test]
fn a_hostile_name_stays_text() {
    let name = "a\n::error::<b>&]]>\x1b[2J";
    let hostile = object("rabbitmq.com/v1beta1", "RabbitmqCluster", name);
    for others in [0, 3] {
        let text = format!("{hostile}---\n{}", databases(others));
        let project = Project::of(&[("queue.yaml", &text), ("app.yaml", &deployment("cart", 2))]);
        for policy in ["warn", "fail"] {
            for format in FORMATS {
                let screen =
                    lint(&project, &format!("--unchecked {policy} --format {format}")).screen();
                let commands = screen.lines().filter(|line| line.trim_start().starts_with("::"));
                assert!(!screen.contains('\x1b'), "{screen}");
                assert_eq!(commands.count(), usize::from(format == "github"), "{screen}");
            }
        }
        let xml = lint(&project, "--format junit").stdout;
        let mut reader = quick_xml::Reader::from_str(&xml);
        let events = std::iter::repeat_with(|| reader.read_event().unwrap());
        let elements = events.take_while(|event| *event != Event::Eof);
        assert_eq!(
            elements.filter(|event| matches!(event, Event::Start(_))).count(),
            4 + 2 * others
        );
    }
}

#[test]
fn a_simulation_says_what_it_could_not_see() {
    let project = Project::of(&[("app.yaml", &deployment("cart", 2)), ("db.yaml", &databases(1))]);
    let line = "simulate drain node-a1 -f . --zones 3";
    let text = project.run(line).stdout;
    assert_has(&text, "the answer rests on only part of the cluster");
    assert_has(&text, "db.yaml:2:7: Cluster shop/db-000");
    let entries = project.run(&format!("{line} --format json")).list("unchecked");
    assert_eq!(entries[0]["object"]["name"], "db-000");
}

#[test]
#[ignore = "needs kustomize"]
fn many_environments_fit_in_a_few_lines() {
    let project = Project::of(&[("plain.yaml", &deployment("plain", 2))]);
    for number in 0..13 {
        let workloads: Vec<_> = (0..number).map(|it| deployment(&format!("app-{it}"), 2)).collect();
        let objects = object("v1", "ConfigMap", "flags") + "---\n" + &workloads.join("---\n");
        project.write(&format!("site-{number:02}/all.yaml"), objects);
        project.write(&format!("site-{number:02}/kustomization.yaml"), "resources: [all.yaml]\n");
    }
    insta::assert_snapshot!(lint(&project, "").screen());
    let environments = project.budgets("").list("environments");
    assert_eq!(environments.len(), 13);
    assert!(environments.contains(&json!({"name": "site-12", "workloads": 12})));
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_finding_shows_its_environments_and_what_deployed_it() {
    let sync = "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}}
";
    let release = |name: &str, chart: &str| {
        let source = "{kind: GitRepository, name: flux-system, namespace: flux-system}";
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name)
            + &format!("spec: {{chart: {{spec: {{chart: {chart}, sourceRef: {source}}}}}}}\n")
    };
    let project = Project::of(&[
        ("clusters/dev/apps.yaml", sync),
        ("clusters/prod/apps.yaml", sync),
        ("apps/api.yaml", &release("api", "./charts/api")),
        ("charts/api/Chart.yaml", "apiVersion: v2\nname: api\nversion: 1.0.0\n"),
        ("charts/api/templates/pdb.yaml", &blocking("api")),
        ("charts/api/templates/app.yaml", &deployment("api", 2)),
    ]);
    insta::assert_snapshot!(lint(&project, "").screen());
    assert_has(
        &lint(&project, "--format concise").stdout,
        "in HelmRelease shop/api (environments clusters/dev, clusters/prod): ",
    );
}
