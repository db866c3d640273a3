//! A CEL expression, in a policy that is bound to a Deployment.
#![no_main]

use serde_json::json;

libfuzzer_sys::fuzz_target!(|expression: &str| {
    let object = |kind: &str, spec| {
        let api_version = "admissionregistration.k8s.io/v1";
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "p"}, "spec": spec})
    };
    let all = ["*"];
    let rule = json!({"apiGroups": all, "apiVersions": all, "operations": all, "resources": ["deployments"]});
    let validations = [json!({"expression": expression})];
    let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": validations});
    let binding = json!({"policyName": "p", "validationActions": ["Deny"]});
    let file = format!(
        "{}{}{}",
        object("ValidatingAdmissionPolicy", policy),
        object("ValidatingAdmissionPolicyBinding", binding),
        seaworthy_builders::deployment("web", 3),
    );
    let report = seaworthy_fuzz::lint(file.as_bytes());
    if expression == "false" {
        assert!(report.findings().any(|finding| finding.rule().id() == "policy-violated"));
    }
});
