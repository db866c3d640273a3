//! Runs the linter on objects, each in a file of its own.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use seaworthy_document::yaml::read_documents;
use seaworthy_tests::programs::linter;
use serde_json::Value;

/// The rules that say that a server refuses the object itself.
pub(crate) const REFUSING: &str = "field-unknown,field-invalid,pdb-invalid,requests-exceed-limits,\
                                   resources-misspelt,selector-mismatch";

pub(crate) fn objects_in(text: &str) -> Vec<Value> {
    read_documents(text.as_bytes()).unwrap().iter().map(|it| it.root().to_json()).collect()
}

/// The JSON report, with every rule set and every severity.
pub(crate) fn report(
    folder: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Value {
    let mut command = linter();
    command.current_dir(folder).args([
        "lint",
        "--ruleset=latest",
        "--min-severity=note",
        "--format=json",
    ]);
    let output = command.args(arguments).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

/// For each subject, its findings as `SEVERITY RULE: MESSAGE`, its input errors, and what was left
/// unchecked in its file. Each is linted with `context`, and with the other subjects.
pub(crate) fn findings_on(
    subjects: &[Value],
    context: &[Value],
    flags: &[&str],
) -> Vec<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    let mut arguments: Vec<String> = flags.iter().map(|flag| (*flag).to_owned()).collect();
    for (prefix, objects) in [("", subjects), ("context-", context)] {
        for (number, object) in objects.iter().enumerate() {
            arguments.push(format!("{prefix}{number}.json"));
            fs::write(folder.path().join(arguments.last().unwrap()), object.to_string()).unwrap();
        }
    }
    let report = report(folder.path(), arguments);
    let mut found = vec![Vec::new(); subjects.len()];
    for (list, label) in [("findings", ""), ("errors", "error input"), ("unchecked", "unchecked")] {
        for entry in report[list].as_array().unwrap() {
            let text = |key: &str| entry[key].as_str().unwrap_or_default();
            let said = format!("{label}{} {}: {}", text("severity"), text("rule"), text("message"));
            match text("file").trim_end_matches(".json").parse::<usize>() {
                Ok(number) => found[number].push(said),
                Err(_) => assert!(list == "findings" || list == "unchecked", "{entry}"),
            }
        }
    }
    found
}
