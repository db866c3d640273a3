//! No finding follows from an object that could not be read, or from a namespace that was guessed.

use std::collections::BTreeSet;

use seaworthy_builders::yaml::{budget, deployment, flow, with_metadata};
use seaworthy_builders::{With, hpa};

use crate::project::{Project, Run};

const SERVICE: &str =
    "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\nspec:\n  selector: {app: web}\n";
const SELECT_NOTHING: [&str; 2] = ["service-selects-nothing", "pdb-selects-nothing"];

fn lint(files: &[(&str, &str)], flags: &str) -> Run {
    Project::of(files).run(&format!("lint --format json --min-severity note {flags}"))
}

fn selectors() -> String {
    format!("{SERVICE}---\n{}", budget("web", "maxUnavailable: 1"))
}

/// Ways to keep a manifest from being read, which leave its names and labels to be seen.
fn broken(manifest: &str) -> [String; 3] {
    [
        format!("{manifest}\nstatus: [\n"),
        format!("{manifest}\nstatus: {{{{ .Values.status }}}}\n"),
        manifest.replacen("apiVersion", "apiversion", 1),
    ]
}

#[test]
fn a_selector_is_not_blamed_for_an_unread_workload() {
    let web = deployment("web", 2);
    let mut unread = broken(&web).to_vec();
    unread.push(web.replace("kind: Deployment", "kind: Deploymnet"));
    unread.push(web.replace("labels: {app: web}", "labels: [app: web]"));
    unread.push(web.replace("{app: web}", "{app: {{ .Values.name }} }"));
    unread.push(format!("<<<<<<< ours\n{web}=======\n{web}>>>>>>> theirs\n"));
    for text in unread {
        for paths in ["", "web.yaml selectors.yaml"] {
            let run = lint(&[("web.yaml", &text), ("selectors.yaml", &selectors())], paths);
            assert!(!SELECT_NOTHING.iter().any(|rule| run.fires(rule)), "{text}\n{}", run.stdout);
        }
    }
}

#[test]
fn an_unread_workload_with_other_labels_excuses_nothing() {
    for text in broken(&deployment("cart", 2)) {
        let run = lint(&[("cart.yaml", &text), ("selectors.yaml", &selectors())], "");
        assert!(SELECT_NOTHING.iter().all(|rule| run.fires(rule)), "{text}");
    }
}

#[test]
fn no_rule_reasons_from_the_absence_of_an_unread_object() {
    let named = |api: &str, kind: &str| {
        format!("apiVersion: {api}\nkind: {kind}\nmetadata:\n  name: web\n")
    };
    let with_account = deployment("web", 2)
        .replace("      containers:", "      serviceAccountName: web\n      containers:");
    let blocked = format!("{}---\n{}", deployment("web", 1), budget("web", "minAvailable: 1"));
    let alone = format!("{}---\n{SERVICE}", deployment("web", 1));
    let sibling = deployment("web", 2).replacen("name: web", "name: web-canary", 1);
    for (rule, read, unread) in [
        ("reference-missing", with_account, named("v1", "ServiceAccount")),
        ("pdb-missing", deployment("web", 2), budget("web", "maxUnavailable: 1")),
        ("requests-missing", deployment("web", 2), named("v1", "LimitRange")),
        ("pdb-blocks-eviction", blocked.clone(), flow(&hpa("web", 3, 5))),
        ("pdb-blocks-eviction", blocked, sibling.clone()),
        ("single-replica", alone, sibling),
    ] {
        assert!(lint(&[("read.yaml", &read)], "").fires(rule), "{rule}");
        for text in broken(&unread) {
            assert!(
                !lint(&[("read.yaml", &read), ("other.yaml", &text)], "").fires(rule),
                "{rule}: {text}"
            );
        }
    }
}

