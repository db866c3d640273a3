//! Model-labelled verdicts on small manifests, and what a real API server answered for a grid of budgets.

use std::fs;
use std::path::PathBuf;

use seaworthy_builders::yaml::{budget, deployment};

use crate::project::{Project, Run, command_in, in_workspace};

fn cases() -> PathBuf {
    in_workspace("lint/tests/lint/cases")
}

fn rows(file: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(cases().join(file)).unwrap();
    text.lines().skip(1).map(|row| row.split(',').map(str::to_owned).collect()).collect()
}

#[test]
fn every_expected_verdict_holds() {
    let rows = rows("expected.csv");
    assert_eq!(rows.len(), 119);
    let mut wrong = Vec::new();
    for of_file in rows.chunk_by(|a, b| a[0] == b[0]) {
        let file = &of_file[0][0];
        let line = format!("lint --format json --min-severity note {file}");
        let run = Run::of(&mut command_in(&cases(), &line));
        // Every rule is silent on a file that could not be read, so that must not pass unseen.
        assert!(cases().join(file).exists(), "there is no {file}");
        let names_input_errors = of_file.iter().any(|row| row[1] == "input-error");
        assert!(names_input_errors || run.code != 2, "{file}: {}", run.remarks("errors"));
        for row in of_file {
            let fires = if row[1] == "input-error" { run.code == 2 } else { run.fires(&row[1]) };
            if row[2] != if fires { "fires" } else { "silent" } {
                wrong.push(row);
            }
        }
    }
    assert!(wrong.is_empty(), "these do not hold: {wrong:#?}");
}

#[test]
fn every_oddity_that_kubectl_accepts_is_read() {
    let run = Run::of(&mut command_in(&cases(), "lint --format json yaml-dialect"));
    assert_eq!(run.remarks("errors"), "");
    assert_eq!(run.count("objects"), 9);
}

#[test]
fn a_budget_is_reported_exactly_when_the_api_server_answered_429() {
    let rows = rows("pdb-grid.csv");
    let project = Project::of(&[]);
    let mut refused = Vec::new();
    for (number, row) in rows.iter().enumerate() {
        let name = format!("row-{number:03}");
        let setting = match (row[1].as_str(), row[2].as_str()) {
            ("", "") => String::new(),
            ("", most) => format!("maxUnavailable: {most}"),
            (least, _) => format!("minAvailable: {least}"),
        };
        let objects = [budget(&name, &setting), deployment(&name, row[0].parse().unwrap())];
        project.write(&format!("{name}.yaml"), objects.join("---\n"));
        if row[7] == "429" {
            refused.push(name);
        }
    }
    let findings = project.budgets("").list("findings");
    let reported: Vec<_> =
        findings.iter().map(|found| found["object"]["name"].as_str().unwrap()).collect();
    assert_eq!((rows.len(), refused.len()), (161, 60));
    assert_eq!(reported, refused);
}
