//! Model-labelled verdicts on twelve small repositories.

use std::fs;

use crate::project::{Project, in_workspace};

#[test]
#[ignore = "needs helm and kustomize"]
fn every_expected_verdict_holds() {
    let cases = in_workspace("lint/tests/lint/gitops-cases");
    let table = fs::read_to_string(cases.join("expected.csv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|row| row.split(',').collect()).collect();
    assert_eq!(rows.len(), 38);
    for row in rows {
        let [name, rule, verdict, _, flags, ..] = row[..] else { panic!("{row:?}") };
        // A copy is in no Git repository, so paths start at its own top.
        let project = Project::of(&[]);
        for entry in walkdir::WalkDir::new(cases.join(name)).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                let inner = entry.path().strip_prefix(cases.join(name)).unwrap();
                project.write(inner.to_str().unwrap(), fs::read(entry.path()).unwrap());
            }
        }
        let run = project.run(&format!("lint --format json --min-severity note {flags}"));
        assert!(run.count("objects") > 0, "{row:?}");
        let holds = match (rule, verdict) {
            ("*", "at-most-note") => run.list("findings").iter().all(|it| it["severity"] == "note"),
            ("input-error", "silent") => run.list("errors").is_empty(),
            ("unchecked", _) => run.list("unchecked").is_empty() == (verdict == "silent"),
            (_, "fires" | "silent") => run.fires(rule) == (verdict == "fires"),
            _ => panic!("{row:?}"),
        };
        assert!(holds, "{row:?}: {run:?}");
    }
}
