//! Objects to submit, and what became of them.

use std::io::Write;
use std::process::{Command, Stdio};

use seaworthy_tests::control_plane::ControlPlane;
use serde_json::{Value, json};

pub(crate) fn namespace(name: &str, mode: Option<&str>) -> Value {
    let labels = mode.map_or(json!({}), |mode| json!({"seaworthy/mode": mode}));
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
}

pub(crate) fn budget(namespace: &str, name: &str, field: &str, pods: u32) -> Value {
    json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {field: pods, "selector": {"matchLabels": {"app": name}}},
    })
}

pub(crate) fn blocking_budget(namespace: &str) -> Value {
    budget(namespace, "blocking", "maxUnavailable", 0)
}

/// With no `memory` it has no requests.
pub(crate) fn deployment(
    namespace: &str,
    name: &str,
    replicas: u32,
    memory: Option<&str>,
) -> Value {
    let resources =
        memory.map_or(json!({}), |it| json!({"requests": {"cpu": "10m", "memory": it}}));
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": {
            "metadata": {"labels": {"app": name}},
            "spec": {"containers": [{"name": "app", "image": "example.com/app:1", "resources": resources}]},
        }},
    })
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

/// Asserts one of an outcome's predicates, and shows the outcome if it fails.
macro_rules! assert_that {
    ($outcome:expr, $($predicate:tt)*) => {{
        let outcome = $outcome;
        assert!(outcome.$($predicate)*, "{outcome:?}");
    }};
}
pub(crate) use assert_that;
