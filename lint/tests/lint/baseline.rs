//! A baseline lets only new findings fail.

use std::fs;

use seaworthy_builders::yaml::{blocking, budget};

use crate::project::{Project, assert_has};

fn accepted() -> Project {
    let project = Project::of(&[("a.yaml", &blocking("cart")), ("b.yaml", &blocking("basket"))]);
    assert_eq!(project.budgets("--write-baseline baseline.json").code, 0);
    project
}

#[test]
fn it_survives_moved_lines_and_files_and_lets_a_new_finding_fail() {
    let project = accepted();
    fs::remove_file(project.path("a.yaml")).unwrap();
    project.write("moved/c.yaml", format!("# moved\n\n{}", blocking("cart")));
    let run = project.budgets("--baseline baseline.json");
    assert_eq!((run.code, run.count("baselined"), run.remarks("notices")), (0, 2, String::new()));

    project.write("new.yaml", blocking("search"));
    let run = project.budgets("--baseline baseline.json");
    assert_eq!((run.code, run.places()), (1, vec!["new.yaml:6:19".to_owned()]));
}

#[test]
fn it_is_sorted_by_object_with_a_line_for_each() {
    insta::assert_snapshot!(accepted().read("baseline.json"));
}

#[test]
fn a_rise_in_severity_is_new() {
    let project = accepted();
    project.write(
        "baseline.json",
        project.read("baseline.json").replacen("\"error\"", "\"warning\"", 1),
    );
    assert_eq!(project.budgets("--baseline baseline.json").places(), ["b.yaml:6:19"]);
}

#[test]
fn an_entry_is_stale_only_if_the_run_looked_for_it() {
    let project = accepted();
    project.write("a.yaml", budget("cart", "maxUnavailable: 1"));
    let notices = project.budgets("--baseline baseline.json").remarks("notices");
    assert_eq!(
        notices,
        "baseline.json: stale entry: pdb-blocks-eviction is no longer found on PodDisruptionBudget default/cart\n"
    );
    for partial in ["--ignore pdb-blocks-eviction", "a.yaml --with ."] {
        assert_eq!(
            project.budgets(&format!("--baseline baseline.json {partial}")).remarks("notices"),
            ""
        );
    }
}

#[test]
fn a_missing_or_newer_baseline_is_an_error() {
    let project = Project::of(&[("newer.json", r#"{"version": 2, "findings": []}"#)]);
    for (file, cause) in
        [("absent.json", "absent.json: cannot read"), ("newer.json", "reads version 1, not 2")]
    {
        let run = project.run(&format!("lint --baseline {file}"));
        assert_eq!(run.code, 2);
        assert_has(&run.stderr, cause);
    }
}
