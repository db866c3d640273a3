//! Tables of model-labelled verdicts on small files and repositories.
//!
//! A row of `expected.csv` gives an input, a rule, a verdict, and optionally an object's name and
//! flags. The rule may be `a|b`, `*` for any, or `input-error` or `unchecked` for those lists.

use std::fs;
use std::path::Path;

use seaworthy_policies::Rule;

use crate::project::{Project, Run, in_workspace};

#[test]
#[ignore = "needs helm and kustomize"]
fn those_on_gitops_repositories_hold() {
    assert_eq!(check_rows(&in_workspace("lint/tests/lint/gitops-cases")), 38);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn those_on_cases_that_are_easy_to_get_wrong_hold() {
    assert_eq!(check_rows(&in_workspace("lint/tests/lint/hard-cases")), 86);
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs ../shared, helm and kustomize"]
    fn those_on_known_faults_hold() {
        assert!(check_rows(&in_workspace("../shared/faults/cases")) > 100);
    }
}

/// Returns the number of rows.
fn check_rows(cases: &Path) -> usize {
    let table = fs::read_to_string(cases.join("expected.csv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|row| row.splitn(6, ',').collect()).collect();
    let mut wrong = Vec::new();
    for alike in rows.chunk_by(|a, b| (a[0], a[4]) == (b[0], b[4])) {
        let run = lint_copy(&cases.join(alike[0][0]), alike[0][4]);
        // Every rule is silent on input that was not read, and that must not pass unseen.
        let is_about_reading =
            alike.iter().any(|row| matches!(row[1], "input-error" | "unchecked"));
        assert!(is_about_reading || run.count("objects") > 0, "{alike:?}: {run:?}");
        for row in alike {
            if !holds(row[2], &severities(&run, row[1], row[3])) {
                wrong.push(row[..5].join(","));
            }
        }
    }
    assert!(wrong.is_empty(), "these do not hold: {wrong:#?}");
    rows.len()
}

/// A copy is in no Git repository, so paths start at its own top.
fn lint_copy(input: &Path, flags: &str) -> Run {
    let project = Project::of(&[]);
    let top = if input.is_dir() { input } else { input.parent().unwrap() };
    for entry in walkdir::WalkDir::new(input).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let inner = entry.path().strip_prefix(top).unwrap();
            project.write(inner.to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
    }
    let named = input.strip_prefix(top).unwrap().display();
    project.run(&format!("lint --format json --ruleset latest --min-severity note {flags} {named}"))
}

fn severities(run: &Run, rules: &str, object: &str) -> Vec<String> {
    match rules {
        "input-error" => return vec!["error".to_owned(); run.list("errors").len()],
        "unchecked" => return vec!["error".to_owned(); run.list("unchecked").len()],
        "*" => {}
        _ => assert!(rules.split('|').all(|id| Rule::named(id).is_ok()), "no rule {rules}"),
    }
    let mut severities = Vec::new();
    for finding in run.list("findings") {
        let is_of_rule = rules == "*" || rules.split('|').any(|id| finding["rule"] == id);
        if is_of_rule && (object.is_empty() || finding["object"]["name"] == object) {
            severities.push(finding["severity"].as_str().unwrap().to_owned());
        }
    }
    severities
}

fn holds(verdict: &str, severities: &[String]) -> bool {
    let has_error = severities.iter().any(|severity| severity == "error");
    match verdict {
        "fires" => !severities.is_empty(),
        "silent" => severities.is_empty(),
        "error" => has_error,
        "below-error" => !has_error,
        "at-most-note" => severities.iter().all(|severity| severity == "note"),
        _ => panic!("there is no verdict {verdict}"),
    }
}
