//! Stored samples of what version 1 promised. A later release may add to these and never change them.

use serde_json::Value;

use crate::project::{Run, command_in, in_workspace};

fn run(line: &str) -> Run {
    Run::of(&mut command_in(&in_workspace("lint/tests/lint/version-1"), line))
}

/// Wording may improve, and fields may be added.
fn assert_keeps(stored: &Value, now: &Value, path: &str) {
    match stored {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| {
            assert!(now.get(key).is_some(), "{path}/{key} is gone");
            assert_keeps(value, &now[key], &format!("{path}/{key}"));
        }),
        Value::Array(items) => {
            assert_eq!(Some(items.len()), now.as_array().map(Vec::len), "{path}");
            items
                .iter()
                .enumerate()
                .for_each(|(at, item)| assert_keeps(item, &now[at], &format!("{path}/{at}")));
        }
        _ if path.ends_with("/message") || path.ends_with("/help") => {
            assert!(now.is_string(), "{path}")
        }
        _ => assert_eq!(stored, now, "{path}"),
    }
}

#[test]
fn the_stored_config_baseline_and_profiles_give_the_stored_json() {
    let run = run("lint app --format json --profiles profiles.yaml --baseline baseline.json \
         --select pdb-blocks-eviction,limit-below-startup-peak,requests-missing");
    assert_keeps(
        &serde_json::from_str(include_str!("version-1/output.json")).unwrap(),
        &run.json(),
        "",
    );
}

#[test]
fn every_stored_command_line_is_still_understood() {
    for line in include_str!("version-1/command-lines.txt").lines() {
        // Flags and their values are checked in order, so help comes only if all before it are known.
        let run = run(&format!("{line} --help"));
        assert_eq!(run.code, 0, "{line}: {}", run.stderr);
    }
    for unknown in ["lint --colour", "lint --format xml --fix"] {
        assert_eq!(run(&format!("{unknown} --help")).code, 2, "{unknown}");
    }
}
