//! A CEL expression, in a policy that is bound to a Deployment.
#![no_main]

use seaworthy_builders::{bound_policy, deployment};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|expression: &str| {
    let spec = json!({"validations": [{"expression": expression}]});
    let [policy, binding] = bound_policy("p", spec, json!({}));
    let file = format!("{policy}{binding}{}", deployment("web", 3));
    let report = seaworthy_fuzz::lint(file.as_bytes());
    if expression == "false" {
        assert!(report.findings().any(|finding| finding.rule().id() == "policy-violated"));
    }
});
