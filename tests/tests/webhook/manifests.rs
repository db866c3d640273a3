//! Objects to submit, and what became of them.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

pub(crate) use seaworthy_builders::{With, budget, deployment, namespace, workload};
use seaworthy_tests::control_plane::ControlPlane;
use serde_json::{Value, json};

pub(crate) fn blocking_budget(namespace: &str) -> Value {
    budget("blocking", "maxUnavailable: 0").in_namespace(namespace)
}

/// A CRD that stores whatever it is given.
pub(crate) fn custom_kind(group: &str, version: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [{
            "name": version, "served": true, "storage": true,
            "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
        }]},
    })
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) succeeded: bool,
    pub(crate) stderr: String,
}

impl Outcome {
    pub(crate) fn of(command: &mut Command, input: &str) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        Self {
            succeeded: output.status.success(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub(crate) fn is_denied_by(&self, rule: &str) -> bool {
        !self.succeeded && self.stderr.contains(&format!("denied the request: {rule}: "))
    }

    pub(crate) fn is_warned_by(&self, rule: &str) -> bool {
        self.succeeded && self.stderr.contains(&format!("Warning: {rule}: "))
    }

    pub(crate) fn is_silent(&self) -> bool {
        self.succeeded && self.stderr.is_empty()
    }
}

pub(crate) fn kubectl(cluster: &ControlPlane, line: &str) -> Outcome {
    Outcome::of(cluster.kubectl().args(line.split(' ')), "")
}

pub(crate) fn apply(cluster: &ControlPlane, object: &Value) -> Outcome {
    Outcome::of(cluster.kubectl().args(["apply", "--filename=-"]), &object.to_string())
}

pub(crate) fn try_out(cluster: &ControlPlane, object: &Value) -> Outcome {
    let line = ["apply", "--dry-run=server", "--filename=-"];
    Outcome::of(cluster.kubectl().args(line), &object.to_string())
}

/// Runs `helm upgrade --install` on a chart that holds just these objects.
pub(crate) fn release(
    cluster: &ControlPlane,
    name: &str,
    objects: &[Value],
    flags: &[&str],
) -> Outcome {
    let chart = tempfile::tempdir_in(cluster.dir()).unwrap();
    let templates = chart.path().join("templates");
    fs::create_dir(&templates).unwrap();
    let metadata = format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}");
    fs::write(chart.path().join("Chart.yaml"), metadata).unwrap();
    for (number, object) in objects.iter().enumerate() {
        fs::write(templates.join(format!("{number}.yaml")), format!("{object:#}")).unwrap();
    }
    let line = ["upgrade", "--install", name];
    Outcome::of(cluster.helm().args(line).arg(chart.path()).args(flags), "")
}

/// Asserts one of an outcome's predicates, and shows the outcome if it fails.
macro_rules! assert_that {
    ($outcome:expr, $($predicate:tt)*) => {{
        let outcome = $outcome;
        assert!(outcome.$($predicate)*, "{outcome:?}");
    }};
}
pub(crate) use assert_that;
