//! `pretty` on a repository with many like findings.

use seaworthy_builders::yaml::{blocking, deployment};

use crate::project::{Project, assert_has};

#[test]
fn one_error_is_first_and_last_and_like_warnings_fold() {
    let project = Project::of(&[("m-budget.yaml", &blocking("app-0"))]);
    for (number, letter) in ('a'..='z').enumerate() {
        project.write(&format!("{letter}.yaml"), deployment(&format!("app-{number}"), 2));
    }
    let screen = project.run("lint").stdout;
    assert!(screen.starts_with("error[pdb-blocks-eviction]"), "{screen}");
    assert_eq!(screen.matches("warning[requests-missing]").count(), 1);
    assert_has(&screen, "25 more like it");
    assert_has(&screen, "  z.yaml:14:11: Deployment default/app-25\n");
    let summary = screen.split_once("Found 1 error").unwrap().1;
    assert_has(summary, " 1 error   pdb-blocks-eviction at m-budget.yaml:6:19\n");
    assert_has(summary, "26 warning requests-missing\n");

    let selected = project.run("lint --select requests-missing").stdout;
    assert_eq!(selected.matches("warning[requests-missing]").count(), 26);
}
