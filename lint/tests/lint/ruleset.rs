//! Opting into a rule set, and what is seen of one before that.

use seaworthy_builders::yaml::deployment;

use crate::project::{Project, assert_has};

#[test]
#[ignore = "needs helm"]
fn the_flag_beats_the_config_in_both_directions() {
    let crd = "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\nmetadata: {name: a.example.com}\n";
    let project = Project::of(&[
        ("Chart.yaml", "apiVersion: v2\nname: old\nversion: 1.0.0\n"),
        ("crds/a.yaml", crd),
    ]);
    for (config, flag, code) in
        [("{}", "2", 1), ("ruleset: 1", "latest", 1), ("ruleset: 2", "1", 0)]
    {
        project.write("seaworthy.yaml", config);
        assert_eq!(project.run(&format!("lint --ruleset {flag}")).code, code, "{config} {flag}");
    }
}

#[test]
fn a_rule_set_that_does_not_exist_is_refused() {
    for written in ["0", "99", "newest"] {
        let run = Project::of(&[]).run(&format!("lint --ruleset {written}"));
        assert_eq!(run.code, 2);
        assert_has(&run.stderr, "expected latest, or a number from 1 to ");
    }
}

/// A Deployment with a fault that only rule set 2 knows.
fn misspelt() -> Project {
    let manifest = deployment("web", 2).replace("  replicas: 2", "  replica: 2");
    Project::of(&[("app.yaml", &manifest)])
}

#[test]
fn a_person_sees_a_later_finding_and_no_pipeline_fails_on_it() {
    let project = misspelt();
    let run = project.run("lint --select field-unknown --min-severity warning");
    assert_eq!(run.code, 0);
    assert_has(&run.stdout, "not yet failing: error[field-unknown]");
    assert_has(&run.stdout, "Not yet failing: 1 error of rule set 2. To opt in, pass --ruleset 2");

    let run = project.run("lint --select field-unknown --min-severity warning --format json");
    assert_eq!((run.list("findings").len(), run.count("hidden")), (0, 1));
    let run = project.run("lint --select field-unknown --fail-on note --format json");
    assert_eq!((run.code, &run.list("findings")[0]["severity"]), (0, &"note".into()));

    let run = project.run("lint --select field-unknown --ruleset 2");
    assert!(run.code == 1 && run.stdout.starts_with("error[field-unknown]"), "{run:?}");
}

#[test]
fn a_finding_that_is_only_shown_in_advance_is_not_fixed() {
    let project = misspelt();
    let before = project.read("app.yaml");
    let line = "lint --select field-unknown --min-severity warning --fix --unsafe-fixes";
    project.run(line);
    assert_eq!(project.read("app.yaml"), before);
    project.run(&format!("{line} --ruleset 2"));
    assert_has(&project.read("app.yaml"), "replicas: 2");
}
