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
    assert!(rows.len() > 100);
    let mut wrong = Vec::new();
    for of_file in rows.chunk_by(|a, b| a[0] == b[0]) {
        let line = format!("lint --format json --min-severity note {}", of_file[0][0]);
        let run = Run::of(&mut command_in(&cases(), &line));
        wrong.extend(of_file.iter().filter(|row| {
            let fires = if row[1] == "input-error" { run.code == 2 } else { run.fires(&row[1]) };
            fires != (row[2] == "fires")
        }));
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
        refused.extend((row[7] == "429").then_some(name));
    }
    let findings = project.budgets("").list("findings");
    let reported: Vec<_> =
        findings.iter().map(|found| found["object"]["name"].as_str().unwrap()).collect();
    assert!(!refused.is_empty() && refused.len() < rows.len());
    assert_eq!(reported, refused);
}
