//! What policies cannot tell offline. `tests/tests/admission` compares the rest with a real server.

use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::{Value, json};

use crate::support::*;

const RULE: &str = "policy-violated";
const GROUP: &str = "admissionregistration.k8s.io/v1";

fn policy(expression: &str) -> Value {
    object(GROUP, "ValidatingAdmissionPolicy", "house")
        .with("/spec/matchConstraints/resourceRules", "[{apiGroups: ['*'], apiVersions: [v1], operations: ['*'], resources: [deployments, horizontalpodautoscalers]}]")
        .set("/spec/validations", json!([{"expression": expression}]))
}

fn binding(action: &str) -> Value {
    let spec = json!({"policyName": "house", "validationActions": [action]});
    object(GROUP, "ValidatingAdmissionPolicyBinding", &action.to_lowercase()).set("/spec", spec)
}

fn checked(objects: impl IntoIterator<Item = Value>) -> World {
    world(objects.into_iter().chain([deployment("web", 3)])).config("ruleset: 2")
}

#[track_caller]
fn is_unchecked(world: World, reason: &str) {
    world.is_silent(RULE);
    let unchecked = world.unchecked(RULE);
    assert!(matches!(&unchecked[..], [only] if only.contains(reason)), "{unchecked:?}");
}

#[test]
fn the_strictest_binding_gives_the_severity_and_an_unbound_policy_does_nothing() {
    checked([policy("false")]).is_silent(RULE);
    checked([policy("false"), binding("Audit")]).says(RULE, Note, "policy house audits it");
    checked([policy("false"), binding("Warn")]).says(RULE, Warning, "failed expression: false");
    let both = checked([policy("false"), binding("Audit"), binding("Deny")]);
    both.says(RULE, Error, "denies it");
    let places = both.map(RULE, |it| (it.part.clone(), it.related[0].pointer.clone()));
    assert_eq!(places, [("house".to_owned(), "/spec/validations/0/expression".to_owned())]);
}

#[test]
fn what_only_a_server_knows_is_neither_a_pass_nor_a_violation() {
    for (expression, reason) in [
        ("authorizer.group('').resource('pods').check('get').allowed()", "authorizer"),
        ("request.userInfo.username == 'ci'", "request.userInfo"),
        ("object.metadata.uid == ''", "metadata.uid, which the server sets"),
        (
            "namespaceObject.metadata.labels.stage == 'dev'",
            "Namespace default, which is not in view",
        ),
        ("[3, 1].sort() == []", "needs Kubernetes 1.35"),
    ] {
        is_unchecked(checked([policy(expression), binding("Deny")]), reason);
    }
    let decided = checked([
        policy("object.spec.replicas > 5 && request.userInfo.username == 'ci'"),
        binding("Deny"),
    ]);
    decided.says(RULE, Error, "denies it");
}

#[test]
fn a_match_that_is_in_doubt_matters_only_if_the_object_fails() {
    let by_label = || {
        binding("Deny").with("/spec/matchResources/namespaceSelector/matchLabels", "{stage: prod}")
    };
    is_unchecked(checked([policy("false"), by_label()]), "labels of Namespace default");
    assert_eq!(checked([policy("true"), by_label()]).unchecked(RULE), [""; 0]);
    let by_user = |expression| {
        policy(expression).with(
            "/spec/matchConditions",
            "[{name: a, expression: \"request.userInfo.uid != ''\"}]",
        )
    };
    is_unchecked(checked([by_user("false"), binding("Deny")]), "/spec/matchConditions/0");
    assert_eq!(checked([by_user("true"), binding("Deny")]).unchecked(RULE), [""; 0]);
}

#[test]
fn an_object_that_the_server_would_convert_first_is_unchecked() {
    is_unchecked(
        checked([policy("has(object.spec.replicas)"), binding("Deny"), hpa(1, 3)]),
        "converts autoscaling/v2",
    );
}

#[test]
fn params_of_any_kind_are_found_and_those_out_of_view_are_assumed_to_exist() {
    let limited = policy("object.spec.replicas <= params.most")
        .with("/spec/paramKind", "{apiVersion: example.com/v1, kind: Limit}");
    let bound =
        binding("Deny").with("/spec/paramRef", "{name: small, parameterNotFoundAction: Deny}");
    let small = object("example.com/v1", "Limit", "small").with("/most", "2");
    checked([limited.clone(), bound.clone(), small]).says(RULE, Error, "params.most");
    is_unchecked(checked([limited, bound]), "Limit small, are not in view");
}

#[test]
fn a_long_chain_of_variables_is_stopped() {
    let link = |at: usize| json!({"name": format!("v{at}"), "expression": if at == 0 { "true".to_owned() } else { format!("variables.v{}", at - 1) }});
    let chained = policy("variables.v999").set("/spec/variables", (0..1000).map(link).collect());
    is_unchecked(checked([chained, binding("Deny")]), "cost limit");
}

#[test]
fn a_policy_that_the_server_would_refuse_is_invalid() {
    checked([policy("objekt.spec == 1")]).says(
        "field-invalid",
        Error,
        "uses objekt, which is not declared",
    );
    checked([policy("object.spec.replicas <")]).says("field-invalid", Error, "does not parse");
    checked([policy("object.spec.replicas < ${MOST}")]).is_silent("field-invalid");
}
