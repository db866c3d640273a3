//! How policies and definitions come into view, and how a report tells of what they left undone.

use seaworthy_builders::yaml::{blocks_under, deployment};
use seaworthy_policies::Rule;

use crate::project::{Project, Run, assert_has, in_workspace};

const DEFINITION: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}
";

fn widget(name: &str, size: &str) -> String {
    format!(
        "{{apiVersion: example.com/v1, kind: Widget, metadata: {{name: {name}}}, size: {size}}}"
    )
}

/// The expression is at 8:19.
fn policy(expression: &str) -> String {
    format!(
        "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: house}}
spec:
  matchConstraints:
    resourceRules: [{{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}}]
  validations:
    - expression: {expression}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: house}}
spec: {{policyName: house, validationActions: [Deny]}}
"
    )
}

fn lint(project: &Project, arguments: &str) -> Run {
    project.run(&format!("lint --ruleset 2 --select admission --format json {arguments}"))
}

#[test]
fn a_policy_counts_beside_the_files_under_the_flag_and_under_the_config() {
    let rule = policy("object.spec.replicas > 2");
    let project =
        Project::of(&[("policies/house.yaml", &rule), ("apps/web.yaml", &deployment("web", 2))]);
    assert_eq!(lint(&project, "apps").code, 0);
    for arguments in [".", "apps --with policies", "apps/web.yaml --with ."] {
        let findings = lint(&project, arguments).list("findings");
        assert_eq!(findings.len(), 1, "{arguments}");
        let related = &findings[0]["related"][0];
        assert_eq!(
            (&related["file"], &related["line"]),
            (&"policies/house.yaml".into(), &8.into())
        );
    }
    project.write("seaworthy.yaml", "with: [policies]");
    assert_eq!(lint(&project, "apps/web.yaml").code, 1);
    project.write("seaworthy.yaml", "with: [polices]");
    assert_has(&lint(&project, "apps").remarks("errors"), "polices: cannot read");
}

#[test]
#[ignore = "needs kustomize"]
fn with_reaches_every_environment_and_a_hooks_with_reaches_no_further_than_a_full_run() {
    let project = Project::of(&[
        ("policies/house.yaml", &policy("object.spec.replicas > 2")),
        ("prod/web.yaml", &deployment("web", 2)),
        ("prod/kustomization.yaml", "resources: [web.yaml]"),
    ]);
    let codes = || {
        [".", "prod/web.yaml --with .", "prod --with policies"].map(|it| lint(&project, it).code)
    };
    assert_eq!(codes(), [0, 0, 1]);
    project.write("seaworthy.yaml", "with: [policies]");
    assert_eq!(codes(), [1, 1, 1]);
    project.write("policies/kustomization.yaml", "resources: [house.yaml]");
    assert_eq!(codes(), [1, 1, 1]);
}

#[test]
fn what_cannot_be_evaluated_is_listed_once_and_fails_only_on_request() {
    let apps = [deployment("api", 2), deployment("web", 2)].join("---\n");
    let project =
        Project::of(&[("house.yaml", &policy("request.userInfo.uid == ''")), ("apps.yaml", &apps)]);
    let run = lint(&project, ".");
    assert_eq!((run.code, run.count("unchecked"), run.list("findings").len()), (0, 1, 0));
    assert_eq!(run.list("unchecked")[0]["reason"], "values");
    assert_has(
        &run.remarks("unchecked"),
        "house.yaml:8:19: not evaluated on Deployment api and 1 other object",
    );
    assert_has(
        &project.run("lint .").screen(),
        "The check is incomplete: 1 expression not evaluated.",
    );
    assert_eq!(lint(&project, ". --unchecked fail").code, 2);
    assert_eq!(project.run("lint . --select admission --unchecked fail").code, 0);
}

#[test]
fn custom_resources_with_no_definition_are_counted() {
    let list = format!(
        "{{apiVersion: v1, kind: List, items: [{}, {}]}}",
        widget("a", "1"),
        widget("b", "big")
    );
    let project = Project::of(&[("widgets.yaml", &list), ("crds/widget.yaml", DEFINITION)]);
    assert_eq!(lint(&project, "widgets.yaml").count("withoutDefinition"), 2);
    assert_has(
        &project.run("lint widgets.yaml").screen(),
        "the fields of 2 custom resources with no CRD in view",
    );
    let run = lint(&project, "widgets.yaml --with crds");
    assert_eq!(run.count("withoutDefinition"), 0);
    assert_eq!(
        Vec::from_iter(run.list("findings").iter().map(|it| it["object"]["name"].clone())),
        ["b"]
    );
}

#[test]
fn a_policys_message_stays_text_on_a_terminal() {
    let page = Rule::named("policy-violated").unwrap().page();
    let example = blocks_under(page, "Bad")[0].replace("it needs an owner label", r#""\e[2Jgone""#);
    let screen = Project::of(&[("app.yaml", &example)]).run("lint --ruleset 2 app.yaml").stdout;
    assert!(screen.contains("gone") && !screen.contains('\u{1b}'), "{screen}");
}

#[test]
fn the_manuals_policy_does_what_the_manual_says() {
    let page = std::fs::read_to_string(in_workspace("docs/policies.md")).unwrap();
    let project = Project::of(&[("policies/replicas.yaml", blocks_under(&page, "Write")[0])]);
    project.write("apps/cart.yaml", deployment("cart", 1));
    let run = project
        .run("lint apps --with policies --ruleset 2 --select policy-violated --format concise");
    assert_has(&page, run.stdout.lines().next().unwrap());
}

#[test]
fn a_crds_rule_that_keeps_running_away_is_cut_short_and_still_judges_what_is_cheap() {
    let rule = "x-kubernetes-validations: [{rule: 'lists.range(self).all(i, i != 2) || self > 9'}]";
    let definition = DEFINITION.replace("{type: integer}", &format!("{{type: integer, {rule}}}"));
    let unchecked_among = |sizes: &[&str]| {
        let widgets = sizes.iter().enumerate().map(|(at, size)| widget(&format!("w{at}"), size));
        let file = format!("{definition}---\n{}", Vec::from_iter(widgets).join("\n---\n"));
        let project = Project::of(&[("a.yaml", &file)]);
        let mut command = project.command("lint --ruleset 2 --format json");
        let run = Run::of(command.env("RAYON_NUM_THREADS", "1"));
        assert!(run.fires("field-invalid"), "{}", run.screen());
        run.remarks("unchecked")
    };
    assert_eq!(unchecked_among(&["30000", "5"]), "");
    let runaway = "2000000";
    assert_has(&unchecked_among(&[runaway, runaway, runaway, "30000", "5"]), "a.yaml:18:");
}
