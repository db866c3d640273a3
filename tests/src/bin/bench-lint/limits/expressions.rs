//! Policies and CRDs that would take too long, over many objects.

use std::path::Path;

use anyhow::Result;
use seaworthy_builders::bound_policy;
use serde_json::{Value, json};

use super::{Case, write};
use crate::scale::workload_with_budget;

pub(super) const CASES: &[Case] = &[
    Case {
        name: "A policy of 100 million steps, on 1,000 workloads",
        make: |folder| policy(folder, &runaway()),
        words: "cost",
    },
    Case {
        name: "A policy that doubles a string 40 times, on as many",
        make: |folder| policy(folder, &format!("['a']{}.size() > 0", ".map(a, a + a)".repeat(40))),
        words: "cost",
    },
    Case {
        name: "A policy that compiles 500 patterns of 4 MiB, on as many",
        make: |folder| {
            let numbers = Vec::from_iter(0..500);
            policy(folder, &format!(r"{numbers:?}.all(i, !'a'.matches('\\pL{{60}}' + string(i)))"))
        },
        words: "too large",
    },
    Case {
        name: "An expression of a million characters",
        make: |folder| policy(folder, &format!("1{} > 0", "+1".repeat(500_000))),
        words: "100000 characters",
    },
    Case {
        name: "An expression with 40,000 brackets",
        make: |folder| policy(folder, &format!("{}true{}", "(".repeat(40_000), ")".repeat(40_000))),
        words: "ecursion",
    },
    Case {
        name: "A CRD's rule of 100 million steps, on 1,000 resources",
        make: |folder| {
            let rules = [json!({"rule": runaway()})];
            definition(
                folder,
                json!({"type": "object", "x-kubernetes-validations": rules}),
                json!({}),
                1000,
            )
        },
        words: "cost",
    },
    Case {
        name: "A CRD with 500 patterns of 4 MiB, on as many",
        make: |folder| {
            let schema = |it| (format!("f{it}"), json!({"pattern": format!(r"\pL{{60}}|a|{it}")}));
            let properties = Value::from_iter((0..500).map(schema));
            let fields = Value::from_iter((0..500).map(|number| (format!("f{number}"), "a")));
            definition(folder, json!({"type": "object", "properties": properties}), fields, 1000)
        },
        words: "too large",
    },
    Case {
        name: "A custom resource with 200,000 unknown fields",
        make: |folder| {
            let fields = Value::from_iter((0..200_000).map(|number| (format!("f{number}"), 1)));
            definition(folder, json!({"type": "object"}), fields, 1)
        },
        words: "100 warnings",
    },
];

fn runaway() -> String {
    let hundred = format!("{:?}", Vec::from_iter(0..100));
    format!("{}true{}", format!("{hundred}.all(a, ").repeat(4), ")".repeat(4))
}

fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn policy(folder: &Path, expression: &str) -> Result<&'static str> {
    let spec = json!({"validations": [{"expression": expression}]});
    let [policy, binding] = bound_policy("p", spec, json!({}));
    write(folder, "policy.yaml", format!("{policy}{binding}"))?;
    write(folder, "apps.yaml", String::from_iter((0..1000).map(workload_with_budget)))
}

/// Writes a CRD whose `spec` has this schema, and `count` resources with this `spec`.
fn definition(folder: &Path, schema: Value, spec: Value, count: usize) -> Result<&'static str> {
    let root = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": schema}}});
    let own = json!({
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": root}],
    });
    let (api_version, kind) = ("apiextensions.k8s.io/v1", "CustomResourceDefinition");
    write(folder, "crd.yaml", object(api_version, kind, "widgets.example.com", own))?;
    let widget = |number| object("example.com/v1", "Widget", &format!("w{number}"), spec.clone());
    write(folder, "widgets.yaml", String::from_iter((0..count).map(|it| widget(it).to_string())))
}
