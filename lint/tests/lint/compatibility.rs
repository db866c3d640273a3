//! Stored samples of what version 1 promised. A later release may add to these and never change them.
//!
//! The stored command lines are run by tests/tests/command_lines.rs, since some need real servers.

use serde_json::Value;

use crate::project::{Run, command_in, in_workspace};

fn run(line: &str) -> Run {
    Run::of(&mut command_in(&in_workspace("lint/tests/lint/version-1"), line))
}

/// Wording may improve, and fields may be added.
fn assert_keeps(stored: &Value, now: &Value, path: &str) {
    match stored {
        Value::Object(fields) => {
            for (key, value) in fields {
                assert!(now.get(key).is_some(), "{path}/{key} is gone");
                assert_keeps(value, &now[key], &format!("{path}/{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(Some(items.len()), now.as_array().map(Vec::len), "{path}");
            for (index, item) in items.iter().enumerate() {
                assert_keeps(item, &now[index], &format!("{path}/{index}"));
            }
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
