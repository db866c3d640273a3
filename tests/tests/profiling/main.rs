//! `seaworthy profile` against a real Prometheus.

#![cfg(test)]

mod history;
mod managed;
mod peaks;
mod report;
mod server;
mod sidecars;

use std::fs;
use std::process::Command;

use serde_json::Value;

/// What a successful run printed and wrote.
struct Profiled {
    table: String,
    said: String,
    file: String,
}

impl Profiled {
    fn by(command: &mut Command) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("profiles.yaml");
        let output = command.arg("--output").arg(&path).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{said}");
        Self {
            table: String::from_utf8(output.stdout).unwrap(),
            said,
            file: fs::read_to_string(path).unwrap(),
        }
    }

    fn entries(&self) -> Vec<Value> {
        let file: Value = seaworthy_document::yaml::read_typed(self.file.as_bytes()).unwrap();
        file["workloads"].as_array().unwrap().clone()
    }

    fn entry(&self, name: &str) -> Value {
        let found = self.entries().into_iter().find(|entry| entry["name"] == name);
        found.unwrap_or_else(|| panic!("no {name} in\n{}", self.file))
    }

    fn row(&self, name: &str) -> &str {
        self.table.lines().find(|line| line.contains(&format!("/{name} "))).unwrap()
    }

    fn queries(&self) -> u32 {
        self.said.split_whitespace().nth_back(1).unwrap().parse().unwrap()
    }
}

/// Runs a command that must fail, and returns all that it printed.
fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(2), "{said}");
    said
}

fn cores(quantity: &Value) -> f64 {
    let text = quantity.as_str().unwrap();
    text.strip_suffix('m')
        .map_or_else(|| text.parse().unwrap(), |milli| milli.parse::<f64>().unwrap() / 1000.0)
}