#[test]
fn a_fault_in_a_container_leaves_the_workload_in_view() {
    let web = deployment("web", 1) + "          resources: {requests: {cpu: LATER}}\n";
    let run = lint(&[("web.yaml", &web), ("budget.yaml", &budget("web", "minAvailable: 1"))], "");
    assert!(run.code == 2 && run.fires("pdb-blocks-eviction"));
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_does_not_render_may_have_the_pods_of_its_environment() {
    for (template, fires) in [("{{ fail \"no\" }}", false), ("", true)] {
        let files = [
            ("seaworthy.yaml", "environments: {prod: {paths: [chart, plain]}}"),
            ("chart/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n"),
            ("chart/templates/web.yaml", template),
            ("plain/selectors.yaml", &selectors()),
        ];
        let run = lint(&files, "");
        assert_eq!(SELECT_NOTHING.map(|rule| run.fires(rule)), [fires; 2]);
    }
}

fn in_namespace(manifest: &str, namespace: &str) -> String {
    with_metadata(manifest, &format!("namespace: {namespace}"))
}

/// `web` in these namespaces, and something else in another.
fn workloads(namespaces: &[&str]) -> String {
    let each = namespaces.iter().map(|namespace| in_namespace(&deployment("web", 1), namespace));
    let all: Vec<_> = each.chain([in_namespace(&deployment("agent", 1), "system")]).collect();
    all.join("---\n")
}

#[test]
fn an_object_with_no_namespace_takes_the_one_in_which_it_finds_its_pods() {
    let autoscaler = flow(&hpa("web", 1, 3).with("/spec/metrics", "[]"));
    let unnamed = format!("{SERVICE}---\n{}---\n{autoscaler}\n", budget("web", "minAvailable: 1"));
    let together = format!("{}---\n{unnamed}", workloads(&["shop"]));
    let apart = [("a.yaml", &*workloads(&["shop"])), ("b.yaml", &unnamed)];
    for files in [&[("all.yaml", &*together)][..], &apart] {
        let run = lint(files, "--fail-on error --ruleset 2");
        assert_eq!(run.code, 1);
        assert!(run.fires("pdb-blocks-eviction") && !run.fires("reference-missing"));
        assert!(!SELECT_NOTHING.iter().any(|rule| run.fires(rule)));
        // Rule set 1 takes the budget to be elsewhere, so the finding cannot fail it.
        let run = lint(files, "--fail-on error");
        assert!(run.code == 0 && run.fires("pdb-blocks-eviction"));
    }
    let ambiguous = format!("{}---\n{unnamed}", workloads(&["shop", "test"]));
    for (text, flags) in [(&ambiguous, ""), (&together, "-n other")] {
        assert!(lint(&[("all.yaml", text)], flags).fires("pdb-selects-nothing"), "{flags}");
    }
}

#[test]
fn an_inferred_namespace_changes_no_fingerprint() {
    let blocking = budget("web", "maxUnavailable: 0");
    let found = [blocking.clone(), format!("{}---\n{blocking}", workloads(&["shop"]))]
        .map(|text| Project::of(&[("all.yaml", &text)]).budgets("").list("findings").remove(0));
    assert_eq!(found.each_ref().map(|it| &it["object"]["namespace"]), ["default", "shop"]);
    assert_eq!(found.each_ref().map(|it| &it["severity"]), ["error"; 2]);
    assert_eq!(BTreeSet::from(found.map(|it| it["fingerprint"].to_string())).len(), 1);
}

#[test]
#[ignore = "needs helm"]
fn the_namespace_that_a_chart_is_assumed_to_have_makes_no_warning() {
    let web = in_namespace(&deployment("web", 2), "{{ .Release.Namespace }}");
    let project = Project::of(&[
        ("Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n"),
        ("templates/all.yaml", &format!("{web}---\n{}", in_namespace(SERVICE, "shop"))),
    ]);
    for (flags, fires) in [("", false), ("-n other", true)] {
        let run = project.run(&format!("lint --format json --min-severity warning {flags}"));
        assert_eq!(run.fires("service-selects-nothing"), fires, "{flags}");
    }
}
